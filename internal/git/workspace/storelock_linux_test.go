package workspace

import (
	"testing"
	"time"
)

func TestAWorkspaceBeyondTheWatchersPollsUntilOneIsFree(t *testing.T) {
	f := newRepo(t, files{"a/a.go": "1"})
	var all []*Workspace
	for range maxWatchers + 1 {
		all = append(all, f.open())
		f.snapshot(all[len(all)-1])
	}
	last := all[maxWatchers]
	equal(t, "it polls", last.scanner.polling, true)
	f.write(files{"a/a.go": "changed while it polled"})
	check(t, all[0].Close())
	equal(t, "the file", f.content(last, f.snapshot(last), "a/a.go"), "changed while it polled")
	equal(t, "it polls", last.scanner.polling, false)
	f.write(files{"a/a.go": "changed while it watched"})
	equal(t, "the file", f.content(last, f.snapshot(last), "a/a.go"), "changed while it watched")
}

func TestAStoreIsKeptUntilItsLastWorkspaceCloses(t *testing.T) {
	f := newRepo(t, files{"a.go": "1"})
	first, second := f.open(), f.open()
	f.snapshot(first)
	f.snapshot(second)
	for swept, w := range []*Workspace{first, second} {
		check(t, w.Close())
		got, _, err := SweepStores(f.state, false, func(string, time.Time) (bool, error) { return true, nil })
		check(t, err)
		equal(t, "stores swept", got, swept)
	}
}

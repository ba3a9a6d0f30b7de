//go:build unix

package store

import (
	"os"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
)

func TestShrinkGivesBackTheRoomOfDeletedRuns(t *testing.T) {
	s := open(t, t.TempDir())
	large := must(s.Create("large"))
	check(t, large.Append(records("large", 1, &event.RunStarted{Task: strings.Repeat("x", 2<<20)}), nil), nil)
	large.Close()
	live := begin(t, s, "live", "/a")
	check(t, must(s.Shrink()), 0)

	check(t, s.Delete("large", func() error { return nil }), nil)
	check(t, must(s.Shrink()) > 1<<20, true)
	check(t, must(os.Stat(s.Path())).Size()+must(os.Stat(s.Path()+"-wal")).Size() < 1<<20, true)
	check(t, live.Append(records("live", 2, &event.RunQueued{}), nil), nil)
	check(t, len(must(s.Events("live"))), 2)
}

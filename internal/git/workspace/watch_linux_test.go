package workspace

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestOverflowedQueueLosesNothing(t *testing.T) {
	limit, err := strconv.Atoi(strings.TrimSpace(string(readIfRegular("/proc/sys/fs/inotify/max_queued_events"))))
	if err != nil || limit > 1<<17 {
		t.Skip("the event queue is too long to fill quickly")
	}
	f := newRepo(t, files{".gitignore": "*.log\n", "a.log": "", "b.log": "", "d/a": "1"})
	w := f.open()
	f.snapshot(w)
	for i := range limit + 1 { // the kernel merges repeats of one event, hence two files
		check(t, os.Chmod(f.path([]string{"a.log", "b.log"}[i%2]), 0o644))
	}
	f.rename("d", "e")
	f.write(files{"d/a": "2"})
	f.wantTouched(w, true, "an overflow")
	equal(t, "d/a", f.content(w, f.wantInSnapshot(w, ".gitignore", "d/a", "e/a"), "d/a"), "2")
	f.write(files{"d/a": "3"})
	equal(t, "d/a", f.content(w, f.snapshot(w), "d/a"), "3")
}

func TestRefusedWatchFallsBackToPolling(t *testing.T) {
	f := newRepo(t, files{"a": "1"})
	w := f.open()
	f.snapshot(w)
	f.write(files{"d/b": "1"})
	f.wantTouched(w, true, "a new folder")

	// An empty pipe in the watcher's place refuses new watches, as inotify does at its limit.
	r, pipe, err := os.Pipe()
	check(t, err)
	defer r.Close()
	defer pipe.Close()
	check(t, unix.Dup3(int(r.Fd()), w.scanner.watcher.fd, unix.O_CLOEXEC))

	f.wantInSnapshot(w, "a", "d/b")
	equal(t, "polling", w.scanner.polling, true)
	f.wantTouched(w, false, "a snapshot")
	f.write(files{"d/b": "2"})
	f.wantTouched(w, true, "an edit")
	equal(t, "d/b", f.content(w, f.snapshot(w), "d/b"), "2")
}

func TestSpecialFilesAreLeftOut(t *testing.T) {
	bothWays(t, files{"a": "", "b": "", "d/c": ""}, func(t *testing.T, f *fixture) {
		check(t, unix.Mkfifo(f.path("d/.gitignore"), 0o644))
		check(t, unix.Mknod(f.path("socket"), unix.S_IFSOCK|0o644, 0))
		w := f.open()
		f.wantInSnapshot(w, "a", "b", "d/c")
		f.remove("b")
		check(t, unix.Mkfifo(f.path("b"), 0o644))
		f.wantInSnapshot(w, "a", "d/c")
		f.wantFiles(w, "a", "d/c")
	})
}

func TestUnreadableFileIsNotDeleted(t *testing.T) {
	f := newFolder(t, files{"secret": "1", "closed/a": ""})
	w := f.open()
	f.snapshot(w)
	check(t, os.Chmod(f.path("secret"), 0))
	check(t, os.Chmod(f.path("closed"), 0))

	var tree string
	withoutRootsOverride(t, func() { tree = f.snapshot(w) })
	equal(t, "is a stand-in", strings.HasPrefix(f.content(w, tree, "secret"), StandInPrefix+"unreadable"), true)

	check(t, os.Chmod(f.path("secret"), 0o644))
	check(t, os.Chmod(f.path("closed"), 0o755))
	equal(t, "secret", f.content(w, f.wantInSnapshot(w, "closed/a", "secret"), "secret"), "1")
}

// withoutRootsOverride makes file modes bind on this goroutine, which is where a snapshot of a few files runs.
func withoutRootsOverride(t *testing.T, do func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var usual [2]unix.CapUserData
	check(t, unix.Capget(&header, &usual[0]))
	lowered := usual
	lowered[0].Effective &^= 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_DAC_READ_SEARCH
	check(t, unix.Capset(&header, &lowered[0]))
	defer func() { check(t, unix.Capset(&header, &usual[0])) }()
	do()
}

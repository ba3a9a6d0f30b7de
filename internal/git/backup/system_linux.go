package backup

import (
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// clone makes a new file that shares the source's blocks, and reports whether the file system could.
func clone(from, to string) bool {
	source, err := os.Open(from)
	if err != nil {
		return false
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return false
	}
	defer target.Close()
	if unix.IoctlFileClone(int(target.Fd()), int(source.Fd())) != nil {
		_ = os.Remove(to)
		return false
	}
	return true
}

// openFiles maps the paths that other processes have open to a name by which each can be read.
func openFiles() map[string]string {
	open := map[string]string{}
	processes, _ := os.ReadDir("/proc") // without it no process can be seen
	for _, process := range processes {
		if id, err := strconv.Atoi(process.Name()); err != nil || id == os.Getpid() {
			continue
		}
		dir := filepath.Join("/proc", process.Name(), "fd")
		descriptors, _ := os.ReadDir(dir) // another user's are closed
		for _, d := range descriptors {
			link := filepath.Join(dir, d.Name())
			if path, err := os.Readlink(link); err == nil {
				open[path] = link
			}
		}
	}
	return open
}

//go:build !linux && !windows

package inuse

import (
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

func openAmong(files map[string]fs.FileInfo) map[string]bool {
	// lsof fails if there is a process that it may not look at, and lists the others all the same.
	names, _ := exec.Command("/usr/sbin/lsof", "-nPw", "-Fn", "-p", "^"+strconv.Itoa(os.Getpid())).Output()
	open := map[string]bool{}
	for line := range strings.Lines(string(names)) {
		if path, isName := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "n"); isName && files[path] != nil {
			open[path] = true
		}
	}
	return open
}

//go:build !linux && !windows

package inuse

import (
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// table holds the paths that lsof lists.
type table map[string]bool

func readTable() table {
	// lsof fails if there is a process that it may not look at, and lists the others all the same.
	names, _ := exec.Command("/usr/sbin/lsof", "-nPw", "-Fn", "-p", "^"+strconv.Itoa(os.Getpid())).Output()
	t := table{}
	for line := range strings.SplitSeq(string(names), "\n") {
		if path, isName := strings.CutPrefix(line, "n"); isName {
			t[path] = true
		}
	}
	return t
}

func (t table) has(path string, _ fs.FileInfo) bool { return t[path] }

func (table) removed(string) string { return "" }

func isOpenAtAll(string) bool { return false }

// Package winexec finds and mends programs as npm installs them on Windows.
// It uses nothing of that system, so that its tests run everywhere.
package winexec

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// LookPath finds a command by the extensions in pathExt, or returns "". It passes over npm's script for Git Bash,
// which has none, over kinds of script that need a host, and over relative folders.
func LookPath(name string, folders []string, pathExt string) string {
	for _, folder := range folders {
		for ext := range strings.SplitSeq(strings.ToLower(cmp.Or(pathExt, ".com;.exe;.bat;.cmd")), ";") {
			path := filepath.Join(folder, name+ext)
			if filepath.IsAbs(folder) && slices.Contains([]string{".com", ".exe", ".bat", ".cmd"}, ext) && sizeOf(path) >= 0 {
				return path
			}
		}
	}
	return ""
}

// sizeOf returns the size of a regular file, and -1 for anything else.
func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return info.Size()
	}
	return -1
}

// Unshim returns the program that a batch file of npm's or pnpm's starts, and the arguments that go first. Any other program
// is returned as it is. No batch file is ever run: cmd.exe would cut an argument at a line end, and act on its & and %.
func Unshim(path, node string) (program string, args []string, err error) {
	if ext := strings.ToLower(filepath.Ext(path)); ext != ".cmd" && ext != ".bat" {
		return path, nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return path, nil, err
	}
	folder := filepath.Dir(path)
	target := shimTarget(string(text))
	if target == "" {
		return path, nil, fmt.Errorf("%s is a batch file that names no program; give the path of the .exe instead", path)
	}
	target = filepath.Join(folder, target)
	if sizeOf(target) < 0 {
		return path, nil, fmt.Errorf("%s starts %s, which is missing", path, target)
	}
	if strings.EqualFold(filepath.Ext(target), ".exe") {
		return target, nil, nil
	}
	if own := filepath.Join(folder, "node.exe"); sizeOf(own) >= 0 {
		node = own
	}
	if !strings.EqualFold(filepath.Ext(node), ".exe") {
		return path, nil, fmt.Errorf("%s needs node.exe, which is not on PATH", path)
	}
	return node, []string{target}, nil
}

// shimTarget returns the first script or program, other than Node, that a shim names relative to itself.
func shimTarget(text string) string {
	for _, found := range regexp.MustCompile(`(?i)%(?:dp0%|~dp0)\\?([^"%\r\n]+\.(?:exe|[cm]?js))"`).FindAllStringSubmatch(text, -1) {
		if name := strings.ToLower(found[1]); name != "node.exe" && !strings.HasSuffix(name, "npm-prefix.js") {
			return strings.ReplaceAll(found[1], `\`, "/")
		}
	}
	return ""
}

//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// memory is that of a process and its descendants, in MiB.
type memory struct {
	// peak adds up each one's most resident memory, so pages that they share count in each.
	peak float64
	// private is what they hold now that no file backs, and so what one more of them would cost.
	private float64
}

func memoryOf(pid int) memory {
	m := memory{field(pid, "VmHWM:"), field(pid, "RssAnon:") + field(pid, "RssShmem:")}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for word := range strings.FieldsSeq(string(children)) {
			child, _ := strconv.Atoi(word)
			theirs := memoryOf(child)
			m.peak = m.peak + theirs.peak
			m.private = m.private + theirs.private
		}
	}
	return m
}

// field is 0 for a process that has just gone.
func field(pid int, name string) float64 {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, found := strings.Cut(string(text), "\n"+name)
	if !found {
		return 0
	}
	kib, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	return kib / 1024
}

//go:build unix

package proc

import (
	"slices"
	"syscall"
)

func (l *groupLauncher) hasLeftovers() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.groups, func(group int) bool { return syscall.Kill(-group, 0) == nil })
}

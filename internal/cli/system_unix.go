//go:build unix

package cli

import "syscall"

// detachedProcAttr frees a process from the terminal, so that closing it or pressing Ctrl-C there does not end it.
func detachedProcAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

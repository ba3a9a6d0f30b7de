package cli

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detachedProcAttr frees a process from the console, so that closing it or pressing Ctrl-C there does not end it.
func detachedProcAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}

//go:build unix

package worktree

import (
	"os/exec"
	"syscall"
)

// detach takes the terminal away, so that a signing program cannot ask on it, and ends git's children along with git.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}

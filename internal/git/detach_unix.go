//go:build unix

package git

import (
	"os/exec"
	"syscall"
)

// detach takes the terminal away, so that neither ssh nor a signing program can ask on it.
// When the context ends, git's children end along with git.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}

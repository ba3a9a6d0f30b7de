//go:build unix

package proc

import (
	"errors"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// findInterpreter returns the shell's path and leading options.
func findInterpreter() ([]string, error) {
	if path, err := exec.LookPath("bash"); err == nil {
		// Under ssh, bash would read ~/.bashrc, which is slow and often exports keys.
		return []string{path, "--norc"}, nil
	}
	for _, name := range []string{"sh", "/bin/sh"} {
		if path, err := exec.LookPath(name); err == nil {
			return []string{path}, nil
		}
	}
	return nil, errors.New("neither bash nor sh is on the PATH; install one of them")
}

func exitOf(status syscall.WaitStatus) Exit {
	if status.Signaled() {
		return exitBySignal(status.Signal())
	}
	return Exit{Code: status.ExitStatus()}
}

func exitBySignal(signal syscall.Signal) Exit {
	return Exit{Code: 128 + int(signal), Signal: unix.SignalName(signal)}
}

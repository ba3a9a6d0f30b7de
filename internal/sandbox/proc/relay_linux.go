package proc

import (
	"errors"
	"os"
	"os/exec"
	"runtime/metrics"
	"strconv"
	"syscall"

	"github.com/tenon/tenon/internal/sandbox/proc/reaper"
)

// relayFrom is the memory from which it is cheaper to start a small process than to fork this one.
const relayFrom = 64 << 20

// startProcess returns the started process. To enter a user namespace Go forks in full, which copies all the page tables
// and makes each page fault again. A large server therefore has a relay do it, or each sandbox would cost more than the last.
func startProcess(process *exec.Cmd) (*exec.Cmd, error) {
	if process.SysProcAttr.Cloneflags&syscall.CLONE_NEWUSER == 0 || ownMemory() < relayFrom {
		return process, process.Start()
	}
	return startByRelay(process)
}

func ownMemory() uint64 {
	mapped := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	metrics.Read(mapped)
	return mapped[0].Value.Uint64()
}

func startByRelay(process *exec.Cmd) (*exec.Cmd, error) {
	process.Env = append(process.Env, reaper.RelayVariable+"="+reaper.EncodeNamespaces(*process.SysProcAttr))
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	report, err := process.Output()
	if err != nil {
		return nil, err
	}
	pid, err := strconv.Atoi(string(report))
	if err != nil {
		return nil, errors.New(string(report))
	}
	child, err := os.FindProcess(pid)
	return &exec.Cmd{Process: child}, err
}

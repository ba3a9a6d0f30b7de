//go:build unix

package proc

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// watchdogScript keeps the last list of groups that it was sent, and kills them when its input ends.
const watchdogScript = `while read -r line; do groups=$line; done; for g in $groups; do kill -9 -"$g"; done; exit 0`

// groupLauncher tracks commands by process group, for systems with no
// subreaper. A process that leaves its group escapes it.
type groupLauncher struct {
	mu     sync.Mutex
	closed bool
	groups []int
	// The watchdog's input ends with this process, however that dies.
	watchdog   *exec.Cmd
	toWatchdog io.WriteCloser
}

func (l *groupLauncher) warm(*Jail) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.ensureWatchdog() // start reports the failure
}

func (l *groupLauncher) ensureWatchdog() error {
	if l.closed {
		return ErrClosed
	}
	if l.watchdog != nil {
		return nil
	}
	cmd := exec.Command("/bin/sh", "-c", watchdogScript)
	cmd.Env, cmd.Dir, cmd.SysProcAttr = []string{}, "/", &syscall.SysProcAttr{Setsid: true}
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("start the watchdog for commands: %w", err)
	}
	l.watchdog, l.toWatchdog = cmd, input
	return nil
}

func (l *groupLauncher) start(p program) (child, error) {
	if p.jail != nil {
		return child{}, errors.New("commands cannot be confined without /proc")
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.ensureWatchdog(); err != nil {
		return child{}, err
	}
	cmd := &exec.Cmd{
		Path: p.args[0], Args: p.args, Env: p.env, Dir: p.dir, Stdout: p.stdout, Stderr: p.stderr,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		return child{}, fmt.Errorf("start the shell: %w", err)
	}
	group := cmd.Process.Pid
	l.groups = append(l.groups, group)
	l.publishGroups()

	ended := make(chan ending, 1)
	go func() { ended <- l.await(cmd) }()
	return child{ended: ended, endTree: func() {
		_ = syscall.Kill(-group, syscall.SIGKILL)
		<-ended
	}}, nil
}

func (l *groupLauncher) await(cmd *exec.Cmd) ending {
	err := cmd.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.publishGroups()
	if cmd.ProcessState == nil {
		return ending{err: err}
	}
	return ending{exit: exitOf(cmd.ProcessState.Sys().(syscall.WaitStatus))}
}

// publishGroups forgets empty groups, whose ids may be reused, and tells the watchdog the rest.
func (l *groupLauncher) publishGroups() {
	l.groups = slices.DeleteFunc(l.groups, func(group int) bool { return syscall.Kill(-group, 0) != nil })
	fmt.Fprintln(l.toWatchdog, strings.Trim(fmt.Sprint(l.groups), "[]"))
}

func (l *groupLauncher) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	wasOpen := !l.closed
	l.closed = true
	if !wasOpen || l.watchdog == nil {
		return nil
	}
	// Killing here as well covers a watchdog that a command has killed.
	for _, group := range l.groups {
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
	l.toWatchdog.Close()
	_ = l.watchdog.Wait()
	return nil
}

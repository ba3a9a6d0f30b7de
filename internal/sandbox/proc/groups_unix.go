//go:build unix

package proc

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// watchdogScript keeps the last list of groups that it was sent. When its input ends it kills
// what the process table ties to them or to the mark in its argument, and then the groups.
const watchdogScript = `while read -r line; do groups=$line; done
` + killTiedScript + `
for g in $groups; do kill -9 -"$g"; done; exit 0`

// killTiedScript kills the members of $groups, the processes whose environment holds $1=$2, and all their descendants.
// The mark comes in two parts so that the script's own arguments do not match it.
const killTiedScript = `kill -9 $(ps axeww -o pid= -o ppid= -o pgid= -o command= | awk -v groups=" $groups " -v name="$1" -v value="$2" '
	{ parent[$1] = $2; if (index(groups, " " $3 " ") || index($0 " ", " " name "=" value " ")) tied[$1] = 1 }
	END {
		do { grew = 0; for (p in parent) if (!(p in tied) && (parent[p] in tied)) tied[p] = grew = 1 } while (grew)
		for (p in tied) print p
	}')`

// groupMark is the variable by which a watchdog knows its launcher's processes.
const groupMark = "TENON_GROUP"

func scriptCommand(script, name, value string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", script, "watchdog", name, value)
	cmd.Env = []string{"PATH=/bin:/usr/bin"}
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// groupLauncher tracks commands by process group, for systems with no subreaper.
// Only a process that leaves its group, loses its parent and clears its environment escapes it.
type groupLauncher struct {
	mu     sync.Mutex
	closed bool
	groups []int
	mark   string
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
	l.mark = rand.Text()
	cmd := scriptCommand(watchdogScript, groupMark, l.mark)
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("start the watchdog for commands: %w", err)
	}
	l.watchdog = cmd
	l.toWatchdog = input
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
	p.env = append(p.env, groupMark+"="+l.mark)
	cmd := p.command(&syscall.SysProcAttr{Setsid: true})
	if err := cmd.Start(); err != nil {
		return child{}, fmt.Errorf("start the program: %w", err)
	}
	group := cmd.Process.Pid
	l.groups = append(l.groups, group)
	l.publishGroups()

	ended := make(chan ending, 1)
	go func() { ended <- l.await(cmd) }()
	terminate := func() { l.signal(group, syscall.SIGTERM) }
	return child{pid: deliveredPID(group), ended: ended, terminate: terminate, endTree: func() {
		_ = syscall.Kill(-group, syscall.SIGKILL)
		<-ended
	}}, nil
}

// signal sends a signal to a process group. It passes over one that has been forgotten, as its id may be another's by
// now.
func (l *groupLauncher) signal(group int, signal syscall.Signal) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if slices.Contains(l.groups, group) {
		_ = syscall.Kill(-group, signal)
	}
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

func (l *groupLauncher) hasProcesses() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.watchdog == nil {
		return false
	}
	l.publishGroups()
	if len(l.groups) > 0 {
		return true
	}
	// A daemon has left its group, and is known only by the mark in its environment.
	table, err := exec.Command("ps", "axeww", "-o", "command=").Output()
	return err != nil || strings.Contains(string(table), groupMark+"="+l.mark)
}

func (l *groupLauncher) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	wasOpen := !l.closed
	l.closed = true
	if !wasOpen || l.watchdog == nil {
		return nil
	}
	_ = l.watchdog.Process.Signal(syscall.SIGCONT) // a command may have stopped it
	l.toWatchdog.Close()
	if l.watchdog.Wait() != nil {
		// A command has killed the watchdog.
		_ = scriptCommand(killTiedScript, groupMark, l.mark).Run() // it fails when there is nothing to kill
		for _, group := range l.groups {
			_ = syscall.Kill(-group, syscall.SIGKILL)
		}
	}
	return nil
}

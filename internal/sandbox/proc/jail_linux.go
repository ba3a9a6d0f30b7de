package proc

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/tenon/tenon/internal/sandbox/proc/reaper"
)

// Jail confines a Shell's reaper, and so every command. A reaper that replaces a dead one gets the same.
type Jail struct {
	// Namespaces holds the clone flags, id maps and capabilities that the reaper starts with.
	Namespaces syscall.SysProcAttr
	// Wrapper, if set, returns a program and its arguments, which starts the reaper. If that fails,
	// it is asked again, and tried again if its answer has changed.
	Wrapper func() []string
	// Steps are carried out by the reaper before its first command.
	Steps []reaper.Step
	// Ruleset returns the Landlock ruleset that the steps refer to, if any do. The file is closed once it is handed over.
	Ruleset func() (*os.File, error)
	// Serve is handed each socket that a step opened, and must not block. The socket is closed when the reaper ends.
	Serve func(net.Listener)
	// Supervise is handed the descriptor of a Filter step's notices, which it must close, and must not block. What it
	// returns is called when the reaper ends.
	Supervise func(notices, reaperID int) (stop func())
}

// Try reports whether a reaper can be confined in this way.
func (j *Jail) Try() error {
	link, err := startJailed(j)
	if err == nil {
		go link.close() // taking namespaces down is slower than the test itself
	}
	return err
}

// startJailed starts a reaper, inside j unless that is nil.
func startJailed(j *Jail) (*reaperLink, error) {
	if j == nil || j.Wrapper == nil {
		return startReaper(j, nil)
	}
	for {
		wrapper := j.Wrapper()
		if link, err := startReaper(j, wrapper); err == nil || slices.Equal(wrapper, j.Wrapper()) {
			return link, err
		}
	}
}

// apply makes process start inside the jail. Call release once it has started.
func (j *Jail) apply(process *exec.Cmd, wrapper []string) (release func(), err error) {
	attributes := j.Namespaces
	attributes.Setsid = true
	process.SysProcAttr = &attributes
	if wrapper == nil {
		return func() {}, nil
	}
	// The program's own path may be hidden inside, or be gone.
	self, err := os.Open(ownProgram)
	if err != nil {
		return nil, err
	}
	process.ExtraFiles = append(process.ExtraFiles, self)
	process.Path = wrapper[0]
	process.Args = append(slices.Clone(wrapper), fmt.Sprint("/proc/self/fd/", reaper.Program))
	process.Stderr = new(bytes.Buffer)
	process.WaitDelay = time.Second
	return func() { self.Close() }, nil
}

// confine has a new reaper carry out the steps. After an error the reaper is gone.
func (l *reaperLink) confine(j *Jail) error {
	err := l.sendSteps(j)
	if err == nil {
		err = l.awaitConfined(j)
	}
	if err == nil {
		for _, listener := range l.listeners {
			j.Serve(listener)
		}
		return nil
	}
	l.closeSockets()
	_ = l.process.Process.Kill()
	_ = l.process.Wait()
	if stderr, ok := l.process.Stderr.(*bytes.Buffer); ok && stderr.Len() > 0 {
		return errors.New(strings.TrimSpace(stderr.String()))
	}
	return err
}

func (l *reaperLink) sendSteps(j *Jail) error {
	var control []byte
	if j.Ruleset != nil {
		ruleset, err := j.Ruleset()
		if err != nil {
			return err
		}
		defer ruleset.Close()
		control = syscall.UnixRights(int(ruleset.Fd()))
	}
	return l.send(reaper.Message{Kind: reaper.Confine, Body: reaper.EncodeSteps(j.Steps)}, control)
}

func (l *reaperLink) awaitConfined(j *Jail) error {
	_ = l.socket.SetReadDeadline(time.Now().Add(reaperTimeout))
	defer func() { _ = l.socket.SetReadDeadline(time.Time{}) }()
	for {
		var header [reaper.HeaderSize]byte
		control := make([]byte, syscall.CmsgSpace(4))
		n, controlSize, _, _, err := l.socket.ReadMsgUnix(header[:], control)
		if err != nil || n < len(header) {
			return errors.Join(errors.New("the sandbox's first process gave no answer"), err)
		}
		switch m := reaper.DecodeHeader(header); m.Kind {
		case reaper.Confined:
			return nil
		case reaper.Failed:
			return fmt.Errorf("%s: %w", j.Steps[m.ID], syscall.Errno(m.Value))
		case reaper.Filtering:
			notices, err := descriptorIn(control[:controlSize])
			if err != nil {
				return fmt.Errorf("take over the sandbox's seccomp filter: %w", err)
			}
			l.stopSupervising = sync.OnceFunc(j.Supervise(notices, l.process.Process.Pid))
			continue
		}
		listener, err := listenerIn(control[:controlSize])
		if err != nil {
			return fmt.Errorf("take over a port of the sandbox: %w", err)
		}
		l.listeners = append(l.listeners, listener)
	}
}

func descriptorIn(control []byte) (int, error) {
	messages, err := syscall.ParseSocketControlMessage(control)
	if err != nil || len(messages) == 0 {
		return -1, syscall.EBADMSG
	}
	fds, err := syscall.ParseUnixRights(&messages[0])
	if err != nil || len(fds) == 0 {
		return -1, syscall.EBADMSG
	}
	return fds[0], nil
}

func listenerIn(control []byte) (net.Listener, error) {
	fd, err := descriptorIn(control)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "listener")
	defer file.Close()
	return net.FileListener(file)
}

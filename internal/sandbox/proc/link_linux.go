package proc

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/tenon/tenon/internal/sandbox/proc/reaper"
)

// reaperTimeout is how long a reaper may take to read a message or to end
// processes. After that it is taken to be stuck, and killed.
const reaperTimeout = 10 * time.Second

var errNotDelivered = errors.New("the process that runs commands did not take the command")

// reaperLink is one reaper process and the socket to it.
type reaperLink struct {
	process *exec.Cmd
	socket  *net.UnixConn
	// listeners are ports inside the reaper's network namespace.
	listeners []net.Listener
	// stopSupervising is nil without a seccomp filter.
	stopSupervising func()
	// tag marks this reaper's commands, so that they can be found without it.
	tag string
	// gone is closed when the reaper and all its commands' processes have ended.
	gone    chan struct{}
	sending sync.Mutex
	counts  chan uint32
	// countTimedOut is set once a count has come too late, after which none can be told from an older one.
	countTimedOut bool

	mu     sync.Mutex
	lastID uint32
	// exits and treeEnds hold who waits for which report. exits is nil once the reaper is gone.
	exits    map[uint32]chan ending
	treeEnds map[uint32]chan struct{}
	pids     map[uint32]chan int
}

func startReaper(jail *Jail, wrapper []string) (*reaperLink, error) {
	socket, theirs, err := socketPair()
	if err != nil {
		return nil, fmt.Errorf("open a socket for commands: %w", err)
	}
	defer theirs.Close()
	process := &exec.Cmd{
		Path: ownProgram,
		Args: []string{reaper.Name},
		// With fewer threads than blocking calls, a report would wait for the runtime's next check.
		Env:         []string{reaper.RoleVariable + "=1", "GOMAXPROCS=3", "GOGC=25"},
		Dir:         "/",
		ExtraFiles:  []*os.File{theirs},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if jail != nil {
		release, err := jail.apply(process, wrapper)
		if err != nil {
			socket.Close()
			return nil, err
		}
		defer release()
	}
	process, err = startProcess(process)
	theirs.Close() // or the reaper's death would go unnoticed
	if err != nil {
		socket.Close()
		return nil, fmt.Errorf("start the process that runs commands: %w", err)
	}
	l := &reaperLink{
		process: process, socket: socket, tag: rand.Text()[:12], gone: make(chan struct{}), counts: make(chan uint32, 1),
		exits: map[uint32]chan ending{}, treeEnds: map[uint32]chan struct{}{}, pids: map[uint32]chan int{},
	}
	if jail != nil {
		if err := l.confine(jail); err != nil {
			return nil, fmt.Errorf("set up the sandbox: %w", err)
		}
	}
	go l.listen()
	return l, nil
}

func socketPair() (ours *net.UnixConn, theirs *os.File, err error) {
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	file := os.NewFile(uintptr(fds[0]), "reaper")
	theirs = os.NewFile(uintptr(fds[1]), "reaper")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return conn.(*net.UnixConn), theirs, nil
}

func (l *reaperLink) isGone() bool {
	select {
	case <-l.gone:
		return true
	default:
		return false
	}
}

func (l *reaperLink) start(p program) (child, error) {
	id, ended, ok := l.expectExit()
	if !ok {
		return child{}, errNotDelivered
	}
	command := reaper.Command{Dir: p.dir, Args: p.args, Env: append(withoutTag(p.env), reaper.Tag(l.tag, id))}
	pipes := []int{int(p.stdout.Fd()), int(p.stderr.Fd())}
	pid := make(chan int, 1)
	if p.stdin != nil {
		pipes = append(pipes, int(p.stdin.Fd()))
		l.mu.Lock()
		l.pids[id] = pid
		l.mu.Unlock()
	}
	if err := l.send(reaper.Message{Kind: reaper.Start, ID: id, Body: command.Encode()}, syscall.UnixRights(pipes...)); err != nil {
		l.close()
		return child{}, fmt.Errorf("%w: %w", errNotDelivered, err)
	}
	return child{pid: pid, ended: ended, endTree: func() { l.endTree(id) }, terminate: func() {
		_ = l.send(reaper.Message{Kind: reaper.Terminate, ID: id}, nil) // a dead reaper has taken its commands with it
	}}, nil
}

// withoutTag drops the tag of an outer Shell, which a tenon run by tenon inherits.
func withoutTag(env []string) []string {
	kept := make([]string, 0, len(env)+1)
	for _, entry := range env {
		if !namedIn([]string{reaper.TagVariable}, entry) {
			kept = append(kept, entry)
		}
	}
	return kept
}

func (l *reaperLink) expectExit() (id uint32, ended chan ending, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.exits == nil {
		return 0, nil, false
	}
	l.lastID++
	l.exits[l.lastID] = make(chan ending, 1)
	return l.lastID, l.exits[l.lastID], true
}

func (l *reaperLink) send(m reaper.Message, control []byte) error {
	frame := m.Encode()
	l.sending.Lock()
	defer l.sending.Unlock()
	l.wake()
	_ = l.socket.SetWriteDeadline(time.Now().Add(reaperTimeout))
	n, _, err := l.socket.WriteMsgUnix(frame, control, nil)
	if err == nil && n < len(frame) {
		_, err = l.socket.Write(frame[n:])
	}
	return err
}

// wake undoes a SIGSTOP that a command may have sent to its parent.
func (l *reaperLink) wake() { _ = l.process.Process.Signal(syscall.SIGCONT) }

func (l *reaperLink) endTree(id uint32) {
	done := make(chan struct{})
	l.mu.Lock()
	l.treeEnds[id] = done
	l.mu.Unlock()
	_ = l.send(reaper.Message{Kind: reaper.End, ID: id, Body: []byte(l.tag)}, nil) // await also returns if the reaper is dead
	l.await(done)
}

// isIdle reports whether no process of any command is left. Only one caller may ask at a time. A reaper that is slow to
// answer counts as busy.
func (l *reaperLink) isIdle() bool {
	if l.countTimedOut {
		select {
		case <-l.counts: // the late answer is out of date
			l.countTimedOut = false
		default:
			return l.isGone()
		}
	}
	_ = l.send(reaper.Message{Kind: reaper.Count}, nil) // if this fails the reaper is gone, or soon will be
	select {
	case left := <-l.counts:
		return left == 0
	case <-l.gone:
		return true
	case <-time.After(time.Second):
		l.countTimedOut = true
		return false
	}
}

func (l *reaperLink) close() {
	_ = l.socket.CloseWrite()
	l.wake()
	l.await(nil)
}

// await returns when done is closed or the reaper is gone. It kills a reaper that takes longer than reaperTimeout.
func (l *reaperLink) await(done <-chan struct{}) {
	stuck := time.AfterFunc(reaperTimeout, func() { _ = l.process.Process.Kill() })
	defer stuck.Stop()
	select {
	case <-done:
	case <-l.gone:
	}
}

// listen passes on the reaper's reports, and cleans up when it exits.
func (l *reaperLink) listen() {
	var header [reaper.HeaderSize]byte
	for {
		if _, err := io.ReadFull(l.socket, header[:]); err != nil {
			break
		}
		l.dispatch(reaper.DecodeHeader(header))
	}
	l.closeSockets()
	last := ending{err: ErrClosed}
	if err := l.process.Wait(); err != nil {
		// It was killed, so nothing looks after its commands any more, and they are ended too.
		reaper.EndTagged(l.tag)
		last = ending{exit: exitBySignal(syscall.SIGKILL)}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.gone)
	for _, ended := range l.exits {
		ended <- last
	}
	l.exits = nil
}

func (l *reaperLink) closeSockets() {
	l.socket.Close()
	for _, listener := range l.listeners {
		listener.Close()
	}
	if l.stopSupervising != nil {
		l.stopSupervising()
	}
}

func (l *reaperLink) dispatch(m reaper.Message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if m.Kind == reaper.Counted {
		l.counts <- m.Value
		return
	}
	if m.Kind == reaper.Ended {
		close(l.treeEnds[m.ID])
		delete(l.treeEnds, m.ID)
		return
	}
	if m.Kind == reaper.Started {
		l.pids[m.ID] <- int(m.Value)
		delete(l.pids, m.ID)
		return
	}
	e := ending{exit: exitOf(syscall.WaitStatus(m.Value))}
	if m.Kind == reaper.Failed {
		e = ending{err: fmt.Errorf("start the program: %w", syscall.Errno(m.Value))}
	}
	l.exits[m.ID] <- e
	delete(l.exits, m.ID)
}

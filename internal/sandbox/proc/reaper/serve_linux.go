package reaper

import (
	"sync"
	"syscall"
)

const (
	// Name leaves out "tenon", so that killing tenon by name spares the one process that cleans up.
	Name = "command-reaper"
	// RoleVariable is set in the environment of a process that is started as a reaper.
	RoleVariable = "TENON_REAPER"
	// Socket is the descriptor on which a reaper finds its socket.
	Socket = 3
	// Program is the descriptor through which a wrapper executes the reaper.
	Program = 4

	prSetChildSubreaper = 36
)

func init() { ServeIfAsked() }

// ServeIfAsked serves and exits if this process was started as a reaper. Otherwise it returns at once.
func ServeIfAsked() {
	if _, asked := syscall.Getenv(RoleVariable); !asked {
		return
	}
	if _, err := syscall.Getsockname(Socket); err != nil {
		return
	}
	if namespaces, asked := syscall.Getenv(RelayVariable); asked {
		relay(namespaces)
	}
	syscall.CloseOnExec(Socket)
	syscall.CloseOnExec(Program)
	if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, prSetChildSubreaper, 1, 0); errno != 0 {
		syscall.Exit(1)
	}
	s := &server{running: map[int]uint32{}, sessions: map[int]uint32{}, started: make(chan struct{}, 1)}
	s.serve()
	syscall.Exit(0)
}

type server struct {
	// started wakes the reaping goroutine, which sleeps while there are no children.
	started chan struct{}

	mu sync.Mutex
	// running maps the pid of each live shell to its command.
	running map[int]uint32
	// sessions maps each session that a shell has led to its command.
	sessions map[int]uint32
}

func (s *server) serve() {
	go s.reap()
	var covers *keeper
	for {
		m, fds, ok := receive(Socket)
		if !ok {
			break
		}
		switch m.Kind {
		case Confine:
			steps := decodeSteps(m.Body)
			covers = startKeeper(steps)
			confine(steps, fds)
			covers.keep(steps)
		case Start:
			covers.restore()
			s.start(m.ID, decodeCommand(m.Body), fds)
		case End:
			go s.end(m.ID, string(m.Body))
		case Count:
			report(Socket, Message{Kind: Counted, Value: s.count()})
		case Terminate:
			if leader, isLive := s.shellOf(m.ID); isLive {
				_ = syscall.Kill(-leader.pid, syscall.SIGTERM) // what ignores it is killed later
			}
		}
	}
	// Most runs leave nothing behind, and then /proc need not be read.
	if othersLeft := reapExited(); othersLeft {
		self := syscall.Getpid()
		endAll(func(t table) []process { return t.subtrees(func(p process) bool { return p.parent == self }) })
	}
	// Process 1 of a container may never reap what is left to it.
	reapExited()
}

func (s *server) start(id uint32, c Command, fds []int) {
	// The descriptors come as output, error and perhaps input. Without the last, the command shares this process's
	// standard input, which is /dev/null.
	files := []uintptr{0, 0, 0}
	for i, fd := range fds {
		files[(i+1)%len(files)] = uintptr(fd)
	}
	// The lock keeps a shell that exits at once from being reaped before it is known.
	s.mu.Lock()
	defer s.mu.Unlock()
	pid, err := syscall.ForkExec(c.Args[0], c.Args, &syscall.ProcAttr{
		Dir: c.Dir, Env: c.Env, Files: files, Sys: &syscall.SysProcAttr{Setsid: true},
	})
	for _, fd := range fds {
		syscall.Close(fd)
	}
	if err != nil {
		report(Socket, Message{Kind: Failed, ID: id, Value: uint32(errnoOf(err))})
		return
	}
	s.running[pid] = id
	s.sessions[pid] = id
	if len(fds) == len(files) {
		report(Socket, Message{Kind: Started, ID: id, Value: uint32(pid)})
	}
	select {
	case s.started <- struct{}{}:
	default:
	}
}

func (s *server) count() uint32 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.running) > 0 || reapExited() {
		return 1
	}
	return 0
}

// reap collects shells and orphans alike, and reports the shells.
func (s *server) reap() {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if errnoOf(err) == syscall.ECHILD {
			<-s.started
		}
		if err != nil {
			continue
		}
		s.mu.Lock()
		if id, isShell := s.running[pid]; isShell {
			delete(s.running, pid)
			report(Socket, Message{Kind: Exited, ID: id, Value: uint32(status)})
		}
		s.mu.Unlock()
	}
}

// end ends one command's tree and spares what other commands started.
func (s *server) end(id uint32, shellTag string) {
	shell, isLive := s.shellOf(id)
	self := syscall.Getpid()
	endAll(func(t table) []process {
		return t.subtrees(func(p process) bool {
			if p.parent != self {
				return false
			}
			if owner, known := s.ownerOf(p, shellTag); known {
				return owner == id
			}
			// An orphan that left its session and cleared its environment shows only its age.
			return isLive && p.startedAfter(shell)
		})
	})
	report(Socket, Message{Kind: Ended, ID: id})
}

func (s *server) shellOf(id uint32) (process, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for pid, command := range s.running {
		if command == id {
			return readProcess(pid)
		}
	}
	return process{}, false
}

// ownerOf tells which command started a process, by its tag or else by its session.
func (s *server) ownerOf(p process, shellTag string) (id uint32, known bool) {
	if id, known = taggedCommand(p.pid, shellTag); known {
		return id, true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	id, known = s.sessions[p.session]
	return id, known
}

// reapExited collects the children that have exited, and reports whether any are left.
func reapExited() (othersLeft bool) {
	for {
		if pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); pid <= 0 {
			return errnoOf(err) != syscall.ECHILD
		}
	}
}

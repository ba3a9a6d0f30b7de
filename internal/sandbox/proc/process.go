package proc

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// Process is a program that a Shell has started. Closing the Shell ends it and all that it started.
type Process struct {
	// PID is as the program itself sees it, which in a sandbox means nothing to the host.
	PID int
	// The caller closes the three pipes.
	Stdin, Stdout, Stderr *os.File
	// Wait returns the exit code when the program itself has exited.
	Wait func() (int, error)
	// Terminate sends SIGTERM to the program's process group. On Windows it ends the program's job.
	Terminate func()
}

// Start starts a program, with no shell in between. args[0] is its absolute path.
func (s *Shell) Start(args []string, dir string) (*Process, error) {
	p, err := s.programOf(args, dir)
	if err != nil {
		return nil, err
	}
	process := &Process{}
	err = process.openPipes(&p)
	if err == nil {
		err = process.launch(s.launcher, p)
	}
	closeFiles(p.stdin, p.stdout, p.stderr)
	if err != nil {
		closeFiles(process.Stdin, process.Stdout, process.Stderr)
		return nil, fmt.Errorf("%s: %w", args[0], err)
	}
	return process, nil
}

// openPipes gives p its ends of the three pipes, and process the others. After an error some may be open.
func (process *Process) openPipes(p *program) (err error) {
	if p.stdin, process.Stdin, err = os.Pipe(); err != nil {
		return err
	}
	if process.Stdout, p.stdout, err = os.Pipe(); err != nil {
		return err
	}
	process.Stderr, p.stderr, err = os.Pipe()
	return err
}

// launch starts the program, and waits until its id is known or it has ended.
func (process *Process) launch(l launcher, p program) error {
	started, err := l.start(p)
	if err != nil {
		return err
	}
	end := sync.OnceValue(func() ending { return <-started.ended })
	select {
	case process.PID = <-started.pid:
	case e := <-started.ended:
		if len(started.pid) > 0 {
			process.PID = <-started.pid
		} else if e.err != nil {
			return e.err
		}
		end = func() ending { return e }
	}
	process.Wait = func() (int, error) { return end().exit.Code, end().err }
	process.Terminate = started.terminate
	return nil
}

func closeFiles(files ...*os.File) {
	for _, f := range files {
		f.Close()
	}
}

// command returns the program as an exec.Cmd. With no input, os/exec gives it the null device.
func (p program) command(attributes *syscall.SysProcAttr) *exec.Cmd {
	cmd := &exec.Cmd{Path: p.args[0], Args: p.args, Env: p.env, Dir: p.dir, Stdout: p.stdout, Stderr: p.stderr, SysProcAttr: attributes}
	if p.stdin != nil {
		cmd.Stdin = p.stdin
	}
	return cmd
}

// deliveredPID returns a channel on which a process id is ready to be received.
func deliveredPID(pid int) <-chan int {
	c := make(chan int, 1)
	c <- pid
	return c
}

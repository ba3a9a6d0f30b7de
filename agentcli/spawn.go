package agentcli

import (
	"io"

	"github.com/tenon/tenon/internal/sandbox/proc"
)

// Launch is a process that is ready to start.
type Launch struct {
	Agent Agent
	// Path is absolute, and Args are those after it. Env is the whole environment.
	Path      string
	Args, Env []string
	Dir       string
	Needs     Needs
}

// Needs is what a sandbox must allow the CLI, beside Dir and the system's own files.
type Needs struct {
	// Hosts are its service's, as NAME:PORT or *.NAME:PORT.
	Hosts              []string
	Readable, Writable []string
	// Keychain is set when its sign-in is in the macOS Keychain.
	Keychain bool
	// ReadOnly is set when Dir must not be writable.
	ReadOnly bool
}

// Process is a started CLI. The run closes each stream that is an io.Closer.
type Process struct {
	PID   int
	Stdin io.WriteCloser
	// Stderr may be nil, as under a pseudo-terminal.
	Stdout, Stderr io.Reader
	// Wait returns the exit code once the process itself has exited. It is called once.
	Wait func() (int, error)
	// Terminate, if set, asks the process to end.
	Terminate func()
	// Kill ends the process and all that it started. It is called once, also after a normal exit.
	// If it is nil, fails or panics, the run looks for those processes itself.
	Kill func() error
}

// Spawner starts a process. Its error becomes that of Start.
type Spawner func(Launch) (*Process, error)

// Decorator wraps a Spawner, to inspect, amend or reject a launch before passing it on.
type Decorator func(next Spawner) Spawner

// Spawn is the default Spawner. The process has a session of its own (a Job Object on
// Windows), inherits only its three pipes, and ends with its whole tree however the caller dies.
func Spawn(l Launch) (*Process, error) {
	shell := proc.NewShell(proc.ShellOptions{Env: l.Env})
	p, err := shell.Start(append([]string{l.Path}, l.Args...), l.Dir)
	if err != nil {
		shell.Close()
		return nil, err
	}
	return &Process{PID: p.PID, Stdin: p.Stdin, Stdout: p.Stdout, Stderr: p.Stderr, Wait: p.Wait, Terminate: p.Terminate, Kill: shell.Close}, nil
}

// Package proc runs shell commands and programs that cannot hang their caller or outlive it.
//
// A Shell gives each command a session of its own with no terminal and no
// input, ends the command's whole tree when its time is up, and ends whatever
// is left when the Shell is closed. A program that uses it calls Init first.
package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"
)

// TimeoutCode is the exit code of a command that timed out, as with timeout(1).
const TimeoutCode = 124

// ErrClosed is returned by Run once the Shell is closed.
var ErrClosed = errors.New("the shell is closed")

// ShellOptions configures a Shell.
type ShellOptions struct {
	// Env is the whole environment of every command; nothing is inherited. See CommandEnv.
	Env []string
	// Prepare, if set, is called once, before the first command, and replaces Env. Its error fails every command.
	Prepare func() (Setup, error)
}

// Setup is what all the commands of a Shell start with.
type Setup struct {
	Env []string
	// Prefix is a program and its arguments, through which each command's shell is started.
	Prefix []string
	// Jail is nil for commands that are not confined, or confined by Prefix.
	Jail *Jail
}

// Command is one script to run.
type Command struct {
	Script string
	// Dir is where the script starts. Empty means the caller's working directory.
	Dir string
	// Timeout of zero means no limit.
	Timeout time.Duration
	// Stdout and Stderr may be nil. Given the same writer, it receives both
	// streams in the order they were written. Neither is used after Run returns.
	Stdout, Stderr io.Writer
}

// Exit says how a command ended.
type Exit struct {
	// Code is 128 plus the signal's number after a signal, and TimeoutCode after a timeout.
	Code     int
	TimedOut bool
	// Signal names the signal that ended the shell, such as "SIGSEGV".
	Signal string
}

// launcher is the part of a Shell that differs between systems.
type launcher interface {
	// warm does ahead of time whatever the first start would have to do.
	warm(*Jail)
	start(p program) (child, error)
	// hasProcesses reports whether any process that was started, or that those started, may be left.
	hasProcesses() bool
	// close ends every process that was started, and all that those started.
	close() error
}

// program is a process to start. The launcher keeps none of its files.
type program struct {
	args, env      []string
	dir            string
	stdout, stderr *os.File
	// stdin is nil for no input.
	stdin *os.File
	jail  *Jail
}

// child is a started program.
type child struct {
	// pid delivers the id of a program that has input, unless that could not be started.
	pid <-chan int
	// terminate asks the process's group to end, where the system has a way to ask.
	terminate func()
	// ended delivers one value, when the process itself is gone.
	ended <-chan ending
	// endTree returns once the process and its descendants are gone.
	endTree func()
}

type ending struct {
	exit Exit
	err  error
}

// Shell runs commands and owns every process that they start. It is safe for concurrent use.
type Shell struct {
	setup       func() (Setup, error)
	launcher    launcher
	interpreter func() ([]string, error)
}

// NewShell returns a Shell. It starts no process until the first command or Warm.
func NewShell(o ShellOptions) *Shell {
	if o.Prepare == nil {
		plain := Setup{Env: slices.Clone(o.Env)}
		o.Prepare = func() (Setup, error) { return plain, nil }
	}
	return &Shell{
		setup:       sync.OnceValues(o.Prepare),
		launcher:    newLauncher(),
		interpreter: sync.OnceValues(findInterpreter),
	}
}

// Warm prepares for the first command in the background.
func (s *Shell) Warm() {
	go func() {
		if setup, err := s.setup(); err == nil { // Run reports the failure
			s.launcher.warm(setup.Jail)
		}
	}()
}

// Rest ends the process that looks after the commands, if nothing of theirs is left and safe then agrees.
// The next command starts it anew. Where there is no such process, it does nothing.
func (s *Shell) Rest(safe func() bool) {
	if l, ok := s.launcher.(interface{ rest(func() bool) }); ok {
		l.rest(safe)
	}
}

// HasProcesses reports whether a command is under way or has left a process behind. In doubt it says yes.
func (s *Shell) HasProcesses() bool { return s.launcher.hasProcesses() }

// Run runs a script and returns when its shell exits. What the script left in
// the background lives on until Close, and its later output is thrown away.
// When ctx ends, the command's tree is ended and ctx's error is returned.
func (s *Shell) Run(ctx context.Context, c Command) (Exit, error) {
	if err := ctx.Err(); err != nil {
		return Exit{}, err
	}
	p, err := s.program(c)
	if err != nil {
		return Exit{}, err
	}
	out, err := openStreams(c.Stdout, c.Stderr)
	if err != nil {
		return Exit{}, fmt.Errorf("open output pipes: %w", err)
	}
	defer out.finish()
	p.stdout = out.stdout.writeEnd
	p.stderr = out.stderr.writeEnd
	started, err := s.launcher.start(p)
	out.closeWriteEnds()
	if err != nil {
		return Exit{}, err
	}
	return started.wait(ctx, c.Timeout)
}

// Close ends everything that any command started, and waits until it is gone.
func (s *Shell) Close() error { return s.launcher.close() }

func (s *Shell) program(c Command) (program, error) {
	interpreter, err := s.interpreter()
	if err != nil {
		return program{}, err
	}
	script, err := scriptArgs(interpreter[0], c.Script)
	if err != nil {
		return program{}, err
	}
	return s.programOf(slices.Concat(interpreter, script), c.Dir)
}

func (s *Shell) programOf(args []string, dir string) (program, error) {
	dir, err := startDir(dir)
	if err != nil {
		return program{}, err
	}
	setup, err := s.setup()
	// To os/exec, a nil environment means the caller's own.
	env := append([]string{}, setup.Env...)
	return program{args: slices.Concat(setup.Prefix, args), env: env, dir: dir, jail: setup.Jail}, err
}

func (c child) wait(ctx context.Context, timeout time.Duration) (Exit, error) {
	var expired <-chan time.Time
	if timeout > 0 {
		timer := time.NewTimer(timeout)
		defer timer.Stop()
		expired = timer.C
	}
	select {
	case e := <-c.ended:
		return e.exit, e.err
	case <-expired:
		c.endTree()
		return Exit{Code: TimeoutCode, TimedOut: true}, nil
	case <-ctx.Done():
		c.endTree()
		return Exit{}, ctx.Err()
	}
}

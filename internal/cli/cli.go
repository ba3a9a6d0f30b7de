// Package cli is the command line: flags in, text or JSON out. Progress goes to
// standard error and results to standard output. Main alone prints errors and picks the exit code.
//
// Each command has a method that declares it and its flags, such as runCommand, and root in commands.go lists them all.
// Only those methods and flags.go know of cobra. They pass plain values to another method of app, which asks package host
// to do the work and prints the result.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/report/prose"
)

// The exit codes.
const (
	exitFailed  = 1
	exitUsage   = 2
	exitWaiting = 3
	exitStopped = 130
)

// exitError sets the exit code. Any other error is a refusal: nothing was changed and no model was called.
type exitError struct {
	code int
	// cause is nil when the command has already printed all that there is to say.
	cause error
}

func (e exitError) Error() string { return fmt.Sprintf("exit code %d: %v", e.code, e.cause) }

// app is what every command works with.
type app struct {
	args           []string
	stdin          io.Reader
	stdout, stderr io.Writer
	getenv         func(string) string
	// terminal is behind stdout and stderr. Typing is nil until a run or a loop is shown on it.
	terminal *screen.Terminal
	typing   *typing

	// dir and json are the flags that all commands share.
	dir  string
	json bool
	line commandLine
	// idle lists the flags that the user has been told have no effect.
	idle []string
	// host is made once the flags are parsed, and does the work.
	host   *host.Host
	traces traces
}

// Main runs a command line and returns its exit code.
func Main(args []string) int {
	leaveGitHook()
	ctx, stop := interruptible()
	defer stop()
	// With nobody to read the results, work stops as cleanly as for Ctrl-C.
	stdout := &checkedFile{file: os.Stdout, onFailure: stop}
	terminal := screen.Open(os.Stdin, stdout, os.Stderr, os.Getenv)
	defer terminal.StopListening(ctx) // after a panic too
	a := &app{args: args, stdin: os.Stdin, stdout: terminal.Out, stderr: terminal.Err, getenv: os.Getenv, terminal: terminal}
	root := a.root()
	root.SetArgs(args)
	err := suggestCommand(root.ExecuteContext(ctx), args)
	terminal.Flush()
	a.traces.close()
	a.stopListening(ctx)
	if a.host != nil {
		a.host.Close()
	}
	writeErr := stdout.failure()
	if errors.Is(writeErr, syscall.EPIPE) {
		return exitStopped
	}
	if writeErr != nil {
		err = exitError{exitFailed, writeErr}
	}
	return a.exit(ctx, err)
}

// leaveGitHook unsets the variables with which git ties a hook to its repository. A test that runs git would follow them there.
func leaveGitHook() {
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"} {
		os.Unsetenv(name)
	}
}

// interruptible returns a context that ends at the first signal to stop. A second signal ends the process as usual.
func interruptible() (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	// With SIGPIPE caught, a write to a closed pipe fails instead of killing the process.
	// It is not ignored instead, since child processes would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// exit prints a command's error, and returns the exit code for it.
func (a *app) exit(ctx context.Context, err error) int {
	if err == nil {
		return 0
	}
	exit, hasCode := errors.AsType[exitError](err)
	if !hasCode {
		if ctx.Err() != nil {
			return exitStopped
		}
		exit = exitError{exitUsage, err}
	}
	if exit.cause != nil {
		fmt.Fprintln(a.stderr, "tenon:", prose.Plain(exit.cause.Error()))
	}
	return exit.code
}

// exitFor returns the error that gives the exit code for how a run or a loop ended.
func exitFor(status event.Status) error {
	switch status {
	case event.Succeeded:
		return nil
	case event.Waiting:
		return exitError{code: exitWaiting}
	case event.Stopped:
		return exitError{code: exitStopped}
	}
	return exitError{code: exitFailed}
}

// makeHost makes the host, from the settings that the command line gives.
func (a *app) makeHost(flags map[string]string) {
	a.traces.app = a
	a.host = host.New(host.Invocation{
		Dir:            a.dir,
		Flags:          flags,
		Getenv:         a.getenv,
		Environ:        environ(),
		Version:        version(),
		Tell:           a.tell,
		AllowNoSandbox: a.askToDoWithoutSandbox,
		Tracer:         &a.traces,
	})
}

// store returns the journal. The command must have opened it already.
func (a *app) store() *store.Store {
	s, _ := a.host.Store() // an error was reported when it was first opened
	return s
}

func (a *app) printJSON(v any) error {
	enc := json.NewEncoder(a.verbatim())
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(v)
}

func (a *app) style(w io.Writer) prose.Style { return screen.StyleOf(w) }

// tell writes a line of progress or advice to standard error.
func (a *app) tell(format string, args ...any) {
	fmt.Fprintln(a.stderr, prose.Plain(fmt.Sprintf(format, args...)))
}

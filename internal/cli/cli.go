// Package cli is the command line: flags in, text or JSON out. Progress goes to
// standard error and results to standard output. Main alone prints errors and picks the exit code.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/config"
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
	// cause is nil when all has been said already.
	cause error
}

func (e exitError) Error() string { return fmt.Sprintf("exit code %d: %v", e.code, e.cause) }

// app is what every command works with.
type app struct {
	args           []string
	stdin          io.Reader
	stdout, stderr io.Writer
	getenv         func(string) string

	// dir and json are the flags that all commands share.
	dir  string
	json bool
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
	a := &app{args: args, stdin: os.Stdin, stdout: stdout, stderr: os.Stderr, getenv: os.Getenv}
	root := a.root()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	a.traces.close()
	if a.host != nil {
		a.host.Close()
	}
	if failure := stdout.failure(); errors.Is(failure, syscall.EPIPE) {
		return exitStopped
	} else if failure != nil {
		err = exitError{exitFailed, failure}
	}
	return a.exit(ctx, err)
}

// leaveGitHook unsets the variables with which git ties a hook to its repository. A test that runs git would follow them there.
func leaveGitHook() {
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"} {
		os.Unsetenv(name)
	}
}

// interruptible ends a context at the first signal to stop. A second one ends the process as usual.
func interruptible() (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	// A closed pipe then fails the write instead of killing the process. Ignoring the signal would pass on to commands.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func (a *app) exit(ctx context.Context, err error) int {
	exit := exitError{exitUsage, err}
	switch {
	case err == nil:
		return 0
	case errors.As(err, &exit):
	case ctx.Err() != nil:
		return exitStopped
	}
	if exit.cause != nil {
		fmt.Fprintln(a.stderr, "tenon:", prose.Plain(exit.cause.Error()))
	}
	return exit.code
}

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

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:              "tenon",
		Short:            "A coding agent that can be left alone",
		Example:          "  tenon demo\n  tenon run --task \"Make the failing test in cart_test.go pass\"",
		Version:          version(),
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(cmd *cobra.Command, _ []string) { a.makeHost(cmd) },
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; %s --help lists the flags", err, cmd.CommandPath())
	})
	root.PersistentFlags().StringVarP(&a.dir, "dir", "C", "", "work in this `folder` instead of the current one")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print results as JSON")
	root.PersistentFlags().String(config.StoreKey, "", "keep the journal in PostgreSQL, at this postgres:// `URL`")
	_ = root.MarkPersistentFlagDirname("dir") // fails only for a flag that does not exist

	group := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, c := range commands {
			c.GroupID = id
			root.AddCommand(c)
		}
	}
	group("work", "Work:", a.initCommand(), a.runCommand(), a.askCommand(), a.verifyCommand(), a.loopCommand())
	group("read", "Read runs (RUN is an id, a unique prefix, or last):", a.lsCommand(), a.showCommand(), a.logsCommand(), a.diffCommand(), a.costCommand(), a.boardCommand(), a.inboxCommand())
	group("steer", "Steer a run or a loop, from any terminal:", a.resumeCommand(), a.msgCommand(), a.respondCommand(), a.stopCommand(), a.undoCommand())
	group("serve", "Serve other programs:", a.serveCommand(), a.acpCommand(), a.mcpCommand(), a.workerCommand())
	group("support", "Support:", a.demoCommand(), a.doctorCommand(), a.evalCommand(), a.gcCommand(), a.trustCommand(), a.validateCommand(), a.packageCommand(), a.auditCommand(), a.benchCommand(), a.versionCommand())
	root.SetHelpCommandGroupID("support")
	root.SetCompletionCommandGroupID("support")
	refuseUnknownTopics(root)
	return root
}

// refuseUnknownTopics makes `help` and `completion` fail on an argument that they would answer with help and success.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, c := range root.Commands() {
		switch c.Name() {
		case "help":
			c.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		case "completion":
			c.Args = cobra.ArbitraryArgs
			c.RunE = func(*cobra.Command, []string) error {
				return errors.New("name the shell: tenon completion bash, zsh, fish or powershell")
			}
		}
	}
}

// arguments checks their number, and shows the command's form when it is wrong.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("too few arguments; usage: %s", cmd.UseLine())
		case len(args) > most && most > 0:
			return fmt.Errorf("too many arguments (put quotes round text that has spaces); usage: %s", cmd.UseLine())
		case len(args) > most:
			return fmt.Errorf("%s takes no arguments", cmd.CommandPath())
		}
		return nil
	}
}

// makeHost hands the parsed flags over. Nothing below it knows of cobra.
func (a *app) makeHost(cmd *cobra.Command) {
	a.traces.app = a
	a.host = host.New(host.Invocation{
		Dir:            a.dir,
		Flags:          givenSettings(cmd),
		Getenv:         a.getenv,
		Environ:        environ(),
		Version:        version(),
		Tell:           a.tell,
		AllowNoSandbox: a.askToDoWithoutSandbox,
		Tracer:         &a.traces,
	})
}

// userPath finds a file named on the command line: where the shell would, or else in the folder given by -C.
func (a *app) userPath(path string) string {
	if _, err := os.Stat(path); err != nil && a.dir != "" && !filepath.IsAbs(path) {
		inDir := filepath.Join(a.dir, path)
		if _, err := os.Stat(inDir); err == nil {
			return inDir
		}
	}
	return path
}

// store is the journal, for a command that has opened it.
func (a *app) store() *store.Store {
	s, _ := a.host.Store() // an error was reported when it was first opened
	return s
}

// find opens the store and resolves the RUN argument. With none it is the last run.
func (a *app) find(args []string) (*store.Store, string, error) {
	s, err := a.host.Store()
	if err != nil {
		return nil, "", err
	}
	dir, err := a.host.WorkDir()
	if err != nil && a.dir != "" {
		return nil, "", err
	}
	name := "last"
	if len(args) > 0 {
		name = args[0]
	}
	id, elsewhere, err := s.Resolve(name, dir)
	if elsewhere != "" {
		a.tell("This folder has no runs. The last one is %s, in %s.", id, elsewhere)
	}
	return s, id, err
}

// completeRun offers run ids for a command's first argument.
func (a *app) completeRun(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	a.makeHost(cmd) // only now are the flags of the command to complete parsed
	s, err := a.host.Store()
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ids, _ := s.IDs("") // completion has nowhere to report an error
	options := []string{"last"}
	for _, id := range ids[:min(len(ids), 30)] {
		if r, err := s.Receipt(id); err == nil {
			options = append(options, fmt.Sprintf("%s\t%s: %s", id, r.Status, prose.Line(r.Task, 60)))
		}
	}
	return options, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func (a *app) printJSON(v any) error {
	enc := json.NewEncoder(a.stdout)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(v)
}

func (a *app) style(w io.Writer) prose.Style { return screen.StyleOf(w, a.getenv) }

// tell writes a line that is no result.
func (a *app) tell(format string, args ...any) {
	fmt.Fprintln(a.stderr, prose.Plain(fmt.Sprintf(format, args...)))
}

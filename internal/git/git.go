// Package git runs the git program. It is the only place in tenon that does so outside the sandbox.
//
//	head, err := git.Runner{Dir: dir}.Run(ctx, "rev-parse", "HEAD")
//
// A model may have written anything in the folder, and nobody is there to answer a question. So by default git:
//
//   - runs no hook, file system monitor, pager or background maintenance, and enters no submodule unless asked;
//   - has no terminal and no screen to prompt on, and ends with its children when the context does;
//   - inherits no GIT_ variable that could point it at another repository, index or program;
//   - reads none of the system's or the user's configuration, attributes or ignore rules;
//   - fetches no missing object, and prints its messages in English.
//
// The options of a [Runner] give back what a caller needs of the last three. The repository's own configuration is
// always read, so name a git directory that commands cannot write with GIT_DIR wherever a model has worked.
//
// The packages below this one record trees (workspace), give runs their checkouts (worktree), and lend out copies
// of a project (scratch).
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// pipeTimeout is how long git's pipes may stay open after it has exited. An ssh or gpg agent that it started may never close them.
const pipeTimeout = time.Second

// ErrNotInstalled is returned wrapped in a message that gives the fix.
var ErrNotInstalled = errors.New("git is not installed or not on PATH")

// Runner says where and how to run git. The zero value runs it in the working folder with all the hardening.
// Its methods never change it, so one value can be used many times and from many goroutines.
type Runner struct {
	Dir string
	// Env holds more variables, which override all others.
	Env []string
	// Settings are KEY=VALUE pairs that override the configuration.
	Settings []string
	// Input is git's standard input, unless InputFile is set.
	Input     string
	InputFile *os.File

	// UserConfig has git read the system's and the user's configuration, attributes and ignore rules. Work in the
	// user's own repository needs it, for safe.directory, line endings and filters. Filters are programs, and will run.
	UserConfig bool
	// UserAttributes has git read the system's and the user's attribute files even without UserConfig, for a caller
	// that asks which files git converts.
	UserAttributes bool
	// Credentials passes on the variables that say who commits, and how to reach a remote by SSH, TLS or LFS.
	Credentials bool
	// LazyFetch lets a partial clone fetch the objects that it lacks, which checking files out may need.
	LazyFetch bool
	// RealHooksPath leaves core.hooksPath as it is configured. It is only for asking where the hooks are: any
	// command that has a hook would run it.
	RealHooksPath bool
}

// WithEnv returns a Runner that also sets these NAME=value variables.
func (r Runner) WithEnv(env ...string) Runner {
	r.Env = slices.Concat(r.Env, env)
	return r
}

// WithSettings returns a Runner that also overrides these KEY=VALUE settings.
func (r Runner) WithSettings(settings ...string) Runner {
	r.Settings = slices.Concat(r.Settings, settings)
	return r
}

// WithInput returns a Runner that gives git this standard input.
func (r Runner) WithInput(input string) Runner {
	r.Input = input
	return r
}

// Run returns git's output without its last newline, or "" and an error.
func (r Runner) Run(ctx context.Context, args ...string) (string, error) {
	out, err := r.Output(ctx, args...)
	if err != nil {
		return "", err
	}
	return strings.TrimSuffix(out, "\n"), nil
}

// Output returns all that git printed, byte for byte, even if it then failed.
func (r Runner) Output(ctx context.Context, args ...string) (string, error) {
	var out bytes.Buffer // it reads the pipe itself, where another writer would need a buffer of 32 KB
	cmd := r.command(ctx, args)
	cmd.Stdout = &out
	cmd.WaitDelay = pipeTimeout
	err := execute(ctx, cmd, args)
	return out.String(), err
}

// Stream writes git's output to w as it comes. It waits for w however slow that is, since w may be a pager.
func (r Runner) Stream(ctx context.Context, w io.Writer, args ...string) error {
	cmd := r.command(ctx, args)
	cmd.Stdout = w
	return execute(ctx, cmd, args)
}

func (r Runner) command(ctx context.Context, args []string) *exec.Cmd {
	options := []string{"--no-pager"}
	for _, setting := range r.settings() {
		options = append(options, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Dir = r.Dir
	cmd.Env = r.environment()
	if r.InputFile != nil {
		cmd.Stdin = r.InputFile
	} else if r.Input != "" {
		cmd.Stdin = strings.NewReader(r.Input)
	}
	detach(cmd)
	return cmd
}

// execute runs the command. Its error names git's subcommand, and includes what git printed to standard error.
func execute(ctx context.Context, cmd *exec.Cmd, args []string) error {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	err := cmd.Run()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf(`%w. Install it (for example "apt install git" or "brew install git") and run again`, ErrNotInstalled)
	}
	return fmt.Errorf("git %s: %s (%w)", args[0], bytes.TrimSpace(stderr.Bytes()), err)
}

// ExitCode returns that of the git command which failed with err, or -1 if git did not get as far as to exit.
func ExitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}

package tool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/sandbox/proc"
)

const noInputNote = "[Commands have no input, terminal or editor. Give answers as flags or through a pipe.]"

func (b *Box) bash(ctx context.Context, a args, limit int) (Outcome, error) {
	if b.opts.Shell == nil {
		return Outcome{}, errors.New("commands cannot be run here")
	}
	// Other unknown arguments are harmless to ignore, but a command in the wrong folder can do damage.
	for _, name := range []string{"cwd", "workdir", "dir", "directory", "working_directory"} {
		if slices.Contains(a.ignored, name) {
			return Outcome{}, fmt.Errorf("there is no %q argument, so nothing was run. Start the command with cd FOLDER &&", name)
		}
	}
	timeout := b.opts.CommandTimeout
	if a.timeout > 0 {
		timeout = min(timeout, time.Duration(a.timeout)*time.Second)
	}
	output := newCapture(limit, b.opts.Mask, b.spills)
	screen := &cleaner{emit: output.add}
	exit, err := b.opts.Shell.Run(ctx, proc.Command{Script: a.command, Dir: b.opts.Dir, Timeout: timeout, Stdout: screen, Stderr: screen})
	screen.flush()
	output.finish()
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return Outcome{Text: output.render("[The command was interrupted. What it had done by then stays done.]"), Failed: true}, nil
	case err != nil:
		return Outcome{}, fmt.Errorf("the command could not be run: %w", err)
	}
	status := b.describeExit(exit, timeout)
	if askedForInput(output.ending(), exit.Code != 0) {
		status = noInputNote + "\n" + status
	}
	out := Outcome{Failed: exit.Code != 0, ExitCode: &exit.Code}
	if b.opts.Explain != nil {
		out.Denial = b.opts.Explain(output.kept(), exit.Code)
	}
	if out.Denial != "" {
		status = "[" + out.Denial + " Do not change code or tests to get around this.]\n" + status
	}
	out.Text = output.render(status)
	return out, nil
}

func (b *Box) describeExit(exit proc.Exit, timeout time.Duration) string {
	switch {
	case exit.TimedOut:
		advice := "Raise timeout_seconds"
		if timeout == b.opts.CommandTimeout {
			advice = "That is the longest allowed; run less at once"
		}
		return fmt.Sprintf("[exit code %d: timed out after %s and was ended with all it started. %s, or start it in the background with & and a log file.]",
			exit.Code, timeout, advice)
	case exit.Signal != "":
		return fmt.Sprintf("[exit code %d: ended by %s]", exit.Code, exit.Signal)
	}
	return fmt.Sprintf("[exit code %d]", exit.Code)
}

// askedForInput guesses from the end of a command's output that it wanted a person.
func askedForInput(ending string, failed bool) bool {
	ending = strings.ToLower(ending)
	signs := []string{"y/n]", "y/n)", "yes/no", "/dev/tty"}
	if failed {
		signs = append(signs, "y/n", "a tty", "a terminal", "terminal prompts", "eoferror", "password:", "empty commit message")
	}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(ending, sign) })
}

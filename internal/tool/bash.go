package tool

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Bash names the tool that runs a command.
const Bash = "bash"

var bashTool = Definition{
	Name:        Bash,
	Aliases:     []string{"shell"},
	Description: "Run a command in a fresh shell at the workspace root, with no input or terminal. Long output is cut for you, and a pipe hides the exit code. A server started with & lives until the run ends.",
	Params: []Param{
		{Name: "command", Need: NonEmpty},
		{Name: "timeout_seconds", Type: Integer},
	},
	Traits:  RunsCommands,
	Kind:    KindExecute,
	Subject: argument("command"),
	Run:     bash,
}

func bash(ctx context.Context, c Call) (Outcome, error) {
	if name := workingFolderArgument(c.Args); name != "" {
		return Outcome{}, fmt.Errorf("there is no %q argument, so nothing was run. Start the command with cd FOLDER &&", name)
	}
	timeout := c.CommandTimeout()
	if seconds := c.Args.Integer("timeout_seconds"); seconds > 0 {
		timeout = min(timeout, time.Duration(seconds)*time.Second)
	}
	command, err := c.RunCommand(ctx, c.Args.String("command"), timeout, c.Limit)
	if err != nil {
		return Outcome{}, err
	}
	if command.Interrupted {
		return Outcome{Text: command.Output.Render("[The command was interrupted. What it had done by then stays done.]"), Failed: true}, nil
	}
	failed := command.ExitCode != 0
	status := describeExit(command, timeout, c.CommandTimeout())
	if askedForInput(command.Output.Ending(), failed) {
		status = noInputNote + "\n" + status
	}
	if command.Denial != "" {
		status = "[" + command.Denial + " Do not change code or tests to get around this.]\n" + status
	}
	return Outcome{Text: command.Output.Render(status), Failed: failed, ExitCode: &command.ExitCode, Denial: command.Denial}, nil
}

// workingFolderArgument returns the name of one that was sent, or "".
// Other unknown arguments are harmless to ignore, but a command in the wrong folder can do damage.
func workingFolderArgument(a Args) string {
	for _, name := range []string{"cwd", "workdir", "dir", "directory", "working_directory"} {
		if slices.Contains(a.Ignored, name) {
			return name
		}
	}
	return ""
}

const noInputNote = "[Commands have no input, terminal or editor. Give answers as flags or through a pipe.]"

func describeExit(command Command, timeout, longest time.Duration) string {
	switch {
	case command.TimedOut:
		advice := "Raise timeout_seconds"
		if timeout == longest {
			advice = "That is the longest allowed; run less at once"
		}
		return fmt.Sprintf("[exit code %d: timed out after %s and was ended with all it started. %s, or start it in the background with & and a log file.]",
			command.ExitCode, timeout, advice)
	case command.Signal != "":
		return fmt.Sprintf("[exit code %d: ended by %s]", command.ExitCode, command.Signal)
	}
	return fmt.Sprintf("[exit code %d]", command.ExitCode)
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

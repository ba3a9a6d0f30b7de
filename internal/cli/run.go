package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/files/textfile"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/host/blueprintfile"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/run"
)

// askBlueprint is the built-in blueprint of `tenon ask`, whose result is its answer.
const askBlueprint = "ask"

// taskFlags say what to do.
type taskFlags struct {
	text, file  string
	attachments []string
	inputs      []string
	detach      bool
}

func (t *taskFlags) bind(cmd *cobra.Command, noun string) {
	cmd.Flags().StringVar(&t.text, "task", "", "the "+noun+", as `text`")
	cmd.Flags().StringVar(&t.file, "task-file", "", "read the "+noun+" from a `file`; - is standard input")
	cmd.Flags().StringArrayVar(&t.attachments, "attach", nil, "show the model an image or a text `file` (repeatable)")
	detachFlag(cmd, &t.detach)
}

func (a *app) runCommand() *cobra.Command {
	var t taskFlags
	cmd := &cobra.Command{
		Use:   "run [TASK]",
		Short: "Make a change, test it, have it reviewed, and say whether to trust it",
		Long: "Make a change, test it, have it reviewed, and say whether to trust it.\n\n" +
			"The model works on the files of this folder, and tenon undo puts them back. No flag is needed; the usual ones are\n" +
			"--max-cost, --model and --worktree. For a question, use tenon ask.",
		Example: "  tenon run --task \"Reject negative quantities in AddItem\"\n  tenon run --task-file task.md --max-cost 2 --detach\n  tenon run \"#12\" --merge pr --follow",
		Args:    argumentCount(0, 1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.startRun(cmd.Context(), t, args, "") },
	}
	t.bind(cmd, "task")
	cmd.Flags().StringArrayVar(&t.inputs, "input", nil, "give the blueprint a named input, as `name=text` (repeatable)")
	settingFlags(cmd)
	namedSettingFlags(cmd, landingKeys...)
	describeMerge(cmd, "land the change once the run has succeeded, in this `mode`: local, pr, pr-auto, or none for only a branch")
	return cmd
}

func (a *app) askCommand() *cobra.Command {
	var t taskFlags
	cmd := &cobra.Command{
		Use:     "ask QUESTION",
		Short:   "Answer a question about the code, changing nothing",
		Example: "  tenon ask \"Where are retries decided?\"",
		Args:    argumentCount(0, 1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.startRun(cmd.Context(), t, args, askBlueprint) },
	}
	t.bind(cmd, "question")
	settingFlags(cmd, keysOf(config.ProofGroup, "blueprint", "yes", "no_seed_commands", "command_timeout", "answer_timeout", "max_iterations", "review_model", "review_agent", "worktree", "setup")...)
	return cmd
}

// startRun begins a run of the named blueprint, or of the one in the settings.
func (a *app) startRun(ctx context.Context, t taskFlags, args []string, name string) error {
	task, err := a.readTask(ctx, t, args)
	if err != nil {
		return err
	}
	if t.detach && !a.isDetached() {
		return a.detach(ctx, task)
	}
	if task.Dir, err = a.host.WorkDir(); err != nil {
		return err
	}
	options, err := a.host.Options(host.Scope{Dir: task.Dir})
	if err != nil {
		return err
	}
	if name == "" {
		name = options.Settings.Blueprint
	}
	if task.Blueprint, err = a.loadBlueprint(name); err != nil {
		return err
	}
	if task.Inputs, err = readInputs(t.inputs, task.Blueprint); err != nil {
		return err
	}
	if task.Blueprint.RequireChanges && !task.Blueprint.OnlyJudges() && prose.IsQuestion(task.Text) {
		a.tell("tenon: this reads like a question, and run is for changes: it fails if no file changes.\n"+
			"For an answer that changes nothing, use: %s", prose.AskCommand(task.Text))
		// The model is then not pressed to make a change that nobody wants. A conversation has only one author.
		options.Conversation = options.Settings.Attempts < 2
	}
	if err := a.host.PrepareTask(ctx, &task, options); err != nil {
		return err
	}
	a.checkNewRun(ctx, task, options)
	return a.newSession().start(ctx, task, options)
}

// blueprintPath resolves the name of a blueprint's file, and leaves that of a built-in one as it is.
func (a *app) blueprintPath(name string) string {
	if strings.ContainsAny(name, `./\`) {
		return a.userPath(name)
	}
	return name
}

// loadBlueprint reads a blueprint. It refuses one with errors, and warns of the keys that it ignores.
func (a *app) loadBlueprint(name string) (*blueprint.Blueprint, error) {
	b, findings := blueprintfile.Load(a.blueprintPath(name))
	if err := findings.RunError(); err != nil {
		return nil, err
	}
	for _, f := range findings {
		if f.Code == "unknown-key" {
			a.tell("tenon: %s", f)
		}
	}
	return b, nil
}

// readTask gathers the task and its attachments. Any of them may be a pipe or a terminal, so it gives up when ctx ends.
func (a *app) readTask(ctx context.Context, t taskFlags, args []string) (run.Task, error) {
	var task run.Task
	if a.isDetached() {
		err := json.NewDecoder(a.stdin).Decode(&task)
		return task, err
	}
	done := make(chan error, 1)
	go func() {
		var err error
		task, err = a.gatherTask(t, args)
		done <- err
	}()
	select {
	case err := <-done:
		return task, err
	case <-ctx.Done():
		return run.Task{}, ctx.Err()
	}
}

func (a *app) gatherTask(t taskFlags, args []string) (run.Task, error) {
	text, err := a.taskText(t, args)
	if err != nil {
		return run.Task{}, err
	}
	task := run.Task{Text: strings.TrimSpace(text)}
	if task.Text == "" && a.line.is("ask") {
		return task, errors.New(`the question is empty; give it in quotes, as in: tenon ask "Where are retries decided?"`)
	}
	if task.Text == "" {
		return task, errors.New(`the task is empty; give it as an argument, with --task "...", or with --task-file FILE`)
	}
	if len(t.attachments) > run.MaxAttachments {
		return task, fmt.Errorf("%d attachments are more than the %d allowed", len(t.attachments), run.MaxAttachments)
	}
	for _, path := range t.attachments {
		if err := attach(&task, a.userPath(path)); err != nil {
			return task, fmt.Errorf("--attach: %w", err)
		}
	}
	if len(task.Text) > run.MaxTaskBytes {
		return task, fmt.Errorf("the task is longer than the %d bytes allowed; put the bulk in a file of the project and name that file in the task", run.MaxTaskBytes)
	}
	return task, nil
}

func (a *app) taskText(t taskFlags, args []string) (string, error) {
	given := slices.DeleteFunc(slices.Concat(args, []string{t.text, t.file}), func(s string) bool { return s == "" })
	switch {
	case len(given) > 1:
		return "", errors.New("the task is given more than once; use one of an argument, --task and --task-file")
	case len(given) == 0:
		return "", nil
	case given[0] == "-":
		if screen.IsTerminal(a.stdin) {
			a.tell("Type the task, then press Ctrl-D.")
		}
		return textfile.ReadFrom(a.stdin, "standard input", run.MaxTaskBytes)
	case t.file != "":
		return textfile.Read(a.userPath(t.file), run.MaxTaskBytes)
	}
	return given[0], nil
}

func attach(task *run.Task, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, run.MaxImageBytes+1))
	if err != nil {
		return err
	}
	return task.Attach(path, filepath.Base(path), data)
}

package run

import (
	"context"
	"crypto/rand"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/engine/window"
	"github.com/tenon/tenon/internal/run/tutorial"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

const (
	maxTutorialOutput = 4 << 20
	keptTranscript    = 4000
)

// runTutorial follows each changed Markdown file in a copy of the tree of its own.
func (r *Run) runTutorial(ctx context.Context, t engine.RunTutorial) error {
	result := &event.TutorialRun{Tree: r.state.Tree(), By: t.By}
	files := slices.DeleteFunc(r.journal.tally.Receipt().Files, func(file string) bool {
		return !slices.Contains([]string{".md", ".markdown", ".mdx"}, strings.ToLower(path.Ext(file)))
	})
	var failure error
	err := r.outside(func() {
		for i := 0; i < len(files) && failure == nil && result.Failure == ""; i++ {
			failure = r.followTutorial(ctx, files[i], result)
		}
	})
	if err != nil || ctx.Err() != nil {
		return err
	}
	if failure != nil {
		return r.orHalt(fmt.Errorf("the tutorial could not be run: %w", failure))
	}
	if result.Steps == 0 {
		result.Failure = "No changed Markdown file has such a block, so there is nothing to run."
	}
	result.Transcript, result.Failure = window.CutMiddle(result.Transcript, keptTranscript), window.CutMiddle(result.Failure, keptTranscript)
	return r.record(result)
}

func (r *Run) followTutorial(ctx context.Context, file string, result *event.TutorialRun) error {
	text, _ := r.author.tools.ReadText(file) // one that was deleted has no steps
	steps := tutorial.Steps(file, text)
	if len(steps) == 0 {
		return nil
	}
	b, err := r.openReviewer(ctx, result.Tree, 0)
	if err != nil {
		return err
	}
	defer b.close()
	mark := rand.Text()
	printed := &cappedBuffer{room: maxTutorialOutput}
	_, err = b.sandbox.Shell.Run(ctx, proc.Command{Script: tutorial.Script(steps, mark), Dir: b.dir, Timeout: r.Settings.CheckTimeout, Stdout: printed, Stderr: printed})
	transcript, failure := tutorial.Judge(steps, mark, b.sandbox.Mask(r.guard.Mask(printed.String())))
	result.Steps = result.Steps + len(steps)
	result.Transcript = result.Transcript + transcript
	result.Failure = failure
	return err
}

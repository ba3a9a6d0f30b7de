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
	"github.com/tenon/tenon/internal/site"
)

// keptTranscript bounds what the journal keeps of a tutorial's output.
const keptTranscript = 4000

// runTutorial follows each changed Markdown file in a copy of the tree of its own.
func (r *Run) runTutorial(ctx context.Context, t engine.RunTutorial) error {
	result := &event.TutorialRun{Tree: r.state.Tree(), By: t.By}
	receipt := r.receipt()
	files := slices.DeleteFunc(receipt.Files, func(file string) bool {
		return !slices.Contains([]string{".md", ".markdown", ".mdx"}, strings.ToLower(path.Ext(file)))
	})
	var failure error
	err := r.await(func() {
		for i := 0; i < len(files) && failure == nil && result.Failure == ""; i++ {
			failure = r.followTutorial(ctx, receipt.BaseTree, files[i], result)
		}
	})
	if err != nil || ctx.Err() != nil {
		return err
	}
	if failure != nil {
		r.haltOn(fmt.Errorf("the tutorial could not be run: %w", failure))
		return nil //nolint:nilerr // the run is halted, and ends at the driver's next step
	}
	if result.Steps == 0 {
		result.Failure = "No changed Markdown file has such a block, so there is nothing to run."
	}
	result.Transcript, result.Failure = window.CutMiddle(result.Transcript, keptTranscript), window.CutMiddle(result.Failure, keptTranscript)
	return r.record(result)
}

// followTutorial adds one file's steps to the result. It runs on a goroutine of its own, and so reads nothing of the state.
func (r *Run) followTutorial(ctx context.Context, base, file string, result *event.TutorialRun) error {
	text, _ := r.workplaces.author.Tools.ReadText(file) // one that was deleted has no steps
	steps := tutorial.Steps(file, text)
	if len(steps) == 0 {
		return nil
	}
	w, err := r.workplaces.openCopy(ctx, base, result.Tree)
	if err != nil {
		return err
	}
	defer w.Close()
	mark := rand.Text()
	ran, err := w.RunScript(ctx, site.Script{Text: tutorial.Script(steps, mark), Timeout: r.options.Settings.CheckTimeout})
	transcript, failure := tutorial.Judge(steps, mark, ran.Output)
	result.Steps += len(steps)
	result.Transcript += transcript
	result.Failure = failure
	return err
}

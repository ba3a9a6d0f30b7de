package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git"
	"github.com/tenon/tenon/internal/git/scratch/deps"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/run/stored"
)

// attempt is one try of one configuration at one task. Its runs are those of its folder, so the journal
// alone says how far it got. Only the grade is kept beside that.
type attempt struct {
	runtime run.Runtime
	by      *contender
	task    *Task
	dir     string
	kept
	// last is the newest run, and cutShort why that cannot be judged.
	last     *event.Receipt
	cutShort string
	// left is the most that it may still spend.
	left float64
}

// kept is what result.json holds.
type kept struct {
	Result
	Marking string `json:"marking"`
	// Spent counts against the budget, and includes estimates for requests that were lost.
	Spent float64 `json:"spent_usd"`
}

func (a *attempt) workDir() string    { return filepath.Join(a.dir, "work", filepath.Base(a.task.dir)) }
func (a *attempt) resultFile() string { return filepath.Join(a.dir, "result.json") }
func (a *attempt) needsWork() bool {
	return a.Outcome == NotJudged && (a.last == nil || a.cutShort != "")
}

// recall finds out how far the attempt has got. A result that cannot be read, or whose tests have changed, is graded again.
func (a *attempt) recall() error {
	var old kept
	if data, err := os.ReadFile(a.resultFile()); err == nil && json.Unmarshal(data, &old) == nil && old.Marking == a.task.marking() {
		old.Task = a.Task
		old.Configuration = a.Configuration
		a.kept = old
		return nil
	}
	return a.readRuns()
}

func (a *attempt) readRuns() error {
	s := a.runtime.Store
	ids, err := s.IDs(a.workDir())
	if err != nil {
		return err
	}
	a.CostUSD = new(0.0)
	a.Seconds = 0
	a.Spent = 0
	a.left = a.by.Options.Settings.MaxCost
	for i, id := range ids {
		receipt, err := s.Receipt(id)
		if err != nil {
			return err
		}
		spent, err := stored.Spent(s, id)
		if err != nil {
			return err
		}
		a.CostUSD = event.AddCost(a.CostUSD, receipt.CostUSD)
		a.Seconds += receipt.Seconds
		a.Spent += spent
		if i > 0 {
			continue
		}
		events, err := s.Events(id)
		if err != nil {
			return err
		}
		a.last, a.cutShort = &receipt, interruption(receipt, events)
		a.Run = id
		a.Status = receipt.Status
		if a.resumes() {
			a.left = max(0, a.left-spent)
		}
	}
	if !a.needsWork() {
		a.left = 0
	}
	return nil
}

// resumes reports whether the newest run can go on. One whose limit went on lost requests cannot, and starts over.
func (a *attempt) resumes() bool {
	return a.last != nil && a.last.Resumable() && a.last.Cause != event.CauseBudget && a.last.Cause != event.CauseTokens && exists(a.workDir())
}

// work drives the attempt's run until it rests.
func (a *attempt) work(ctx context.Context) error {
	r, err := a.open(ctx)
	if err != nil {
		return err
	}
	_, err = r.Drive(ctx)
	return cmp.Or(err, a.readRuns())
}

func (a *attempt) open(ctx context.Context) (*run.Run, error) {
	if a.resumes() {
		return run.Resume(ctx, a.runtime, a.last.Run, a.by.Options)
	}
	if err := makeRepository(ctx, a.workDir(), a.task); err != nil {
		return nil, fmt.Errorf("lay out the starting tree: %w", err)
	}
	return run.Start(ctx, a.runtime, run.Task{Text: a.task.prompt, Dir: a.workDir(), Blueprint: a.by.Blueprint}, a.by.Options)
}

// makeRepository makes one whose only commit holds the starting tree, whatever the user's settings for git.
func makeRepository(ctx context.Context, dir string, t *Task) error {
	if err := cmp.Or(deps.RemoveAll(dir), t.start.under(files{".git/info/exclude": {[]byte(t.ignored()), 0o644}}).writeTo(dir)); err != nil {
		return err
	}
	runner := git.Runner{Dir: dir, Settings: []string{"user.name=tenon", "user.email="}}
	for _, args := range []string{"init -q --template=", "add -f .", "commit -q --allow-empty -m Start"} {
		if _, err := runner.Run(ctx, strings.Fields(args)...); err != nil {
			return err
		}
	}
	return nil
}

// ignored lists for git what tools leave behind. The usual folders of build output count only if the task keeps no files there.
func (t *Task) ignored() string {
	folders := strings.Fields(leftovers)
	solved := t.start.under(t.reference)
	for _, output := range []string{"target", "build"} {
		if len(solved.where(func(name string) bool { return strings.HasPrefix(name, output+"/") })) == 0 {
			folders = append(folders, "/"+output)
		}
	}
	return strings.Join(folders, "/\n") + "/\n"
}

// finalFiles are those of the run's last checkpoint.
func (a *attempt) finalFiles(ctx context.Context) (files, error) {
	if a.last.Tree == "" {
		return a.task.start, nil
	}
	w, err := workspace.Open(ctx, a.workDir(), a.runtime.Store.Dir)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	tree, err := w.TreeFS(ctx, a.last.Tree)
	if err != nil {
		return nil, err
	}
	listed, err := w.TreeFiles(ctx, a.last.Tree)
	if err != nil {
		return nil, err
	}
	work := files{}
	for _, f := range listed {
		if work[f.Path], err = readRecorded(tree, f); err != nil {
			return nil, err
		}
	}
	return work, nil
}

func readRecorded(tree fs.FS, f workspace.File) (file, error) {
	if f.Mode == "120000" {
		target, err := fs.ReadLink(tree, f.Path)
		return file{[]byte(target), fs.ModeSymlink}, err
	}
	data, err := fs.ReadFile(tree, f.Path)
	if f.Mode == "100755" {
		return file{data, 0o755}, err
	}
	return file{data, 0o644}, err
}

// judge grades the finished run and keeps the result. A write that is cut off costs only a second grading.
func (a *attempt) judge(ctx context.Context, g *Grader, wanted standard) error {
	work, err := a.finalFiles(ctx)
	if err != nil {
		return fmt.Errorf("read the run's files: %w", err)
	}
	why, err := g.grade(ctx, a.task, wanted, work)
	if err != nil {
		return fmt.Errorf("the hidden tests could not be run: %w", err)
	}
	a.Reason, a.Marking = why, a.task.marking()
	switch {
	case why == "":
		a.Outcome = Solved
	case a.Status == event.Succeeded:
		a.Outcome = Claimed
	default:
		a.Outcome = Failed
		a.Reason = a.last.Reason + "; " + why
	}
	data, err := json.Marshal(a.kept)
	if err != nil {
		return err
	}
	return os.WriteFile(a.resultFile(), data, 0o600)
}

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
	config  *preparedConfig
	task    *Task
	dir     string
	savedResult
	// last is the newest run. cutShort says why that cannot be judged, or is empty.
	last     *event.Receipt
	cutShort string
	// remainingUSD is the most that it may still spend.
	remainingUSD float64
}

// savedResult is the content of result.json.
type savedResult struct {
	Result
	// GradingDigest is the task's gradingDigest when the attempt was judged.
	GradingDigest string `json:"marking"`
	// Spent counts against the budget, and includes estimates for requests that were lost.
	Spent float64 `json:"spent_usd"`
}

func (a *attempt) workDir() string    { return filepath.Join(a.dir, "work", filepath.Base(a.task.dir)) }
func (a *attempt) resultFile() string { return filepath.Join(a.dir, "result.json") }
func (a *attempt) needsWork() bool {
	return a.Outcome == NotJudged && (a.last == nil || a.cutShort != "")
}

// loadProgress finds out how far the attempt has got. A result that cannot be read, or whose tests have changed, is graded again.
func (a *attempt) loadProgress() error {
	var old savedResult
	data, err := os.ReadFile(a.resultFile())
	readable := err == nil && json.Unmarshal(data, &old) == nil
	if readable && old.GradingDigest == a.task.gradingDigest() {
		old.Task = a.Task
		old.Configuration = a.Configuration
		a.savedResult = old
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
	a.remainingUSD = a.config.Options.Settings.MaxCost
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
			continue // only the newest run says where the attempt stands
		}
		events, err := s.Events(id)
		if err != nil {
			return err
		}
		a.last = &receipt
		a.cutShort = interruption(receipt, events)
		a.Run = id
		a.Status = receipt.Status
		if a.canResume() {
			a.remainingUSD = max(0, a.remainingUSD-spent)
		}
	}
	if !a.needsWork() {
		a.remainingUSD = 0
	}
	return nil
}

// canResume reports whether the newest run can go on. One that used up its limit cannot. If it was also cut short, as when
// lost requests took the money, the attempt starts over.
func (a *attempt) canResume() bool {
	if a.last == nil || !a.last.Resumable() {
		return false
	}
	usedUpLimit := a.last.Cause == event.CauseBudget || a.last.Cause == event.CauseTokens
	return !usedUpLimit && exists(a.workDir())
}

// work drives the attempt's run until it ends or waits.
func (a *attempt) work(ctx context.Context) error {
	r, err := a.open(ctx)
	if err != nil {
		return err
	}
	_, err = r.Drive(ctx)
	return cmp.Or(err, a.readRuns())
}

func (a *attempt) open(ctx context.Context) (*run.Run, error) {
	if a.canResume() {
		return run.Resume(ctx, a.runtime, a.last.Run, a.config.Options)
	}
	if err := makeRepository(ctx, a.workDir(), a.task); err != nil {
		return nil, fmt.Errorf("lay out the starting tree: %w", err)
	}
	return run.Start(ctx, a.runtime, run.Task{Text: a.task.prompt, Dir: a.workDir(), Blueprint: a.config.Blueprint}, a.config.Options)
}

// makeRepository makes a repository whose only commit has the task's starting tree, whatever the user's settings for git.
func makeRepository(ctx context.Context, dir string, t *Task) error {
	if err := deps.RemoveAll(dir); err != nil {
		return err
	}
	exclude := files{".git/info/exclude": {[]byte(t.ignored()), 0o644}}
	if err := t.start.overlaidWith(exclude).writeTo(dir); err != nil {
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

// ignored returns git's ignore rules for what tools leave behind. The usual folders of build
// output count only if the task has no files there.
func (t *Task) ignored() string {
	folders := strings.Fields(leftovers)
	solved := t.start.overlaidWith(t.reference)
	for _, output := range []string{"target", "build"} {
		if len(solved.where(func(name string) bool { return strings.HasPrefix(name, output+"/") })) == 0 {
			folders = append(folders, "/"+output)
		}
	}
	return strings.Join(folders, "/\n") + "/\n"
}

// finalFiles returns the files of the run's last checkpoint.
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
func (a *attempt) judge(ctx context.Context, g *Grader, wanted requiredTests) error {
	work, err := a.finalFiles(ctx)
	if err != nil {
		return fmt.Errorf("read the run's files: %w", err)
	}
	why, err := g.grade(ctx, a.task, wanted, work)
	if err != nil {
		return fmt.Errorf("the hidden tests could not be run: %w", err)
	}
	a.Reason = why
	a.GradingDigest = a.task.gradingDigest()
	switch {
	case why == "":
		a.Outcome = Solved
	case a.Status == event.Succeeded:
		a.Outcome = Claimed
	default:
		a.Outcome = Failed
		a.Reason = a.last.Reason + "; " + why
	}
	data, err := json.Marshal(a.savedResult)
	if err != nil {
		return err
	}
	return os.WriteFile(a.resultFile(), data, 0o600)
}

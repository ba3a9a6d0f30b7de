package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	goruntime "runtime"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/run/ownership"
	"github.com/tenon/tenon/internal/run/setup"
	"github.com/tenon/tenon/internal/site"
)

// Start checks that a task can run and seeds its context. Nothing is stored and no model is asked before Drive.
func Start(ctx context.Context, runtime Runtime, task Task, options Options) (_ *Run, err error) {
	if task.ID == "" {
		if task.ID, err = runtime.Store.NewID(); err != nil {
			return nil, err
		}
	}
	place := placeOf(task, runtime, options)
	place.OpenAhead(ctx, runtime.Machine)
	plan, err := makePlan(ctx, runtime, options, task.Blueprint, nil)
	if err != nil {
		return nil, err
	}
	r, err := open(ctx, runtime, options, newHistory(runtime.Store, task.ID), plan, place)
	if err != nil {
		return nil, err
	}
	if err := r.start(ctx, task, plan); err != nil {
		return nil, errors.Join(err, r.discard(ctx))
	}
	return r, nil
}

// placeOf chooses between the user's folder and a new worktree.
func placeOf(task Task, runtime Runtime, options Options) site.Place {
	place := site.Place{Dir: task.Dir}
	required := runtime.Portable || task.Served || task.Lane.Branch != "" || task.attemptOf != ""
	wanted := options.Settings.Worktree && task.Blueprint.ChangesFiles() && !task.Blueprint.OnlyJudges()
	if required || wanted {
		place.NewWorktree = &site.NewWorktree{
			Name:             task.ID,
			Branch:           task.Lane.Branch,
			Base:             task.Lane.Base,
			SharedRepository: runtime.Team.Role != "",
			Portable:         runtime.Portable,
		}
	}
	return place
}

func (r *Run) start(ctx context.Context, task Task, plan setup.Plan) error {
	if err := r.lockFolder(ctx, task.Blueprint); errors.Is(err, ownership.ErrBusy) {
		return fmt.Errorf("%w; or add --worktree to work beside it", err)
	} else if err != nil {
		return err
	}
	if plan.Setup.Attempts > 0 && !r.site.Files.IsRepo {
		return fmt.Errorf("attempts work in worktrees, and %s is not in a git repository. Run \"git init\" there, or leave out --attempts", r.site.Files.Dir)
	}
	warnings, err := r.prepareSite(ctx, task)
	if err != nil {
		return err
	}
	if !task.Served {
		r.site.AskGit(ctx)
	}
	r.site.HideUntrackedEnvFiles(ctx)
	if err := r.openAuthor(); err != nil {
		return err
	}
	if err := r.recordStart(task, plan.Setup); err != nil {
		return err
	}
	if r.checkpoints.shared() {
		r.checkpoints.stopWriting()
	}
	for _, text := range slices.Concat(r.site.Warnings, warnings, plan.Notices) {
		if err := r.notice("%s", text); err != nil {
			return err
		}
	}
	if err := r.adoptChange(ctx, task); err != nil {
		return err
	}
	if !task.Served {
		if err := r.describeProject(ctx); err != nil {
			return err
		}
		if err := r.rehearse(ctx); err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return r.journal.Create()
}

// prepareSite readies a new worktree: by the project's setup command, or else by updating a lane's packages.
func (r *Run) prepareSite(ctx context.Context, task Task) (warnings []string, err error) {
	if task.startTree != "" {
		if err := r.site.Become(ctx, task.startTree); err != nil {
			return nil, err
		}
	}
	switch {
	case task.Served && task.Lane.Work == nil:
		return nil, nil // Drive does it
	case r.options.Settings.Setup == "" && task.Lane.Base != "":
		return r.site.UpdatePackages(ctx)
	}
	return nil, r.site.SetUp(ctx)
}

func (r *Run) recordStart(task Task, setup event.Setup) error {
	definition, err := json.Marshal(task.Blueprint)
	if err != nil {
		return err
	}
	inputs := map[string]string{}
	for name, text := range task.Inputs {
		inputs[name] = r.mask(text)
	}
	return r.record(&event.RunStarted{
		Task:       r.mask(task.Text),
		Images:     task.Images,
		Inputs:     inputs,
		Dir:        r.site.Files.Dir,
		Root:       r.site.Files.Root,
		Objects:    r.site.Files.Store(),
		Worktree:   r.site.Worktree,
		Portable:   r.site.Portable(),
		Lane:       task.Lane.Rules,
		Issue:      task.Issue,
		Merge:      task.Merge,
		AttemptOf:  task.attemptOf,
		Blueprint:  task.Blueprint.Name,
		Definition: definition,
		Setup:      setup,
		Platform:   goruntime.GOOS,
		Version:    r.runtime.Version,
	})
}

// adoptChange makes a change that is there already the run's own: a lane's earlier work, or for a critic the user's.
func (r *Run) adoptChange(ctx context.Context, task Task) error {
	switch {
	case task.Lane.Work != nil:
		return r.adoptWork(ctx, *task.Lane.Work)
	case !task.Blueprint.OnlyJudges():
		return nil
	}
	if err := r.recordDefaultBase(ctx); err != nil {
		return err
	}
	if err := r.checkpoints.recordNow(ctx); err != nil {
		return err
	}
	if task.Lane == (Lane{}) && len(r.receipt().Files) == 0 {
		return fmt.Errorf("blueprint %s only judges, and the working tree has no change from the default branch to judge", task.Blueprint.Name)
	}
	return nil
}

// adoptWork applies a patch between two checkpoints. Its conflicts are left for the author.
func (r *Run) adoptWork(ctx context.Context, work event.Patch) error {
	if err := r.checkpoints.recordNow(ctx); err != nil {
		return err
	}
	err := worktree.Apply(ctx, *r.site.Worktree, work)
	if _, conflicts := errors.AsType[*worktree.ConflictError](err); err != nil && !conflicts {
		return err
	}
	return r.checkpoints.recordNow(ctx)
}

// recordDefaultBase makes the default branch's tree the run's first checkpoint.
func (r *Run) recordDefaultBase(ctx context.Context) error {
	files := r.site.Files
	if !files.IsRepo {
		return fmt.Errorf("%s is not in a git repository, so there is no old code to compare with", files.Dir)
	}
	commit, _, err := files.DefaultBase(ctx)
	if err != nil {
		return err
	}
	tree, err := r.site.Import(ctx, commit)
	if err != nil {
		return err
	}
	return r.record(&event.Checkpoint{Tree: tree, Covers: r.journal.Seq()})
}

// rehearse runs the engine up to its first request. An error before that is a refusal to start.
func (r *Run) rehearse(ctx context.Context) (err error) {
	for err == nil && ctx.Err() == nil {
		switch effect := r.state.Next().(type) {
		case engine.Record:
			if usd, _ := r.state.Exposure(effect); usd > 0 && r.options.Purse != nil {
				return nil // Drive reserves it first
			}
			err = r.record(effect...)
		case engine.Describe:
			err = r.describe(ctx, r.ownJob(), effect)
		case engine.Seed:
			err = r.seed(ctx, r.ownJob(), effect)
		case engine.End:
			if effect.Cause == event.CauseError {
				return errors.New(effect.Reason)
			}
			return nil
		default:
			return nil
		}
	}
	return err
}

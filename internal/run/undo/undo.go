// Package undo puts back the files that a run changed, and keeps what others changed.
package undo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/git/backup"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/run/ownership"
	"github.com/tenon/tenon/internal/site"
)

// Options says how far an undo goes.
type Options struct {
	// To is the step whose files to go back to; 0 is the start. Nil means the start too, except straight after an
	// undo, which is then reversed.
	To      *int
	OnClash workspace.OnClash
}

// Report says what an undo did. Its paths are from the run's folder.
type Report struct {
	Run string `json:"run"`
	// To is the step that the files went back to, and Step the undo's own, or 0 if it recorded no change.
	To   int `json:"to"`
	Step int `json:"step,omitempty"`
	// Reversed is set if it took back an earlier undo, and Finished if it completed one that had been cut off.
	Reversed bool `json:"reversed,omitempty"`
	Finished bool `json:"finished,omitempty"`
	// CutOff is set if the run ended in the middle of a change, so that what changed until then was taken for its own.
	CutOff bool   `json:"cut_off,omitempty"`
	Files  []File `json:"files"`
	// Overwritten are files in which the run overwrote lines that someone else may have written, and which do not come back.
	Overwritten []string `json:"overwritten,omitempty"`
	// Kept is the folder that holds those versions, and what the undo replaced in the files that are Unsure. It may be empty.
	Kept string `json:"kept,omitempty"`
	// NotRestored stays as it is, although the run changed it or may have.
	NotRestored []workspace.Remark `json:"not_restored"`
	// Clashes are why it changed nothing.
	Clashes []workspace.Remark `json:"clashes"`
	// Worktree is set if the files are those of the run's own checkout.
	Worktree *event.Worktree `json:"worktree,omitempty"`
}

// File is a file, or an empty folder ("dir/"), that an undo changed.
type File struct {
	Path string `json:"path"`
	// Action is "restored", "removed", or "merged" where later changes to the file were kept.
	Action string `json:"action"`
	// Unsure is set if the file changed while a process of the run lived, so that someone else's edit may be undone with it.
	Unsure bool `json:"unsure,omitempty"`
}

// Errors of Run. After any other, no file has been changed.
var (
	// ErrClash comes with a report that names the files.
	ErrClash = errors.New("later changes clash with the undo")
	// ErrUnfinished means that some files may have been put back.
	ErrUnfinished = errors.New("the undo is not finished")
)

// Run puts back the files that a run changed, and keeps what others changed. The run must have no process.
//
// The plan is saved in the run's folder before a file is touched, and dropped once the journal has the result, so a
// call that finds one finishes it.
func Run(ctx context.Context, s *store.Store, id string, options Options) (*Report, error) {
	if whole, isAttempt := event.WholeOf(id); isAttempt {
		return nil, fmt.Errorf("%s is an attempt of run %s, and changed no file of yours; name %[2]s instead", id, whole)
	}
	log, err := claimFileLog(s, id)
	if errors.Is(err, store.ErrOwned) {
		return nil, fmt.Errorf("run %[1]s is still going, and nothing was changed. First: tenon stop %[1]s", id)
	}
	if err != nil {
		return nil, err
	}
	defer log.journal.Close()
	u := &undoer{log: log, runDir: s.RunDir(id), intentPath: filepath.Join(s.RunDir(id), "undo.json")}
	if len(u.log.marks) == 0 {
		return u.report(&undoIntent{}), u.log.checkStep(options.To)
	}
	started := u.log.started
	if started.Portable {
		return nil, fmt.Errorf("run %s worked on a cluster, and changed no file of yours, so it has nothing to undo", id)
	}
	if b := new(blueprint.Blueprint); json.Unmarshal(started.Definition, b) == nil && b.OnlyJudges() {
		return nil, fmt.Errorf("run %s only judged a change that was there already, so it has nothing to undo", id)
	}
	if u.files, err = workspace.Reopen(ctx, started.Root, started.Dir, started.Objects, s.Dir); err != nil {
		return nil, fmt.Errorf("%w; the undo needs the folder %s, and nothing was changed", err, started.Root)
	}
	defer u.files.Close()
	unlock, err := ownership.LockFolder(ctx, started.Root)
	if err != nil {
		return nil, fmt.Errorf("%w. Nothing was changed", err)
	}
	defer unlock()
	findings := backup.Recover(started.Root, site.ProtectedDir(s, id))
	report, err := u.undo(ctx, options)
	if err == nil {
		u.reportProtected(findings, report)
	}
	if err == nil && report.To == 0 && !report.Reversed {
		u.restoreGitDirs(ctx, site.SavedGitDirs(s, id), report)
	}
	return report, err
}

func (u *undoer) restoreGitDirs(ctx context.Context, copies string, report *Report) {
	restored, left := u.files.RestoreGitDirs(ctx, copies)
	for _, path := range restored {
		report.Files = append(report.Files, File{Path: u.fromDir(path + "/"), Action: "restored"})
	}
	report.NotRestored = append(report.NotRestored, u.remarks(left)...)
}

type undoer struct {
	log        *fileLog
	files      *workspace.Workspace
	runDir     string
	intentPath string
}

func (u *undoer) undo(ctx context.Context, options Options) (*Report, error) {
	if err := u.log.checkStep(options.To); err != nil {
		return nil, err
	}
	if intent := u.unfinished(); intent != nil {
		report, err := u.carryOut(ctx, intent)
		if err != nil {
			return nil, err
		}
		report.Finished = true
		if options.To == nil || *options.To == intent.To {
			return report, nil
		}
	}
	cutOff, err := u.catchUp(ctx)
	if err != nil {
		return nil, err
	}
	intent := &undoIntent{Seq: u.log.journal.Seq(), CutOff: cutOff}
	plan, err := u.plan(ctx, intent, options)
	if err != nil {
		return nil, err
	}
	intent.Plan = *plan
	if len(plan.Clashes) > 0 {
		intent.Plan.Files = nil
		intent.Plan.Modes = nil
		return u.report(intent), ErrClash
	}
	if err := u.keepUnsure(ctx, intent); err != nil {
		return nil, fmt.Errorf("keep a copy of what the undo replaces: %w; nothing was changed", err)
	}
	if len(plan.Files)+len(plan.Modes) == 0 {
		return u.report(intent), nil
	}
	if err := u.saveIntent(intent); err != nil {
		return nil, err
	}
	return u.carryOut(ctx, intent)
}

// plan sets the intent's step. A way to settle clashes goes with reversing an undo only if that has a clash:
// otherwise it is meant for the files that the undo left.
func (u *undoer) plan(ctx context.Context, intent *undoIntent, options Options) (*workspace.Reversal, error) {
	var spans []workspace.Span
	intent.To, intent.Reversed, spans = u.log.toRevert(options.To)
	if intent.Reversed && options.OnClash != workspace.Refuse {
		plan, err := u.files.PlanReversal(ctx, spans, u.log.now(), workspace.Refuse)
		if err != nil {
			return nil, err
		}
		if len(plan.Clashes) == 0 {
			intent.To, intent.Reversed, spans = u.log.toRevert(new(0))
		}
	}
	return u.files.PlanReversal(ctx, spans, u.log.now(), options.OnClash)
}

// catchUp records what has changed since the last event, and reports whether the run was cut off while it could write.
func (u *undoer) catchUp(ctx context.Context) (cutOff bool, err error) {
	for _, m := range []workspace.Moment{u.log.marks[0].Moment, u.log.now()} {
		err := u.files.Keep(ctx, m.Tree)
		if err == nil && m.Ignored != "" {
			err = u.files.KeepIgnored(ctx, m.Ignored)
		}
		if err != nil {
			return false, err
		}
	}
	found := ownership.Found{Covers: u.log.journal.Seq()}
	if found.Moment, err = u.files.Record(ctx); err != nil {
		return false, err
	}
	found.Head = u.log.files.HeadOf(ctx, u.files)
	found.Writer, found.Until = u.log.writerSince()
	return found.Writer != ownership.Nothing, u.log.recordFound(ctx, u.files, found)
}

func (u *undoer) carryOut(ctx context.Context, intent *undoIntent) (*Report, error) {
	if err := u.reverseAndRecord(ctx, intent); err != nil {
		return nil, fmt.Errorf("%w: %w. To finish it: tenon undo %s", ErrUnfinished, err, u.log.journal.ID())
	}
	report := u.report(intent)
	report.Step = u.log.journal.Steps()
	return report, nil
}

func (u *undoer) reverseAndRecord(ctx context.Context, intent *undoIntent) error {
	if intent.Seq == u.log.journal.Seq() {
		plan := &intent.Plan
		left, err := u.files.Reverse(ctx, plan)
		if err != nil {
			return err
		}
		plan.Left = append(plan.Left, left...)
		changes, err := u.files.Changes(ctx, u.log.now().Tree, plan.Result.Tree)
		if err != nil {
			return err
		}
		if err := u.log.recordUndo(plan.Result, changes); err != nil {
			return err
		}
	}
	return u.dropIntent()
}

func (u *undoer) report(intent *undoIntent) *Report {
	plan := intent.Plan
	report := &Report{
		Run: u.log.journal.ID(), To: intent.To, Reversed: intent.Reversed, CutOff: intent.CutOff, Kept: intent.Kept, Worktree: u.log.journal.Receipt().Worktree,
		Files: []File{}, NotRestored: u.remarks(plan.Left), Clashes: u.remarks(plan.Clashes),
	}
	for _, path := range intent.Overwritten {
		report.Overwritten = append(report.Overwritten, u.fromDir(path))
	}
	unlisted := foldersAbove(plan.Files)
	for _, r := range plan.Left {
		unlisted[r.Path] = true
	}
	for _, f := range plan.Files {
		if !unlisted[f.Path] {
			report.Files = append(report.Files, File{u.fromDir(f.Path), actionOf(f), intent.Unsure[f.Path]})
		}
		unlisted[f.Path] = true
	}
	for _, path := range plan.Chmodded() {
		if !unlisted[path] {
			report.Files = append(report.Files, File{Path: u.fromDir(path), Action: "restored"})
		}
	}
	return report
}

// foldersAbove holds the folders ("dir/") that only become empty, or stop being so, through what happens in them.
func foldersAbove(files []workspace.Reverted) map[string]bool {
	folders := map[string]bool{}
	for _, f := range files {
		for i := range len(f.Path) - 1 {
			if f.Path[i] == '/' {
				folders[f.Path[:i+1]] = true
			}
		}
	}
	return folders
}

func actionOf(f workspace.Reverted) string {
	switch {
	case f.To == "":
		return "removed"
	case f.Merged:
		return "merged"
	}
	return "restored"
}

func (u *undoer) remarks(fromRoot []workspace.Remark) []workspace.Remark {
	remarks := make([]workspace.Remark, len(fromRoot))
	for i, r := range fromRoot {
		remarks[i] = workspace.Remark{Path: u.fromDir(r.Path), Why: r.Why}
	}
	return remarks
}

func (u *undoer) fromDir(path string) string {
	relative, err := filepath.Rel(u.log.started.Dir, filepath.Join(u.log.started.Root, path))
	if err != nil {
		return path
	}
	if strings.HasSuffix(path, "/") {
		relative += "/"
	}
	return filepath.ToSlash(relative)
}

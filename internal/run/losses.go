package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/engine/window"
	"github.com/tenon/tenon/internal/files/inuse"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/site"
)

// namedLosses is how many ignored files a receipt names with each flag.
const namedLosses = 5

// recordLosses records the ignored files, and flags what the run did that no diff shows: to those, and to git directories.
func (r *Run) recordLosses(ctx context.Context) error {
	unrecorded := r.checkpoints.updateAtRest(ctx)
	files := r.site.Files
	if r.files.Ignored == "" || !files.Present() {
		return unrecorded
	}
	var flags []event.Body
	for _, path := range files.LostGitDirs(ctx, site.SavedGitDirs(r.runtime.Store, r.ID())) {
		flags = append(flags, &event.Flagged{Flag: event.FlagHistoryRemoved, Subject: path})
	}
	removed, changed, err := r.touchedIgnored(ctx)
	if err != nil {
		return errors.Join(unrecorded, err)
	}
	flags = slices.Concat(flags,
		flagsFor(event.FlagIgnoredChanged, changed), flagsFor(event.FlagOutputRemoved, r.removedOutput()), flagsFor(event.FlagIgnoredRemoved, removed))
	return errors.Join(unrecorded, r.record(flags...))
}

// flagsFor names the first of the paths, and counts the rest.
func flagsFor(flag event.Flag, paths []string) (flags []event.Body) {
	slices.Sort(paths)
	paths = slices.Compact(paths)
	for _, path := range paths[:min(len(paths), namedLosses)] {
		flags = append(flags, &event.Flagged{Flag: flag, Subject: path})
	}
	if more := len(paths) - namedLosses; more > 0 {
		flags = append(flags, &event.Flagged{Flag: flag, Subject: fmt.Sprintf("%d more", more)})
	}
	return flags
}

// touchedIgnored returns the ignored files that the run has deleted or changed since it was last taken up, and had not
// made. The changes are those to the user's own files, so they leave out build output and a worktree's copies.
func (r *Run) touchedIgnored(ctx context.Context) (removed, changed []string, err error) {
	checkout := os.DirFS(r.site.Files.Root)
	err = r.eachIgnoredEdit(ctx, r.ignoredSpans, func(path string, isDeleted bool) {
		switch {
		case isDeleted && r.isMissing(path):
			removed = append(removed, path)
		case !isDeleted && r.files.Shared && !r.isMissing(path) && !ecosystem.LiesInRemade(checkout, path):
			changed = append(changed, path)
		}
	})
	return removed, changed, err
}

// noteIgnoredEdits names the ignored files that an attempt changed in its worktree. No diff holds those edits, so they are not brought in.
func (r *Run) noteIgnoredEdits(ctx context.Context, attempt *history) error {
	checkout := os.DirFS(r.site.Files.Root)
	var paths []string
	// On a cluster, another machine may have the trees. The change is adopted all the same.
	_ = r.eachIgnoredEdit(ctx, slices.Concat(attempt.earlierIgnoredSpans, attempt.ignoredSpans), func(path string, _ bool) {
		if !ecosystem.LiesInRemade(checkout, path) && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	})
	if paths == nil {
		return nil
	}
	return r.notice("%s also changed what git ignores, and that was not brought in: %s.", attempt.receipt().Run, window.List(paths))
}

// eachIgnoredEdit visits each change to an ignored file that was there before the spans, apart from caches and databases' journals.
func (r *Run) eachIgnoredEdit(ctx context.Context, spans []workspace.Span, visit func(path string, isDeleted bool)) error {
	made := map[string]bool{}
	for _, span := range spans {
		changes, err := r.site.Files.RootChanges(ctx, span.Before.Ignored, span.After.Ignored)
		if err != nil {
			return err
		}
		for _, c := range changes {
			_, isJournal := inuse.DatabaseOf(c.Path)
			switch {
			case c.Before == "":
				made[c.Path] = true
			case made[c.Path], isJournal, workspace.IsInCache(c.Path):
			default:
				visit(c.Path, c.After == "")
			}
		}
	}
	return nil
}

// removedOutput returns the dependency and build folders of the user's that the run has deleted, and that have no copy.
func (r *Run) removedOutput() (removed []string) {
	for _, span := range r.ignoredSpans {
		for _, path := range span.Before.Unsaved {
			wasThere := slices.Contains(r.ignoredSpans[0].Before.Unsaved, path)
			isOutput := ecosystem.LiesInRemade(os.DirFS(r.site.Files.Root), path)
			if r.files.Shared && wasThere && isOutput && !slices.Contains(span.After.Unsaved, path) && r.isMissing(path) {
				removed = append(removed, path)
			}
		}
	}
	return removed
}

func (r *Run) isMissing(path string) bool {
	_, err := os.Lstat(filepath.Join(r.site.Files.Root, path))
	return err != nil
}

package undo

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/git/workspace"
)

// Limits on the overwritten versions that one undo keeps.
const (
	maxOverwritten      = 1000
	maxOverwrittenBytes = 64 << 20
)

// fileVersions are what one file has held since the run began, each as "MODE:OBJECT-ID".
type fileVersions struct {
	first, last string
	tracked     bool
	// touchedByOthers is set from the first change on that someone else made, or may have.
	touchedByOthers bool
	// unsure is set if the undo takes back a change of the run's in which others may have had a part.
	unsure      bool
	overwritten []overwriting
}

// overwriting is a change to a file by which the run may have overwritten someone else's lines.
type overwriting struct {
	event.Change
	// countsAsOthers is set if someone else changed the file last. The undo then leaves the run's part of the change too.
	countsAsOthers bool
}

func (v *fileVersions) mayLoseLinesBy(mark fileMark) bool {
	return mark.by == byRun && v.touchedByOthers || mark.by == byOthers && mark.unsure
}

// overwrittenVersions returns the versions that the run overwrote or removed, and that had lines which someone else
// may have written and which the undo does not bring back. Each is named like a numbered backup: notes.txt.~1~.
func (u *undoer) overwrittenVersions(ctx context.Context, plan workspace.Reversal, all map[string]*fileVersions, order []string) (files []workspace.File, paths []string, err error) {
	restored := map[string]string{}
	for _, f := range plan.Files {
		restored[f.Path] = f.To
	}
	room := maxOverwrittenBytes
	for _, name := range order {
		versions := all[name]
		for i, change := range slices.Backward(versions.overwritten) {
			others := []string{change.After, versions.last, restored[name]}
			if !change.countsAsOthers {
				others = append(others, versions.first)
			}
			size, err := u.sizeIfUnique(change.Before, others)
			if err != nil {
				return nil, nil, err
			}
			if size == 0 || size > room || len(files) == maxOverwritten || change.countsAsOthers && u.files.GitHas(ctx, change.Before) {
				continue
			}
			room -= size
			mode, id, _ := strings.Cut(change.Before, ":")
			files = append(files, workspace.File{Path: fmt.Sprintf("%s.~%d~", name, i+1), Mode: mode, ID: id})
			paths = append(paths, name)
		}
	}
	return files, slices.Compact(paths), nil
}

// versionsSince follows the files through the run, and lists in order those that it overwrote from a step on.
func (u *undoer) versionsSince(ctx context.Context, step int) (all map[string]*fileVersions, overwritten []string, err error) {
	all = map[string]*fileVersions{}
	marks := u.log.marks
	for i := 1; i < len(marks); i++ {
		mark := marks[i]
		changes, err := u.changesIn(ctx, workspace.Span{Before: marks[i-1].Moment, After: mark.Moment})
		if err != nil {
			return nil, nil, err
		}
		for name, change := range changes {
			versions := cmp.Or(all[name], &fileVersions{first: change.Before, tracked: change.Tracked})
			all[name] = versions
			if mark.step >= step && change.Before != "" && versions.mayLoseLinesBy(mark) {
				versions.overwritten = append(versions.overwritten, overwriting{change, mark.by == byOthers})
				overwritten = append(overwritten, name)
			}
			versions.last = change.After
			versions.unsure = versions.unsure || mark.by == byRun && mark.unsure && mark.step >= step
			versions.touchedByOthers = versions.touchedByOthers || mark.unsure || mark.by == byOthers
		}
	}
	slices.Sort(overwritten)
	isOutput := func(name string) bool {
		return !all[name].tracked && (workspace.IsInCache(name) || ecosystem.LiesInRemade(os.DirFS(u.files.Root), name))
	}
	return all, slices.DeleteFunc(slices.Compact(overwritten), isOutput), nil
}

// changesIn returns a span's changes to tracked, untracked and ignored files, by path.
func (u *undoer) changesIn(ctx context.Context, span workspace.Span) (map[string]event.Change, error) {
	all := map[string]event.Change{}
	for _, trees := range [][2]string{{span.Before.Tree, span.After.Tree}, {span.Before.Ignored, span.After.Ignored}} {
		if trees[0] == "" {
			continue // the ignored files were not recorded
		}
		changes, err := u.files.RootChanges(ctx, trees[0], trees[1])
		if err != nil {
			return nil, err
		}
		for _, c := range changes {
			// A file that has become ignored, or stopped being so, is gone from one tree and new in the other.
			c.Before = cmp.Or(c.Before, all[c.Path].Before)
			c.After = cmp.Or(c.After, all[c.Path].After)
			all[c.Path] = c
		}
	}
	return all, nil
}

// sizeIfUnique returns the size of a version if it has a line that none of the others has, and otherwise 0.
func (u *undoer) sizeIfUnique(version string, others []string) (int, error) {
	content, err := u.files.Content(version)
	if err != nil || workspace.IsStandIn(content) {
		return 0, err
	}
	unique := map[string]bool{}
	for line := range strings.Lines(string(content)) {
		unique[line] = true
	}
	for _, other := range others {
		text, err := u.files.Content(other)
		if err != nil {
			return 0, err
		}
		for line := range strings.Lines(string(text)) {
			delete(unique, line)
		}
		if len(unique) == 0 {
			return 0, nil
		}
	}
	return len(content), nil
}

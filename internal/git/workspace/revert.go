package workspace

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/inuse"
)

// OnClash says what becomes of a file whose later changes cannot be told apart from those being taken back.
type OnClash int

// The ways to settle a clash.
const (
	// Refuse lists the file in Reversal.Clashes.
	Refuse OnClash = iota
	// KeepLater leaves the file as it is.
	KeepLater
	// Overwrite drops the later changes. It never removes something else that is in the file's way.
	Overwrite
)

// Reversal is a plan to take changes back. It can be stored as JSON, and carried out by another process.
type Reversal struct {
	Files []Reverted `json:"files"`
	// Left is what stays as it is although it was, or may have been, changed.
	Left []Remark `json:"left"`
	// Clashes forbid the plan.
	Clashes []Remark `json:"clashes"`
	// Modes are the permissions to put back, by path. KnowsModes is set if they were recorded from the first span on.
	Modes      modes `json:"modes,omitempty"`
	KnowsModes bool  `json:"knows_modes,omitempty"`
	// Result is how the files are afterwards.
	Result Moment `json:"result"`
}

// Chmodded returns, in order, the files and folders ("dir/") whose permissions the plan puts back.
func (r *Reversal) Chmodded() []string { return slices.Sorted(maps.Keys(r.Modes)) }

// Reverted is one file, or empty folder ("dir/"), that a Reversal changes.
type Reverted struct {
	// Path is from Root.
	Path string `json:"path"`
	// From and To are "MODE:OBJECT-ID", or empty where nothing is.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Merged is set if later changes to the file are kept.
	Merged bool `json:"merged,omitempty"`
}

// Remark says something about a path from Root.
type Remark struct {
	Path string `json:"path"`
	Why  string `json:"why"`
}

// PlanReversal works out how to take back the spans, which are given oldest first, and keep every other change up to
// now. It changes no file.
func (w *Workspace) PlanReversal(ctx context.Context, spans []Span, now Moment, onClash OnClash) (plan *Reversal, err error) {
	s := w.recorder.store
	r := &reverter{root: w.Root, store: s, onClash: onClash, files: map[string]*pathState{}, unsaved: map[string]bool{}}
	if r.now, err = s.finder().view(now); err != nil {
		return nil, err
	}
	r.modes = maps.Clone(r.now.modes)
	for _, span := range slices.Backward(spans) {
		if err := r.revert(ctx, span); err != nil {
			return nil, fmt.Errorf("plan the undo: %w", err)
		}
	}
	if plan, err = r.finish(ctx); err != nil {
		return nil, fmt.Errorf("plan the undo: %w", err)
	}
	plan.KnowsModes = len(spans) > 0 && spans[0].Before.Modes != ""
	return plan, nil
}

type reverter struct {
	root    string
	store   *store
	onClash OnClash
	now     view
	files   map[string]*pathState
	// modes are the permissions that are wanted so far.
	modes modes
	// unsaved holds what any of the moments could not save, and whether that was before a span's changes.
	unsaved map[string]bool
}

// pathState is what becomes of one path as the spans are taken back, newest first.
type pathState struct {
	now, want version
	merged    bool
	// clash or left, if set, is why it stays as it is now.
	clash, left string
}

func (f *pathState) stays() bool { return f.clash != "" || f.left != "" }

// changes reports whether the path is to be written or removed.
func (f *pathState) changes() bool { return f != nil && !f.stays() && f.want.node != f.now.node }

func (r *reverter) revert(ctx context.Context, span Span) error {
	before, after, err := r.now.finder.views(span)
	if err != nil {
		return err
	}
	for path := range before.modes.differing(after.modes) {
		if span.Before.Modes != "" && r.modes[path] == after.modes[path] {
			r.modes[path] = before.modes[path]
		}
	}
	for _, path := range slices.Concat(after.unsaved, before.unsaved) {
		r.unsaved[path] = r.unsaved[path] || enclosing(before.unsaved, path) != ""
	}
	paths, err := before.differing(ctx, after)
	if err != nil {
		return err
	}
	for _, path := range paths {
		if err := r.revertPath(ctx, path, before, after); err != nil {
			return err
		}
	}
	return nil
}

// revertPath takes one span's change to a path out of the version that is wanted so far.
func (r *reverter) revertPath(ctx context.Context, path string, from, to view) error {
	f, err := r.file(path)
	if err != nil || f.stays() {
		return err
	}
	before, err := from.at(path)
	if err != nil {
		return err
	}
	after, err := to.at(path)
	if err != nil {
		return err
	}
	switch want := f.want; {
	case before.place == unrecorded:
		// It may have been there all along, and have come into view through a change of the ignore rules.
		if want.mode != 0 && want.place == inSnapshot {
			f.want.place = unrecorded
		}
	case want.mode == 0 && want.place == unrecorded:
		f.left = whyUnsaved
	case want.node == before.node, want.node == after.node:
		f.want = before
	case after.place == unrecorded:
		f.left = whyUnsaved
	case before.node == after.node, isFolderPath(path):
		// The span has no content to take out here.
	default:
		return r.merge(ctx, path, f, before, after)
	}
	return nil
}

func (r *reverter) file(path string) (*pathState, error) {
	if f := r.files[path]; f != nil {
		return f, nil
	}
	now, err := r.now.at(path)
	if now.place == unrecorded && !r.exists(path) {
		now = version{}
	}
	r.files[path] = &pathState{now: now, want: now}
	return r.files[path], err
}

func (r *reverter) exists(path string) bool {
	_, err := os.Lstat(onDisk(r.root, path))
	return err == nil && obstacleAbove(r.root, strings.TrimSuffix(path, "/")) == ""
}

// merge takes one span's change out of a file that has changed again since.
func (r *reverter) merge(ctx context.Context, path string, f *pathState, before, after version) error {
	why := ""
	switch {
	case before.mode == 0:
		why = "the run made it, and it has been changed since"
	case after.mode == 0:
		why = "the run removed it, and it has been made anew since"
	case f.want.mode == 0:
		why = "the run changed it, and it has been removed since"
	default:
		merged, ok, err := r.store.mergeFiles(ctx, after.node, f.want.node, before.node)
		if ok || err != nil {
			f.want.node = merged
			f.merged = true
			return err
		}
		why = "it has been changed since, where the run changed it too"
	}
	_, isJournal := inuse.DatabaseOf(path)
	switch {
	case isJournal:
		// An old journal would damage a database that has moved on.
		f.left = "its database has been used since"
	case r.onClash == Overwrite:
		f.want = before
		f.merged = false
	case after.place == inIgnored && (before.mode == 0 || IsInCache(path)):
		// Tools rewrite their own output all the time, and that is no reason to refuse.
		f.left = why
	default:
		f.clash = why
	}
	return nil
}

// IsInCache reports whether a file lies in a folder that its name shows to be a cache.
func IsInCache(path string) bool {
	dirs := strings.Split(strings.ToLower(path), "/")
	return slices.ContainsFunc(dirs[:len(dirs)-1], func(dir string) bool { return strings.HasSuffix(strings.Trim(dir, "_"), "cache") })
}

const whyUnsaved = "it is ignored and too large to save, so it stays as it is"

// finish turns the wanted versions into a plan, and stores the moment that will result from it.
func (r *reverter) finish(ctx context.Context) (*Reversal, error) {
	paths := slices.Sorted(maps.Keys(r.files))
	for _, path := range paths {
		if err := r.checkStandIns(r.files[path]); err != nil {
			return nil, err
		}
	}
	for _, path := range paths {
		r.checkObstacles(path, r.files[path])
	}
	r.leaveWhatIsInUse(paths)
	plan := &Reversal{Left: r.unsavedRemarks(), Modes: r.modesToPutBack()}
	versions := map[string]version{}
	unsaved := slices.Sorted(maps.Keys(r.unsaved))
	for _, path := range paths {
		switch f := r.files[path]; {
		case f.clash != "" && r.onClash != KeepLater:
			plan.Clashes = append(plan.Clashes, Remark{path, f.clash})
		case f.left == whyUnsaved && enclosing(unsaved, path) != "":
			// The remark on its folder covers it.
		case f.stays():
			plan.Left = append(plan.Left, Remark{path, f.clash + f.left})
		case f.changes():
			plan.Files = append(plan.Files, Reverted{path, r.store.side(f.now.node), r.store.side(f.want.node), f.merged})
			versions[path] = f.want
		case f.want != f.now:
			versions[path] = f.want
		}
	}
	plan.Left = append(plan.Left, r.repositoryRemarks(plan.Files)...)
	slices.SortFunc(plan.Left, func(a, b Remark) int { return strings.Compare(a.Path, b.Path) })
	err := r.store.write(func(b *batch) (err error) {
		plan.Result, err = r.now.with(ctx, b, versions, r.unsavedAfter(unsaved, versions), r.modes)
		return err
	})
	return plan, err
}

// modesToPutBack returns the wanted permissions that differ from the present ones. It first stops wanting any for a
// path that stays as it is, or of which nothing is known.
func (r *reverter) modesToPutBack() modes {
	changes := modes{}
	unsaved := slices.Sorted(maps.Keys(r.unsaved))
	for path := range r.now.modes.differing(r.modes) {
		f := r.files[path]
		isUnknown := enclosing(unsaved, path) != "" && !f.changes()
		switch {
		case isUnknown, f != nil && f.stays():
			r.modes[path] = r.now.modes[path]
		case f.changes() && f.want.mode == 0:
			// It is removed.
		default:
			changes[path] = r.modes[path]
		}
	}
	return changes
}

// checkStandIns keeps a stand-in from being written, and a file of which there is no copy from being lost.
func (r *reverter) checkStandIns(f *pathState) error {
	if !f.changes() {
		return nil
	}
	oldNotRecorded, err := r.store.isStandIn(f.want.node)
	if err != nil {
		return err
	}
	newNotRecorded, err := r.store.isStandIn(f.now.node)
	switch {
	case oldNotRecorded:
		f.left = "it was too large or unreadable, so its content was not recorded"
	case newNotRecorded && f.want.mode == 0:
		f.left = "it is too large or unreadable to keep a copy of, so it is not removed"
	case newNotRecorded && r.onClash != Overwrite:
		f.clash = "it is now too large or unreadable to keep a copy of"
	}
	return err
}

func (r *reverter) unsavedRemarks() (remarks []Remark) {
	for path, wasThere := range r.unsaved {
		if r.exists(path) {
			remarks = append(remarks, Remark{path, whyUnsaved})
		} else if wasThere {
			remarks = append(remarks, Remark{path, "it is gone, and was ignored and too large to save"})
		}
	}
	return remarks
}

// unsavedAfter adds to what is unsaved now the folders that go out of view again.
func (r *reverter) unsavedAfter(earlier []string, versions map[string]version) []string {
	unsaved := slices.Clone(r.now.unsaved)
	for path, v := range versions {
		if dir := enclosing(earlier, path); v.place == unrecorded && dir != "" {
			unsaved = append(unsaved, dir)
		}
	}
	slices.Sort(unsaved)
	return slices.Compact(unsaved)
}

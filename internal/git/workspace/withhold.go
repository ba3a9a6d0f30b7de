package workspace

import (
	"context"
	"path"
	"slices"
	"strings"
)

// Withhold keeps files and folders, by their paths from Root, out of later snapshots and imports, whatever git tracks
// or ignores. They count as ignored from then on, so no diff holds them and an undo still restores them.
// A file that an earlier snapshot held stays covered, or it would look deleted.
func (w *Workspace) Withhold(names ...string) {
	s := w.scanner
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range names {
		if s.withheld[name] {
			continue
		}
		if s.withheld == nil {
			s.withheld = map[string]bool{}
		}
		s.withheld[name] = true
		s.root.nearest(name).markStale()
	}
}

// withholds reports whether a path from the root is withheld, or lies in a folder that is.
func (s *scanner) withholds(name string) bool {
	if len(s.withheld) == 0 {
		return false
	}
	for name = strings.TrimSuffix(name, "/"); name != "."; name = path.Dir(name) {
		if s.withheld[name] {
			return true
		}
	}
	return false
}

// WithoutWithheld returns a tree that lacks the withheld files.
func (w *Workspace) WithoutWithheld(ctx context.Context, tree string) (string, error) {
	s := w.scanner
	s.mu.Lock()
	withholdsAny := len(s.withheld) > 0
	s.mu.Unlock()
	if !withholdsAny {
		return tree, nil
	}
	files, err := w.TreeFiles(ctx, tree)
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	files = slices.DeleteFunc(files, func(f File) bool { return !s.withholds(f.Path) })
	s.mu.Unlock()
	var removals []Edit
	for _, f := range files {
		removals = append(removals, Edit{Path: f.Path})
	}
	return w.Compose(ctx, tree, removals)
}

// NotIgnored returns those of the withheld files, by their paths from Root, that exist and that "git add" would take.
func (w *Workspace) NotIgnored(ctx context.Context, names []string) (exposed []string, err error) {
	s := w.scanner
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refresh(ctx, ""); err != nil {
		return nil, err
	}
	for _, name := range names {
		dir, base := path.Split(name)
		f := s.root.nearest(name)
		if f.path == dir && slices.Contains(f.ignored, base) && !f.scope.ignored && !f.scope.rules.ignores(dir, base) {
			exposed = append(exposed, name)
		}
	}
	return exposed, nil
}

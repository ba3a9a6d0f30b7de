package workspace

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// Files returns the files and symlinks under Dir that git tracks or does not ignore, sorted, relative to Dir and with
// forward slashes. The caller may change the slice.
func (w *Workspace) Files(ctx context.Context) ([]string, error) {
	s := w.scanner
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refresh(ctx, w.prefix); err != nil {
		return nil, err
	}
	if s.files == nil {
		s.files = s.filesUnder(w.prefix, func(string) bool { return true })
	}
	return slices.Clone(s.files), nil
}

// Named returns those of Files whose base name is baseName in any case, shallowest first.
func (w *Workspace) Named(ctx context.Context, baseName string) ([]string, error) {
	s := w.scanner
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refresh(ctx, w.prefix); err != nil {
		return nil, err
	}
	paths := s.filesUnder(w.prefix, func(name string) bool { return strings.EqualFold(name, baseName) })
	slices.SortStableFunc(paths, func(a, b string) int {
		return cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/"))
	})
	return paths, nil
}

// filesUnder returns the sorted paths of the wanted files below the folder at prefix, relative to that folder.
func (s *scanner) filesUnder(prefix string, wanted func(name string) bool) (paths []string) {
	var collect func(*folder)
	collect = func(f *folder) {
		for _, e := range f.entries {
			if e.sub != nil {
				collect(e.sub)
			} else if !e.hidden && wanted(e.name) {
				paths = append(paths, f.path[len(prefix):]+e.name)
			}
		}
	}
	if top := s.root.nearest(prefix); top.path == prefix {
		collect(top)
	}
	return paths
}

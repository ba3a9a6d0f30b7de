package workspace

import (
	"context"
	"os"
	"path"
	"slices"
)

// uncovered is what snapshots leave out, by paths from the root.
type uncovered struct {
	ignored []string // sorted files and topmost folders
	kept    []string // files that are ignored by now, but still covered
	empty   []string // folders with nothing in them
}

// uncovered returns what snapshots leave out. It takes the scanner's lock, and lists again only the folders in which a
// name came or went.
func (s *scanner) uncovered(ctx context.Context) (u uncovered, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.catchUp(); err != nil {
		return u, err
	}
	s.root.each(func(f *folder) {
		if f.ignoredStale {
			f.markStale()
		}
	})
	if err := s.walk(ctx, ""); err != nil {
		return u, err
	}
	s.root.each(u.add)
	slices.Sort(u.ignored)
	return u, nil
}

func (u *uncovered) add(f *folder) {
	for _, name := range f.ignored {
		u.ignored = append(u.ignored, f.path+name)
	}
	for _, e := range f.entries {
		if e.hidden && e.sub == nil {
			u.kept = append(u.kept, f.path+e.name)
		}
	}
	if f.empty && f.path != "" {
		u.empty = append(u.empty, f.path)
	}
}

// Ignored lists what snapshots leave out because git ignores it: files, and the topmost folders ("dir/"), which it
// does not enter. The paths are from Root, and sorted.
func (w *Workspace) Ignored(ctx context.Context) ([]string, error) {
	u, err := w.scanner.uncovered(ctx)
	return u.ignored, err
}

// IgnoredEnvFiles returns the absolute paths of ignored files such as .env, .env.local, prod.env and .envrc, but not
// of examples and templates. In an ignored folder it looks at the top level only. If Root cannot be listed there are none.
func (w *Workspace) IgnoredEnvFiles(ctx context.Context) (paths []string) {
	u, _ := w.scanner.uncovered(ctx)
	for _, name := range append(u.ignored, u.kept...) {
		if !isFolderPath(name) {
			if IsEnvFile(path.Base(name)) {
				paths = append(paths, onDisk(w.Root, name))
			}
			continue
		}
		inside, _ := os.ReadDir(onDisk(w.Root, name))
		for _, d := range inside {
			if isRecordable(d.Type()) && IsEnvFile(d.Name()) {
				paths = append(paths, onDisk(w.Root, name+d.Name()))
			}
		}
	}
	slices.Sort(paths)
	return paths
}

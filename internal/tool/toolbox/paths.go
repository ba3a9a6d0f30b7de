package toolbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/tool"
)

// maxLinks ends the walk along a loop of symbolic links.
const maxLinks = 40

var errOutside = errors.New("outside the workspace")

// place is a path that the model may use. It implements tool.Path.
type place struct {
	box *Box
	// name is the path as the model knows it: cleaned, with slashes, and relative if it is inside the workspace.
	name string
	// top is the workspace, or a folder outside it that may be read. real is the path from there. Both have their links resolved.
	top  string
	real string
	// shownAt, if set, is the lent folder in which commands see top.
	shownAt string
	// root is the only way to the file, so a link swapped in after the check still cannot lead outside.
	root *os.Root
}

func (p place) Name() string { return p.name }

func (p place) close() { p.root.Close() }

// locate applies the path rules that all file tools share. Close the place unless there is an error.
func (b *Box) locate(path string, forWriting bool) (place, error) {
	at, err := b.resolve(path)
	if err != nil {
		return at, err
	}
	if why, hidden := at.hides(at.real); hidden {
		return at, tool.DeniedError(why)
	}
	if forWriting && (insideGit(at.name) || insideGit(at.real)) {
		return at, fmt.Errorf("%s is inside .git, which only git may change", at.name)
	}
	if forWriting && strings.HasSuffix(path, "/") {
		return at, fmt.Errorf("%s names a folder; give a file's path, and its folders are made for you", path)
	}
	at.root, err = os.OpenRoot(b.realDir)
	if err != nil {
		return at, fmt.Errorf("open the workspace: %w", err)
	}
	return at, nil
}

// resolve follows a path's links and checks that it stays inside the workspace. The place that it returns is not open.
func (b *Box) resolve(path string) (place, error) {
	if strings.ContainsRune(path, 0) {
		return place{}, errors.New("the path holds a NUL byte")
	}
	if strings.HasPrefix(path, "~/") {
		return place{}, b.outside(path, path)
	}
	abs := b.absolute(path)
	name, namedInside := paths.Below(b.opts.Dir, abs)
	at := place{box: b, name: filepath.ToSlash(name), top: b.realDir}
	target, err := followLinks(abs)
	if errors.Is(err, syscall.ENOTDIR) {
		return at, fmt.Errorf("%s: %w, because one of the folders in its path is a file", path, fs.ErrNotExist)
	}
	if err != nil {
		return at, fmt.Errorf("%s: %w", path, cause(err))
	}
	var inside bool
	at.real, inside = paths.Below(b.realDir, target)
	switch {
	case !inside && namedInside:
		return at, fmt.Errorf("%s leads through a symbolic link to %s, which is %w", at.name, target, errOutside)
	case !inside:
		return at, b.outside(path, abs)
	case !namedInside:
		at.name = filepath.ToSlash(at.real)
	}
	return at, nil
}

func (b *Box) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(b.opts.Dir, path)
}

// outside refuses a path. One that points into another checkout of the project is offered the same file in this one.
func (b *Box) outside(path, abs string) error {
	refusal := fmt.Errorf("%s is %w, %s", path, errOutside, b.opts.Dir)
	parts := strings.Split(filepath.ToSlash(abs), "/")
	for i := 1; i < len(parts); i++ {
		candidate := filepath.Join(parts[i:]...)
		if _, err := os.Lstat(filepath.Join(b.realDir, candidate)); err == nil && filepath.IsLocal(candidate) {
			return fmt.Errorf("%w. Did you mean %s?", refusal, filepath.ToSlash(candidate))
		}
	}
	return fmt.Errorf("%w. Give a path relative to the workspace", refusal)
}

// followLinks is filepath.EvalSymlinks for a path whose end, or whose link's target, need not exist.
func followLinks(abs string) (string, error) {
	var missing string
	for links := 0; links < maxLinks; {
		resolved, err := filepath.EvalSymlinks(abs)
		if !errors.Is(err, fs.ErrNotExist) || abs == filepath.Dir(abs) {
			return filepath.Join(resolved, missing), err
		}
		target, err := os.Readlink(abs)
		if err != nil {
			missing = filepath.Join(filepath.Base(abs), missing)
			abs = filepath.Dir(abs)
			continue
		}
		if !filepath.IsAbs(target) {
			dir, err := filepath.EvalSymlinks(filepath.Dir(abs))
			if err != nil {
				return "", err
			}
			target = filepath.Join(dir, target)
		}
		abs = target
		links++
	}
	return "", syscall.ELOOP
}

// insideGit reports whether a path leads through .git. It also knows the spellings that macOS and Windows take for .git.
func insideGit(path string) bool {
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(path), "/"), func(part string) bool {
		return strings.EqualFold(strings.TrimRight(part, ". "), ".git") || strings.EqualFold(part, "git~1")
	})
}

func (p place) Explain(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w.%s", p.name, fs.ErrNotExist, p.suggestName())
	}
	return fmt.Errorf("%s: %w", p.name, cause(err))
}

// cause drops the system call and the absolute path from a file error.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

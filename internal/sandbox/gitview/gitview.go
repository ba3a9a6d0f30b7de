// Package gitview gives commands a git directory of their own.
//
// A View starts as a copy of the real one's HEAD, index, refs and config, and
// borrows its objects. Whatever git then does to it, the user's repository stays
// as it was. A sandbox mounts it over the real directory; where nothing can be
// mounted, a script named git leads to it. No variable is set for commands, so
// other repositories are not affected.
package gitview

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tenon/tenon/internal/sandbox/toolchain"
)

// Repository is a checkout's git directories, with links resolved.
type Repository struct {
	Root string
	// Dir holds HEAD and the index. Common holds the rest, and differs from Dir in a linked worktree.
	Dir, Common string
	// Objects, if set, is borrowed in place of the repository's own objects, and then no file of Git LFS is.
	Objects string
}

// Find returns the repository whose top is root.
func Find(root string) (r Repository, ok bool) {
	r.Root = root
	r.Dir = filepath.Join(root, ".git")
	if target, ok := strings.CutPrefix(readText(r.Dir), "gitdir:"); ok {
		r.Dir = pathFrom(root, target)
	}
	var dirErr, commonErr error
	r.Dir, dirErr = filepath.EvalSymlinks(r.Dir)
	r.Common, commonErr = filepath.EvalSymlinks(pathFrom(r.Dir, readText(filepath.Join(r.Dir, "commondir"))))
	_, headErr := os.Lstat(filepath.Join(r.Dir, "HEAD"))
	_, objectsErr := os.Stat(filepath.Join(r.Common, "objects"))
	return r, errors.Join(dirErr, commonErr, headErr, objectsErr) == nil
}

// readText returns the content of a regular file, and "" for anything else.
func readText(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, _ := os.ReadFile(path)
	return string(content)
}

// pathFrom resolves a path that was read from a file in dir.
func pathFrom(dir, path string) string {
	path = strings.TrimSpace(path)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Controls returns the paths, beside the git directories, that decide what git runs: a hooks folder and submodules' .git.
func (r Repository) Controls() []string {
	var paths []string
	for _, hooks := range configValues(readText(filepath.Join(r.Common, "config")), "hookspath") {
		paths = append(paths, pathFrom(r.Root, hooks))
	}
	for _, module := range configValues(readText(filepath.Join(r.Root, ".gitmodules")), "path") {
		paths = append(paths, filepath.Join(r.Root, module, ".git"))
	}
	return paths
}

// configValues returns the values that a git config file gives a key, in whichever section.
func configValues(config, key string) (found []string) {
	for line := range strings.Lines(config) {
		if name, value, ok := strings.Cut(line, "="); ok && strings.EqualFold(strings.TrimSpace(name), key) {
			found = append(found, strings.Trim(value, " \t\r\n\""))
		}
	}
	return found
}

// View is a private git directory.
type View struct {
	Repository
	Path string
	// Borrowed maps names in a mounted View to the real folders that must be mounted there, read-only.
	Borrowed map[string]string
}

// Fixed names the parts of a View that should be read-only, so that a commit fails rather than being lost.
func Fixed() []string { return []string{"HEAD", "config", "refs", "packed-refs", "reftable"} }

// Create makes a View at path. If mounted is set, it will be seen at r.Dir.
func (r Repository) Create(path string, mounted bool) (*View, error) {
	v := &View{Repository: r, Path: path, Borrowed: map[string]string{}}
	for _, dir := range []string{"objects/info", "refs"} {
		if err := os.MkdirAll(filepath.Join(path, dir), 0o755); err != nil {
			return nil, err
		}
	}
	own := []string{"HEAD", "index", "config.worktree", "MERGE_HEAD", "info/sparse-checkout"}
	shared, _ := fs.Glob(os.DirFS(r.Dir), "sharedindex.*")
	covered := mounted && r.Dir == r.Common
	workTree := r.Root
	if mounted && r.Dir == filepath.Join(r.Root, ".git") {
		workTree = ""
	}
	return v, errors.Join(
		v.copy(r.Common, "refs", v.ownRunBranch(), "packed-refs", "reftable", "shallow", "info/exclude", "info/attributes"),
		v.copy(r.Dir, append(own, shared...)...),
		v.linkedHead(),
		v.writeConfig(workTree),
		v.borrow("shared-objects", r.Lent("objects"), covered),
		v.borrow("hooks", filepath.Join(r.Common, "hooks"), covered),
		v.borrowFilterData(covered),
		v.borrow("modules", filepath.Join(r.Dir, "modules"), mounted),
		os.WriteFile(filepath.Join(path, "objects/info/alternates"), []byte(v.seenAt(mounted)+"/shared-objects\n"), 0o644),
	)
}

func (v *View) seenAt(mounted bool) string {
	if mounted {
		return v.Dir
	}
	return v.Path
}

// A server's repository has a branch for each of its runs. Beyond maxRunBranches, a View gets only the one that is
// checked out, or each run would copy those of all the others.
const (
	runBranches    = "refs/heads/tenon"
	maxRunBranches = 64
)

// ownRunBranch returns the ref of the run's branch that is checked out, or "" if HEAD is not on one.
func (v *View) ownRunBranch() string {
	ref := strings.TrimSpace(strings.TrimPrefix(readText(filepath.Join(v.Dir, "HEAD")), "ref:"))
	if !strings.HasPrefix(ref, runBranches+"/") {
		return ""
	}
	return ref
}

func hasManyRunBranches(root *os.Root) bool {
	dir, err := root.Open(runBranches)
	if err != nil {
		return false
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(maxRunBranches + 1)
	return len(names) > maxRunBranches
}

// linkedHead stacks a linked worktree's own reftables, which hold its HEAD, on the shared ones.
func (v *View) linkedHead() error {
	const list = "reftable/tables.list"
	own := readText(filepath.Join(v.Dir, list))
	if own == "" || v.Dir == v.Common {
		return nil
	}
	stack := readText(filepath.Join(v.Path, list)) + own
	return errors.Join(v.copy(v.Dir, "reftable"), os.WriteFile(filepath.Join(v.Path, list), []byte(stack), 0o644))
}

// borrow makes a real folder appear under name: by a link, or by a mount if the View covers it.
func (v *View) borrow(name, folder string, covered bool) error {
	at := filepath.Join(v.Path, name)
	info, err := os.Lstat(folder)
	switch {
	case !covered:
		return os.Symlink(folder, at)
	case err != nil:
		folder = at
	case !info.IsDir():
		target, _ := os.Readlink(folder)
		return os.Symlink(pathFrom(filepath.Dir(folder), target), at)
	}
	v.Borrowed[name] = folder
	return os.Mkdir(at, 0o755)
}

// FilterData names the folders of a git directory in which filters keep what they need to check a file out.
func FilterData() []string { return []string{"git-crypt", "git-agecrypt", "crypt", "lfs/objects"} }

// Lent returns the folder that is borrowed under a name, which is "objects" or one of FilterData. It is "" if none is.
func (r Repository) Lent(name string) string {
	switch {
	case r.Objects != "" && name == "objects":
		return r.Objects
	case r.Objects != "" && name == "lfs/objects":
		return ""
	}
	return filepath.Join(r.Common, name)
}

func (v *View) borrowFilterData(covered bool) (err error) {
	for _, name := range FilterData() {
		folder := v.Lent(name)
		if _, statErr := os.Stat(folder); statErr != nil {
			continue
		}
		parent := filepath.Dir(filepath.Join(v.Path, name))
		err = errors.Join(err, os.MkdirAll(parent, 0o755), v.borrow(name, folder, covered))
	}
	return err
}

// writeConfig writes the repository's config without its credentials. workTree is "" where git finds the right one by
// itself.
func (v *View) writeConfig(workTree string) error {
	config, err := CleanConfig(v.Common)
	if err != nil {
		return err
	}
	if workTree != "" {
		config = WithAbsoluteIncludes(config, v.Common) + "\n[core]\n\tbare = false\n\tworktree = " + quoted(workTree) + "\n"
	}
	return os.WriteFile(filepath.Join(v.Path, "config"), []byte(config), 0o644)
}

// CleanConfig returns the config in a repository's common directory, without its credentials.
func CleanConfig(common string) (string, error) {
	root, err := os.OpenRoot(common)
	if err != nil {
		return "", err
	}
	defer root.Close()
	content, _ := root.ReadFile("config") // git works without one
	return toolchain.WithoutCredentials(string(content)), nil
}

// WithAbsoluteIncludes readies the config of a common directory for another place. A relative include is relative to the file.
func WithAbsoluteIncludes(config, common string) string {
	return regexp.MustCompile(`(?m)^(\s*path\s*=\s*)\.\./`).ReplaceAllString(config, "${1}"+strings.ReplaceAll(filepath.ToSlash(common), "$", "$$")+"/../")
}

func quoted(value string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value) + `"`
}

// copy takes the regular files at and under the names. It follows no link out of dir, which could lead to a secret.
func (v *View) copy(dir string, names ...string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		err := fs.WalkDir(root.FS(), name, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && name == runBranches && entry.IsDir() && hasManyRunBranches(root) {
				return fs.SkipDir
			}
			if err != nil || !entry.Type().IsRegular() || strings.HasSuffix(name, ".lock") {
				return nil //nolint:nilerr // every part is optional
			}
			if err := copyFile(root, name, filepath.Join(v.Path, name)); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// copyFile copies a file with its time of modification, from which git tells which entries of an index it cannot trust.
func copyFile(root *os.Root, name, to string) error {
	source, err := root.Open(name)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

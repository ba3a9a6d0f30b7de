package gc

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/git/backup"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/site"
)

// rescuedFolder holds, below the state folder, what may be the only copies of a user's files. Only the user removes them.
const rescuedFolder = "rescued"

// Rescued is what was moved out of a run's folder before that went.
type Rescued struct {
	Run    string `json:"run"`
	Folder string `json:"folder"`
	// Paths are the files, and git directories, in Folder.
	Paths []string `json:"paths"`
}

// onlyCopies maps a name in a folder of rescued files to the file or folder that is to go there.
type onlyCopies map[string]string

// findOnlyCopies looks in a run's folder for bytes that may exist nowhere else. root is empty if it is not known.
func (c *collector) findOnlyCopies(ctx context.Context, id, root string) onlyCopies {
	found := onlyCopies{}
	replaced, _ := fs.Glob(os.DirFS(c.store.RunDir(id)), "replaced-*") // the pattern is well formed
	for _, name := range replaced {
		found[name] = filepath.Join(c.store.RunDir(id), name)
	}
	for name, path := range backup.OnlyCopies(root, site.ProtectedDir(c.store, id)) {
		found[filepath.Join("protected", name)] = path
	}
	for name, path := range workspace.OnlyGitDirs(ctx, root, site.SavedGitDirs(c.store, id)) {
		found[filepath.Join("git", name)] = path
	}
	return found
}

// rescue moves a run's only copies out of its folder, and returns the size of the rest of that folder.
func (c *collector) rescue(id string, copies onlyCopies) (restBytes int64, err error) {
	restBytes = workspace.DiskUse(c.store.RunDir(id))
	rescued := Rescued{Run: id, Folder: c.newRescuedFolder(id)}
	for _, name := range slices.Sorted(maps.Keys(copies)) {
		paths := namesIn(copies[name], name)
		restBytes -= workspace.DiskUse(copies[name])
		if err = c.move(copies[name], filepath.Join(rescued.Folder, name)); err != nil {
			break
		}
		rescued.Paths = append(rescued.Paths, paths...)
	}
	if len(rescued.Paths) > 0 {
		c.report.Rescued = append(c.report.Rescued, rescued)
	}
	return restBytes, err
}

// newRescuedFolder returns a path that is free. An earlier gc may have been cut off after it moved some files.
func (c *collector) newRescuedFolder(id string) string {
	first := filepath.Join(c.store.Dir, rescuedFolder, id)
	folder := first
	for n := 2; lookup.Exists(folder); n++ {
		folder = fmt.Sprintf("%s-%d", first, n)
	}
	return folder
}

func (c *collector) move(from, to string) error {
	if c.DryRun {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// namesIn lists the files at and below a path as if that had the given name. A git directory counts as one file.
func namesIn(path, name string) (names []string) {
	if info, err := os.Lstat(path); err != nil || !info.IsDir() || filepath.Base(name) == ".git" {
		return []string{filepath.ToSlash(name)}
	}
	entries, _ := os.ReadDir(path) // what cannot be listed is moved all the same
	for _, d := range entries {
		names = append(names, namesIn(filepath.Join(path, d.Name()), filepath.Join(name, d.Name()))...)
	}
	return names
}

// noteRescued keeps what an earlier gc has rescued from being forgotten.
func (c *collector) noteRescued() {
	folder := filepath.Join(c.store.Dir, rescuedFolder)
	if runs, _ := os.ReadDir(folder); len(runs) > 0 {
		c.note(fmt.Sprintf("Files that an earlier gc rescued take %.1f MB in %s. Delete them once you have what you need.",
			float64(workspace.DiskUse(folder))/1e6, folder))
	}
}

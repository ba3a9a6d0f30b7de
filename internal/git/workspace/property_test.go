package workspace

import (
	"crypto/sha1"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/git"
)

func TestSnapshotsFollowRandomEdits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := newRepo(t, files{"a/a": "1", "a/b.log": "1", "b.log": "1", "é -x/a/a": "1"})
		f.git("add", "-A")
		f.write(files{"a/a": "half staged"})
		watched := f.open()
		f.polling = true
		workspaces := []*Workspace{watched, f.open()}
		o := oracle{fixture: f, held: map[string]bool{}}

		var tree string
		var previous map[string]string
		for round := range 6 {
			for range min(round, 1) * rapid.IntRange(1, 8).Draw(t, "edits") {
				randomEdit(t, f, watched)
			}
			visible, want := o.look()
			before := gitDirState(f)
			var trees []string
			for _, w := range workspaces {
				if !maps.Equal(want, previous) {
					f.wantTouched(w, true, "a change")
				}
				trees = append(trees, f.snapshot(w))
				f.wantTouched(w, false, "a snapshot")
				f.wantFiles(w, visible...)
			}
			tree, previous = trees[0], want
			equal(t, "watched snapshot", treeContent(f, watched, tree), want)
			equal(t, "polled snapshot", trees[1], tree)
			equal(t, "the user's git directory", gitDirState(f), before)
		}
		status := f.git("status", "--porcelain", "--ignored")
		f.snapshot(f.open())
		equal(t, "git status", f.git("status", "--porcelain", "--ignored"), status)
		f.wantSound(watched, tree)
	})
}

// randomEdit draws from few names, so that edits collide. One that the file system refuses is simply no edit.
func randomEdit(t *rapid.T, f *fixture, w *Workspace) {
	drawPath := func() string {
		return f.path(filepath.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b.log", "é -x"}), 1, 3).Draw(t, "path")...))
	}
	drawRules := func() string {
		rules := []string{"*.log", "!b.log", "a", "a/", "/a", "!a", "a/*", "**/a/a", "*", "!*/", "é*", ".gitignore"}
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(rules), 0, 3).Draw(t, "rules"), "\n")
	}
	path := drawPath()
	switch rapid.SampledFrom([]string{"write", "rename", "ignore", "write", "remove", "chmod", "symlink", "exclude", "add", "list"}).Draw(t, "edit") {
	case "write":
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		_ = os.WriteFile(path, fmt.Append(nil, rapid.IntRange(0, 9).Draw(t, "content")), 0o644)
	case "remove":
		_ = os.RemoveAll(path)
	case "rename":
		_ = os.Rename(path, drawPath())
	case "chmod":
		_ = os.Chmod(path, 0o755)
	case "symlink":
		_ = os.RemoveAll(path)
		_ = os.Symlink("target", path)
	case "ignore":
		_ = os.WriteFile(filepath.Join(filepath.Dir(path), ".gitignore"), []byte(drawRules()), 0o644)
	case "exclude":
		f.write(files{".git/info/exclude": drawRules()})
	case "add":
		f.git("add", "-A", "-f")
	case "list":
		_, err := w.Files(t.Context())
		check(t, err)
	}
}

// oracle works out what a snapshot should hold from git's own listing, with no code of the package.
type oracle struct {
	*fixture
	held map[string]bool
}

func (o oracle) look() (visible []string, content map[string]string) {
	listed := strings.Split(o.git("ls-files", "-z", "--cached", "--others", "--exclude-standard"), "\x00")
	content = map[string]string{}
	check(o.t, fs.WalkDir(os.DirFS(o.dir), ".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case path == ".git":
			return fs.SkipDir
		case err != nil || d.IsDir():
			return err
		case slices.Contains(listed, path):
			visible, o.held[path] = append(visible, path), true
		}
		if o.held[path] {
			content[path] = o.describe(path)
		}
		return nil
	}))
	slices.Sort(visible)
	return visible, content
}

func (o oracle) describe(path string) string {
	mode := "120000"
	data, err := os.Readlink(o.path(path))
	if err != nil {
		info, err := os.Stat(o.path(path))
		check(o.t, err)
		raw, err := os.ReadFile(o.path(path))
		check(o.t, err)
		mode, data = "100644", string(raw)
		if info.Mode()&0o100 != 0 {
			mode = "100755"
		}
	}
	return fmt.Sprintf("%s blob %x", mode, sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(data), data)))
}

func treeContent(f *fixture, w *Workspace, tree string) map[string]string {
	content := map[string]string{}
	for _, line := range git.SplitNul(f.storeGit(w, "ls-tree", "-r", "-z", tree)) {
		description, path, _ := strings.Cut(line, "\t")
		content[path] = description
	}
	return content
}

// gitDirState gives the modification time of everything in the user's .git.
func gitDirState(f *fixture) map[string]int64 {
	state := map[string]int64{}
	check(f.t, filepath.Walk(f.path(".git"), func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			state[path] = info.ModTime().UnixNano()
		}
		return err
	}))
	return state
}

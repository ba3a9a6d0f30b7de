package scratch

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/git/scratch/deps"
	"github.com/tenon/tenon/internal/sandbox"
	"github.com/tenon/tenon/internal/sandbox/gitview"
)

// A copy of a repository has the user's history, refs and config, and an index that holds the copy's tree. Its .git is
// made anew for each lease. tenon runs git only on the user's own git directory, with the copy's index and objects, so no
// filter, hook or setting that a command could have written is ever obeyed outside the sandbox.

const submoduleMode = "160000"

func (l *lease) addRepository(ctx context.Context, c *Copy) error {
	repo, found := gitview.Find(l.pool.ws.Root)
	if !found || !l.pool.ws.IsRepo {
		return nil
	}
	g := twin{repo: repo, dir: filepath.Join(l.folder, ".git"), store: l.pool.ws.Objects()}
	borrowed, err := repo.Twin(g.dir, l.root, l.slot.lent("git"))
	if err != nil {
		return err
	}
	for _, name := range borrowed {
		if err := l.lend(c, filepath.Join(repo.Common, name), l.slot.lent("git/"+name)); err != nil {
			return err
		}
	}
	l.pool.mu.Lock()
	commit := l.pool.commits[l.contents.tree]
	l.pool.mu.Unlock()
	return g.checkOut(ctx, commit, l.contents.tree)
}

// lend shows a folder of the user's at a path outside the project, since a mounted copy covers the real one.
func (l *lease) lend(c *Copy, folder, at string) error {
	if l.order.Stock.Mounts {
		c.Area.Mounts = append(c.Area.Mounts, sandbox.Mount{Path: at, Source: folder, Mode: sandbox.Sealed})
		return os.MkdirAll(at, 0o755)
	}
	c.Area.Readable = append(c.Area.Readable, folder)
	if err := os.MkdirAll(filepath.Dir(at), 0o755); err != nil {
		return err
	}
	return deps.Entry{Path: filepath.Base(at), Kind: deps.Link, Value: folder}.Create(filepath.Dir(at))
}

// twin is a copy's git directory.
type twin struct {
	repo gitview.Repository
	dir  string
	// store is the folder of objects that has tenon's trees.
	store string
}

// checkOut sets HEAD to a commit, if one is given, and stages what the tree changes.
func (g twin) checkOut(ctx context.Context, commit, tree string) error {
	heads, _ := g.run(ctx, "", "rev-parse", "--quiet", "--verify", "HEAD") // a new repository has none
	if head := strings.TrimSpace(heads); commit == "" || commit == head {
		commit = head
	} else if _, err := os.Stat(filepath.Join(g.dir, "reftable")); err != nil {
		if err := os.WriteFile(filepath.Join(g.dir, "HEAD"), []byte(commit+"\n"), 0o644); err != nil {
			return err
		}
	}
	if commit == "" {
		empty, err := g.run(ctx, "", "hash-object", "-t", "tree", "--stdin")
		if err != nil {
			return err
		}
		commit = strings.TrimSpace(empty)
	}
	if _, err := g.run(ctx, "", "read-tree", commit); err != nil {
		return err
	}
	changes, err := g.changes(ctx, commit, tree)
	if err != nil || len(changes) == 0 {
		return err
	}
	return g.stage(ctx, changes)
}

// staged is a path's entry in an index. A mode of zeros removes it.
type staged struct{ path, mode, id string }

func (s staged) isRemoval() bool { return strings.Trim(s.mode, "0") == "" }

// changes lists how a tree differs from a commit. A tree holds raw bytes and the files of submodules, so files that git
// converts, and submodules, stay as they are committed.
func (g twin) changes(ctx context.Context, commit, tree string) ([]staged, error) {
	out, err := g.run(ctx, "", "diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", commit, tree, "--")
	if err != nil {
		return nil, err
	}
	var changes []staged
	var submodules, modified []string
	for fields := strings.Split(out, "\x00"); len(fields) >= 2; fields = fields[2:] {
		// ":OLD-MODE NEW-MODE OLD-ID NEW-ID STATUS", then the path.
		sides := strings.Fields(strings.TrimPrefix(fields[0], ":"))
		name := fields[1]
		switch {
		case len(sides) != 5:
			return nil, fmt.Errorf("git printed %q", fields[0])
		case sides[0] == submoduleMode:
			submodules = append(submodules, name+"/")
			continue
		case sides[4] == "M":
			modified = append(modified, name)
		}
		changes = append(changes, staged{name, sides[1], sides[3]})
	}
	converted, err := g.converted(ctx, modified)
	return slices.DeleteFunc(changes, func(s staged) bool {
		return converted[s.path] || slices.ContainsFunc(submodules, func(dir string) bool { return strings.HasPrefix(s.path, dir) })
	}), err
}

// converted picks the paths whose attributes make git store other bytes than it checks out.
func (g twin) converted(ctx context.Context, paths []string) (map[string]bool, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	out, err := g.run(ctx, strings.Join(paths, "\x00"), "check-attr", "--cached", "-z", "--stdin", "filter", "eol", "ident", "working-tree-encoding")
	converted := map[string]bool{}
	for fields := strings.Split(out, "\x00"); len(fields) >= 3; fields = fields[3:] {
		if !slices.Contains([]string{"unspecified", "unset", "lf"}, fields[2]) {
			converted[fields[0]] = true
		}
	}
	return converted, err
}

// stage also hands over the new content, since commands cannot read the store.
func (g twin) stage(ctx context.Context, changes []staged) error {
	var entries, ids strings.Builder
	for _, s := range changes {
		entries.WriteString(s.mode + " " + s.id + "\t" + s.path + "\x00")
		if !s.isRemoval() {
			ids.WriteString(s.id + "\n")
		}
	}
	if _, err := g.run(ctx, entries.String(), "update-index", "--add", "--replace", "-z", "--index-info"); err != nil {
		return err
	}
	_, err := g.run(ctx, ids.String(), "pack-objects", "--quiet", "--window=0", "--compression=0", filepath.Join(g.dir, "objects", "pack", "pack"))
	return err
}

func (g twin) run(ctx context.Context, input string, args ...string) (string, error) {
	options := []string{"--git-dir", g.repo.Dir, "--work-tree", filepath.Dir(g.dir)}
	for _, setting := range []string{
		"core.hooksPath=" + os.DevNull, "core.fsmonitor=", "core.splitIndex=false", "core.sparseCheckout=false", "core.fsync=none", "core.protectNTFS=false",
	} {
		options = append(options, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "GIT_") && !strings.HasPrefix(pair, "GIT_EXEC_PATH=")
	})
	sources := strconv.Quote(filepath.Join(g.repo.Common, "objects")) + string(filepath.ListSeparator) + strconv.Quote(g.store)
	cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_NO_LAZY_FETCH=1",
		"GIT_INDEX_FILE="+filepath.Join(g.dir, "index"), "GIT_OBJECT_DIRECTORY="+filepath.Join(g.dir, "objects"), "GIT_ALTERNATE_OBJECT_DIRECTORIES="+sources)
	var stderr bytes.Buffer
	cmd.Dir = filepath.Dir(g.dir)
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return "", ctx.Err()
	} else if err != nil {
		return "", fmt.Errorf("git %s: %s (%w)", args[0], bytes.TrimSpace(stderr.Bytes()), err)
	}
	return string(out), nil
}

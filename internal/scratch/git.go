package scratch

import (
	"bytes"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/scratch/deps"
)

// A copy of a repository is a repository with one commit. tenon runs git only on the slot's own git directory, which
// commands cannot write. The copy's .git borrows its objects, and is put back like any other files.

// packAbove is the number of files from which one pack is quicker to write than an object for each.
const packAbove = 100

func (l *lease) gitDir() string  { return filepath.Join(l.slot.dir, gitFolder) }
func (l *lease) objects() string { return filepath.Join(l.gitDir(), "objects") }
func (l *lease) isSHA256() bool  { return len(l.contents.tree) == 2*sha256.Size }

func (l *lease) skeleton() []deps.Entry {
	config := "[core]\n\trepositoryformatversion = 1\n\tfsmonitor = false\n[gc]\n\tauto = 0\n"
	if l.isSHA256() {
		config += "[extensions]\n\tobjectFormat = sha256\n"
	}
	return []deps.Entry{
		{Path: "."}, {Path: "objects"}, {Path: "refs"}, {Path: "refs/heads"}, {Path: "info"},
		textEntry("info/attributes", "* -text -filter -ident -working-tree-encoding\n"), // a tree holds raw bytes
		textEntry("HEAD", "ref: refs/heads/main\n"), textEntry("config", config),
	}
}

func textEntry(name, text string) deps.Entry {
	return deps.Entry{Path: name, Kind: deps.Text, Value: text, Mode: 0o644}
}

// dotGit lists the copy's .git. The index and the branch are as the slot's git directory has them now.
func (l *lease) dotGit() []deps.Entry {
	var exclude strings.Builder
	for _, f := range l.folders {
		exclude.WriteString("/" + f.Path + "\n")
	}
	entries := append(l.skeleton(),
		deps.Entry{Path: "hooks"}, deps.Entry{Path: "objects/info"},
		textEntry("info/exclude", exclude.String()), textEntry("objects/info/alternates", l.objects()+"\n"))
	entries = append(entries, l.committed()...)
	for i := range entries {
		entries[i].Path = ".git/" + entries[i].Path
	}
	return entries
}

// committed lists the files that a commit changes.
func (l *lease) committed() (entries []deps.Entry) {
	for _, name := range []string{"index", "refs/heads/main"} {
		source := filepath.Join(l.gitDir(), filepath.FromSlash(name))
		if info, err := os.Lstat(source); err == nil {
			entries = append(entries, deps.Entry{Path: name, Kind: deps.Copy, Value: source, Mode: 0o644, Source: deps.StampOf(info)})
		}
	}
	return entries
}

// commit brings the repository up to date with what m has just written.
func (l *lease) commit(ctx context.Context, m *mirror) error {
	removed, written := l.changedPaths(m)
	if l.slot.ledger.tree == "" {
		if err := l.initGit(); err != nil {
			return err
		}
	} else if len(removed)+len(written) == 0 {
		return nil
	}
	tree, err := l.writeTree(ctx, removed, written)
	if err != nil {
		return err
	}
	id, err := l.writeCommit(tree)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(l.gitDir(), "refs", "heads", "main"), []byte(id+"\n"), 0o644); err != nil {
		return err
	}
	for _, e := range l.committed() {
		if err := m.replace(l.contents.top+"/.git", e); err != nil {
			return err
		}
	}
	return nil
}

func (l *lease) changedPaths(m *mirror) (removed, written []string) {
	for name, line := range l.slot.ledger.lines {
		if it := m.named[name]; strings.HasPrefix(line.key, treeKeyPrefix) && (it == nil || it.file == nil) {
			removed = append(removed, strings.TrimPrefix(name, l.slot.ledger.top+"/"))
		}
	}
	for _, it := range m.items {
		if it.file != nil && !it.present {
			written = append(written, it.file.Path)
		}
	}
	return removed, written
}

func (l *lease) initGit() error {
	err := deps.RemoveAll(l.gitDir())
	for _, e := range l.skeleton() {
		err = errors.Join(err, e.Create(l.gitDir()))
	}
	return err
}

func (l *lease) writeTree(ctx context.Context, removed, written []string) (string, error) {
	if len(removed) > 0 {
		if _, err := l.git(ctx, removed, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	args := []string{"update-index", "--add", "--replace", "-z", "--stdin"}
	if len(written) > packAbove {
		args = slices.Insert(args, 0, "-c", "core.bigFileThreshold=0")
	}
	if _, err := l.git(ctx, written, args...); err != nil {
		return "", err
	}
	return l.git(ctx, nil, "write-tree")
}

func (l *lease) git(ctx context.Context, paths []string, args ...string) (string, error) {
	options := []string{"--git-dir", l.gitDir(), "--work-tree", l.move.To}
	for _, setting := range []string{"core.hooksPath=" + os.DevNull, "core.attributesFile=" + os.DevNull,
		"core.compression=0", "core.fsync=none", "core.protectNTFS=false"} {
		options = append(options, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "GIT_") && !strings.HasPrefix(pair, "GIT_EXEC_PATH=")
	})
	cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = l.move.To, strings.NewReader(strings.Join(paths, "\x00")), &stderr
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return "", ctx.Err()
	} else if err != nil {
		return "", fmt.Errorf("git: %s (%w)", bytes.TrimSpace(stderr.Bytes()), err)
	}
	return strings.TrimSpace(string(out)), nil
}

// writeCommit saves starting git once more. The date is fixed so that a tree has the same commit in every slot.
func (l *lease) writeCommit(tree string) (string, error) {
	const who = "tenon <tenon@localhost> 1577836800 +0000"
	body := "tree " + tree + "\nauthor " + who + "\ncommitter " + who + "\n\nThe tree under test\n"
	object := fmt.Appendf(nil, "commit %d\x00%s", len(body), body)
	id := fmt.Sprintf("%x", sha1.Sum(object))
	if l.isSHA256() {
		id = fmt.Sprintf("%x", sha256.Sum256(object))
	}
	var packed bytes.Buffer
	w, _ := zlib.NewWriterLevel(&packed, zlib.NoCompression)
	_, _ = w.Write(object) // a buffer never fails
	_ = w.Close()
	dir := filepath.Join(l.objects(), id[:2])
	if err := os.Mkdir(dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return id, os.WriteFile(filepath.Join(dir, id[2:]), packed.Bytes(), 0o644)
}

// Package workspace records a folder's files as git trees and says what changed between two of them, whatever made
// the change.
//
//	ws, err := workspace.Open(ctx, dir, stateDir)
//	before, err := ws.Snapshot(ctx)
//	// ... run a command ...
//	if ws.Touched() {
//		after, err := ws.Snapshot(ctx)
//		changes, err := ws.Changes(ctx, before, after)
//	}
//
// A scanner keeps the list of covered files current, a recorder hashes those that may have changed, and a store under
// the state folder holds the objects. All three work in process. Git is started only to read its configuration and
// commits and to compare or merge content, and the user's repository is never written to.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/internal/files/paths"
)

// Limits on what a snapshot holds.
const (
	// MaxFiles is the most files and folders that a workspace may cover. Ignored ones do not count.
	MaxFiles = 500_000
	// MaxFileSize is the size in bytes above which a file is recorded by a stand-in. See StandInPrefix.
	MaxFileSize = 64 << 20
)

// Errors that the user can mend. Each is returned wrapped in a message that gives the fix.
var (
	ErrDubiousOwnership = errors.New("git refuses a repository of dubious ownership")
	ErrTooManyFiles     = errors.New("too many files")
)

// Workspace is a folder whose changes are being followed. It is safe for concurrent use, and any number of processes
// may share a folder and a state folder.
type Workspace struct {
	// Dir is the folder that was opened: absolute, with symlinks resolved.
	Dir string
	// Root is what snapshots cover: the top of the repository, or Dir.
	Root string
	// IsRepo says whether Root was a git repository when it was opened.
	IsRepo bool

	prefix   string // Dir as a folder path below Root
	scanner  *scanner
	recorder *recorder
	saver    saver
	head     headCache
}

// Open finds the repository that holds dir, if any. It runs git once, walks nothing and writes nothing.
//
// A folder that its enclosing repository ignores, or whose enclosing repository is the home folder, is opened as a
// plain folder.
func Open(ctx context.Context, dir, stateDir string) (*Workspace, error) {
	dir, err := existingFolder(dir)
	if err != nil {
		return nil, err
	}
	stateDir, err = resolve(stateDir)
	if err != nil {
		return nil, fmt.Errorf("find the state folder: %w", err)
	}
	at, err := locate(ctx, dir)
	if err != nil {
		return nil, err
	}
	if at.root == filepath.Dir(at.root) {
		return nil, fmt.Errorf("%w: %s is a whole file system. Run tenon in a project's folder, or name one with -C",
			ErrTooManyFiles, at.root)
	}
	leftOut := stateDir
	if stateDir == at.root {
		leftOut = filepath.Join(stateDir, storesFolder)
	}
	return &Workspace{
		Dir:      dir,
		Root:     at.root,
		IsRepo:   at.isRepo,
		prefix:   folderPath(at.root, dir),
		scanner:  newScanner(at, folderPath(at.root, leftOut)),
		recorder: newRecorder(at.root, newStore(stateDir, at.identity, at.format)),
	}, nil
}

// Store names the place that holds this workspace's trees. Keep it to call Diff later.
func (w *Workspace) Store() string { return filepath.Base(w.recorder.store.dir) }

// Objects returns the store's folder of git objects. Whoever adds to it must add no deltas.
func (w *Workspace) Objects() string { return filepath.Join(w.recorder.store.dir, "objects") }

// Prefix is Dir as a path from Root: "a/b/", or "" for Root itself.
func (w *Workspace) Prefix() string { return w.prefix }

// Present reports whether Dir still exists.
func (w *Workspace) Present() bool {
	info, err := os.Stat(w.Dir)
	return err == nil && info.IsDir()
}

// Close stops watching the folder. Trees stay valid, and a call that is still under way or comes later is answered
// by walking.
func (w *Workspace) Close() error {
	w.scanner.mu.Lock()
	defer w.scanner.mu.Unlock()
	return errors.Join(w.scanner.stopWatching(), w.recorder.store.close())
}

func existingFolder(dir string) (string, error) {
	resolved, err := resolve(dir)
	if err != nil {
		return "", fmt.Errorf("open folder %s: %w", dir, err)
	}
	info, err := os.Stat(resolved)
	if err != nil {
		return "", fmt.Errorf("open folder: %w", err)
	}
	if !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", dir)
	}
	return resolved, nil
}

// resolve makes path absolute and follows the symlinks in as much of it as exists.
func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if parent := filepath.Dir(path); errors.Is(err, os.ErrNotExist) && parent != path {
		resolved, err = resolve(parent)
		resolved = filepath.Join(resolved, filepath.Base(path))
	}
	return resolved, err
}

// folderPath gives dir relative to root in the form used throughout this package: "a/b/", or "" for root itself.
// It is also "" for a dir outside root.
func folderPath(root, dir string) string {
	rel, ok := paths.Below(root, dir)
	if !ok || rel == "." {
		return ""
	}
	return filepath.ToSlash(rel) + "/"
}

// onDisk turns a path below root into one for the operating system.
func onDisk(root, path string) string {
	if path == "" {
		return root
	}
	return root + string(filepath.Separator) + filepath.FromSlash(strings.TrimSuffix(path, "/"))
}

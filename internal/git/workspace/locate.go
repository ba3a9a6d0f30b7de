package workspace

import (
	"context"
	"crypto"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// location is where a workspace sits and how git is set up there.
type location struct {
	root     string
	isRepo   bool
	identity string // the same for all worktrees of a repository, and for a folder before and after "git init"
	format   crypto.Hash
	excludes string // path of the user's global ignore file
	config   gitConfig
}

// locate finds the repository that contains dir, and how git is set up there. It looks for the repository by itself, so
// that opening a workspace starts git only once, to read the configuration.
func locate(ctx context.Context, dir string) (location, error) {
	top, gitDir := enclosingRepository(dir)
	if top == "" || (top != dir && isHome(top)) {
		config, err := readConfig(ctx, dir)
		return plainFolder(dir, config), err
	}
	config, err := readConfig(ctx, top)
	if err != nil {
		return location{}, err
	}
	if !config.sawRepository {
		if err := checkAccepted(ctx, top); err != nil {
			return location{}, err
		}
	}
	at := location{
		root:     top,
		isRepo:   true,
		identity: identity(gitDir),
		format:   config.format,
		excludes: config.excludesPath(top),
		config:   config,
	}
	if isHome(top) || at.ignores(gitDir, folderPath(top, dir)) {
		return plainFolder(dir, config), nil
	}
	return at, nil
}

func plainFolder(dir string, config gitConfig) location {
	return location{root: dir, identity: dir, format: crypto.SHA1, excludes: config.excludesPath(dir)}
}

// ignores reports whether the repository ignores the folder at path, or one above it.
func (at location) ignores(gitDir, path string) bool {
	if path == "" {
		return false
	}
	var rules *ruleSet
	base := ""
	text := readIgnoreFile(at.excludes) + readIgnoreFile(excludePath(gitDir))
	for name := range strings.SplitAfterSeq(path, "/") {
		if name == "" {
			break
		}
		rules = newRuleSet(rules, base, text+readGitignore(onDisk(at.root, base)), at.config.foldCase)
		if isDotGit(name) || rules.ignores(base, name) {
			return true
		}
		base = base + name
		text = ""
	}
	return false
}

// enclosingRepository returns the nearest folder at or above dir that has a git directory, and that directory.
func enclosingRepository(dir string) (top, gitDir string) {
	for {
		if gitDir := gitDirOf(dir); gitDir != "" {
			if _, err := os.Lstat(filepath.Join(gitDir, "HEAD")); err == nil {
				return dir, gitDir
			}
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", ""
		}
		dir = parent
	}
}

// gitDirOf returns top's .git folder, or the one that its .git file points to, or "".
func gitDirOf(top string) string {
	dotGit := filepath.Join(top, ".git")
	if info, err := os.Stat(dotGit); err == nil && info.IsDir() {
		return dotGit
	}
	if target, ok := strings.CutPrefix(string(readIfRegular(dotGit)), "gitdir: "); ok {
		return pointedTo(top, target)
	}
	return ""
}

// commonDir returns the git directory that a linked worktree shares with the main one.
func commonDir(gitDir string) string {
	return pointedTo(gitDir, string(readIfRegular(filepath.Join(gitDir, "commondir"))))
}

func excludePath(gitDir string) string { return filepath.Join(commonDir(gitDir), "info", "exclude") }

// pointedTo resolves a path that was read from a file in the folder from.
func pointedTo(from, target string) string {
	target = strings.TrimRight(target, "\r\n")
	if filepath.IsAbs(target) {
		return filepath.Clean(target)
	}
	return filepath.Join(from, target)
}

// identity returns a path that all the worktrees of a repository share, by which its store is named.
func identity(gitDir string) string {
	common := commonDir(gitDir)
	if resolved, err := filepath.EvalSymlinks(common); err == nil {
		common = resolved
	}
	if filepath.Base(common) == ".git" {
		return filepath.Dir(common)
	}
	return common
}

func isHome(dir string) bool {
	home, err := os.UserHomeDir()
	if err == nil {
		home, err = filepath.EvalSymlinks(home)
	}
	return err == nil && home == dir
}

// checkAccepted asks git why it read no configuration from the repository at top. Git has no exit status for dubious
// ownership, so the name of the setting in its message has to serve.
func checkAccepted(ctx context.Context, top string) error {
	_, err := userGit(top).Run(ctx, "rev-parse", "--git-dir")
	if err != nil && strings.Contains(err.Error(), "safe.directory") {
		return fmt.Errorf("%w: %s belongs to another user. If you trust it, run: git config --global --add safe.directory %q",
			ErrDubiousOwnership, top, top)
	}
	return err
}

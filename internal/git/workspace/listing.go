package workspace

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// listing is the covered part of one directory.
type listing struct {
	scope   scope
	names   []listedName
	ignored []string
	empty   bool
}

type listedName struct {
	name  string
	cover cover
}

// cover says why snapshots hold a name.
type cover uint8

const (
	coverNone    cover = iota
	coverPlain         // it is not ignored
	coverTracked       // it is ignored, but it or something in it is tracked
	coverKept          // it is ignored, but an earlier snapshot included it
)

// list reads one directory. It changes nothing in the scanner, so many may run at once.
func (s *scanner) list(f *folder) (listing, error) {
	found, err := os.ReadDir(onDisk(s.at.root, f.path))
	if err != nil && (f == s.root || !isOutOfReach(err)) {
		return listing{}, fmt.Errorf("list files: %w", err)
	}
	l := listing{scope: s.scopeOf(f, found), names: make([]listedName, 0, len(found)), empty: err == nil && len(found) == 0}
	for _, d := range found {
		name := d.Name()
		if d.IsDir() {
			name += "/"
		} else if !isRecordable(d.Type()) {
			continue
		}
		if c := s.coverOf(l.scope, f.path, name); c != coverNone {
			l.names = append(l.names, listedName{name, c})
		} else if !s.isOffLimits(f.path, name) {
			l.ignored = append(l.ignored, name)
		}
	}
	slices.SortFunc(l.names, func(a, b listedName) int { return strings.Compare(a.name, b.name) })
	return l, nil
}

func isRecordable(mode fs.FileMode) bool { return mode.IsRegular() || mode&fs.ModeSymlink != 0 }

// isOffLimits reports whether name is git's or tenon's own.
func (s *scanner) isOffLimits(dir, name string) bool {
	return isDotGit(name) || (isFolderPath(name) && dir+name == s.leftOut)
}

func (s *scanner) coverOf(in scope, dir, name string) cover {
	switch {
	case s.isOffLimits(dir, name):
		return coverNone
	case s.withholds(dir + name):
		// Only an earlier snapshot can keep it covered.
	case !in.ignored && !in.rules.ignores(dir, name):
		return coverPlain
	case in.repo.reaches(dir + name):
		return coverTracked
	}
	if _, kept := slices.BinarySearch(s.kept[dir], name); kept {
		return coverKept
	}
	return coverNone
}

// scopeOf works out the rules that hold in f. If they are as before, so is the result, pointer for pointer: that is
// how folders below learn whether they need listing again.
func (s *scanner) scopeOf(f *folder, found []fs.DirEntry) scope {
	in := f.inherited
	text := ""
	if repo := s.repositoryAt(f, hasName(found, ".git")); repo != nil {
		in = scope{repo: repo}
		text = s.repositoryRules(repo)
	}
	if !in.ignored && hasName(found, ".gitignore") {
		text += readGitignore(onDisk(s.at.root, f.path))
	}
	old := f.scope.rules
	unchanged := old != nil && old.base == f.path && old.parent == in.rules && old.text == text
	if unchanged {
		in.rules = old
	} else {
		in.rules = newRuleSet(in.rules, f.path, text, s.at.config.foldCase)
	}
	return in
}

// repositoryAt returns the repository whose top is f, or nil. As in git, outer ignore rules stop there.
func (s *scanner) repositoryAt(f *folder, hasDotGit bool) *repository {
	gitDir := ""
	if hasDotGit && (!f.inherited.ignored || f.inherited.repo.tracks(f.path)) {
		gitDir = gitDirOf(onDisk(s.at.root, f.path))
	}
	if gitDir == "" && f != s.root {
		return nil
	}
	if known := s.repos[f]; known != nil && known.gitDir == gitDir {
		return known
	}
	return newRepository(f.path, gitDir)
}

// repositoryRules returns the rules that rank below a repository's top .gitignore, weakest first.
func (s *scanner) repositoryRules(repo *repository) string {
	text := readIgnoreFile(s.excludes.path) + readIgnoreFile(repo.exclude.path)
	if !s.at.isRepo {
		return DefaultIgnores + text
	}
	return Litter + text
}

func hasName(sorted []fs.DirEntry, name string) bool {
	_, found := slices.BinarySearchFunc(sorted, name, func(d fs.DirEntry, name string) int {
		return strings.Compare(d.Name(), name)
	})
	return found
}

package workspace

import (
	"bytes"
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/git"
	"github.com/tenon/tenon/internal/sandbox/secret"
)

// Bounds on the search of ignored files by their content, which comes before a run's first command.
const (
	largestSearched = 64 << 10
	mostSearched    = 1000
	// A folder with more entries than crowdedFolder holds data, and one below deepestSearched holds a program.
	crowdedFolder   = 100
	deepestSearched = 2
)

// looseFiles returns the files among names, and then those in its folders ("dir/") down to a depth. It leaves out
// packages, caches, build output and crowded folders, and stops at mostSearched.
func (s *secretSearch) looseFiles(names []string, depth int) (files []string) {
	var inside []string
	for _, name := range names {
		switch {
		case len(files) == mostSearched:
			return files
		case !isFolderPath(name):
			files = append(files, name)
		case depth > 0 && len(inside) < mostSearched && name != s.leftOut && !isDotGit(path.Base(name)):
			inside = append(inside, s.looseEntries(name)...)
		}
	}
	if inside != nil {
		files = append(files, s.looseFiles(inside, depth-1)...)
	}
	return files[:min(len(files), mostSearched)]
}

func (s *secretSearch) looseEntries(dir string) (names []string) {
	if s.kindOf(strings.TrimSuffix(dir, "/")) != install.Plain {
		return nil
	}
	folder, err := os.Open(onDisk(s.root, dir))
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(crowdedFolder + 1) // what cannot be listed has no entries
	if len(entries) > crowdedFolder {
		return nil
	}
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, dir+entry.Name()+"/")
		} else {
			names = append(names, dir+entry.Name())
		}
	}
	return names
}

// filesWithTokens returns the absolute paths of the small text files, among the given files and folders, that hold a
// private key or a token which is no fixture of the project. A log is left out, as its program must be able to write it.
func (w *Workspace) filesWithTokens(ctx context.Context, names []string) (found []string) {
	search := secretSearch{root: w.Root, leftOut: w.scanner.leftOut}
	var tracked map[string]bool
	for _, name := range search.looseFiles(names, deepestSearched) {
		if path.Ext(name) == ".log" {
			continue
		}
		file := onDisk(w.Root, name)
		tokens := tokensIn(file, largestSearched)
		if tokens == nil || search.inPackages(name) {
			continue
		}
		if tracked == nil {
			tracked = w.TrackedTokens(ctx)
		}
		if slices.ContainsFunc(tokens, func(token string) bool { return !tracked[token] }) {
			found = append(found, file)
		}
	}
	return found
}

// tokensIn returns the tokens of a regular text file that is no larger than limit.
func tokensIn(file string, limit int64) []string {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return nil
	}
	content, _ := os.ReadFile(file) // commands cannot read it either
	if bytes.Contains(content, []byte{0}) {
		return nil
	}
	return secret.Tokens(string(content))
}

// TrackedTokens returns the tokens and keys that the project's tracked files hold, such as the fixtures of its tests.
// Outside a repository each file that is not ignored counts. It reads all those files.
func (w *Workspace) TrackedTokens(ctx context.Context) map[string]bool {
	const largestFixture = 16 << 20
	args := []string{"grep", "-I", "-l", "-z", "-F", "--recurse-submodules"}
	if !w.IsRepo {
		args = []string{"grep", "-I", "-l", "-z", "-F", "--no-index", "--exclude-standard"}
	}
	for _, mark := range secret.TokenMarks() {
		args = append(args, "-e", mark)
	}
	listed, _ := (git.Runner{Dir: w.Root}).Output(ctx, args...) // git also fails when no file matches
	tokens := map[string]bool{}
	for name := range strings.SplitSeq(listed, "\x00") {
		for _, token := range tokensIn(onDisk(w.Root, name), largestFixture) {
			tokens[token] = true
		}
	}
	return tokens
}

// LooseSecretNames returns the absolute paths of the ignored files that are named like env files and keys, and lie at
// most one level inside an ignored folder. It reads no file, and is quick enough for each command.
func (w *Workspace) LooseSecretNames(ctx context.Context) (found []string) {
	u, _ := w.scanner.uncovered(ctx) // if Root cannot be listed there are none
	names := slices.DeleteFunc(slices.Concat(u.ignored, u.kept), func(name string) bool { return !isFolderPath(name) && !IsSecretFile(name) })
	search := secretSearch{root: w.Root, leftOut: w.scanner.leftOut}
	for _, name := range search.looseFiles(names, 1) {
		if IsSecretFile(name) && !search.inPackages(name) {
			found = append(found, onDisk(w.Root, name))
		}
	}
	return found
}

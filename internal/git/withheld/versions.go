package withheld

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/git"
)

// versions is what a repository has recorded at some paths.
type versions struct {
	// tips are the sorted objects that HEAD and the refs name, and blobs the sorted ids of the files' contents.
	tips, blobs []string
	// submodules and inIndex describe the index.
	submodules []string
	inIndex    bool
}

// search is the stored result of a search of history, so that the next one reads only the newer commits.
type search struct{ Tips, Blobs []string }

func (r repository) versionsOf(ctx context.Context, names []string, commit string) (v versions, err error) {
	if len(names) == 0 {
		return v, nil
	}
	if v.tips, err = r.tips(ctx, commit); err != nil {
		return v, err
	}
	// A commit that was amended, and every stash but the newest, is known only to the reflog.
	logged, err := r.git.Run(ctx, "rev-list", "--no-walk=unsorted", "--ignore-missing", "--all", "--reflog")
	if err != nil {
		return v, err
	}
	if v.blobs, err = r.committedAt(ctx, names, sortedSet(append(strings.Fields(logged), v.tips...))); err != nil {
		return v, err
	}
	entries, err := indexEntries(ctx, r.git, names)
	for _, e := range entries {
		if e.mode == git.SubmoduleMode {
			v.submodules = append(v.submodules, e.path)
		} else {
			v.blobs = append(v.blobs, e.id)
		}
	}
	v.inIndex = len(entries) > 0
	v.blobs = sortedSet(v.blobs)
	return v, err
}

func (r repository) tips(ctx context.Context, commit string) ([]string, error) {
	refs, err := r.git.Run(ctx, "for-each-ref", "--format=%(objectname)")
	if err != nil {
		return nil, err
	}
	head, err := r.git.Optional(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
	return sortedSet(strings.Fields(refs + " " + head + " " + commit)), err
}

// committedAt returns the ids of the contents that any commit has had at or below the names.
func (r repository) committedAt(ctx context.Context, names, tips []string) ([]string, error) {
	file := filepath.Join(r.folder, digest(names)+".json")
	var last search
	if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &last) != nil {
		last = search{}
	}
	revisions, anyNew := newSince(tips, last.Tips)
	if !anyNew {
		return last.Blobs, nil
	}
	args := []string{
		"log", "--ignore-missing", "--stdin", "--full-history", "-m", "--root", "--raw", "-z", "--format=",
		"--no-abbrev", "--no-renames", "--no-follow", "--no-show-signature", "--",
	}
	g := r.git.WithEnv(literalPaths).WithSettings("log.diffMerges=separate").WithInput(revisions)
	fields, err := g.List(ctx, append(args, names...)...)
	if err != nil {
		return nil, err
	}
	blobs := last.Blobs
	for ; len(fields) >= 2; fields = fields[2:] {
		// Each change is ":OLD-MODE NEW-MODE OLD-ID NEW-ID STATUS", and then the path.
		words := strings.Fields(fields[0])
		if len(words) == 5 && words[4] != "D" && words[1] != git.SubmoduleMode {
			blobs = append(blobs, words[3])
		}
	}
	blobs = sortedSet(blobs)
	data, _ := json.Marshal(search{tips, blobs}) // strings always encode
	_ = replaceFile(file, data)                  // losing it costs only time
	return blobs, nil
}

// newSince returns git's input for what the tips lead to and the earlier, sorted ones do not.
func newSince(tips, earlier []string) (revisions string, anyNew bool) {
	var lines []string
	for _, tip := range tips {
		if _, known := slices.BinarySearch(earlier, tip); !known {
			lines = append(lines, tip)
		}
	}
	anyNew = len(lines) > 0
	for _, tip := range earlier {
		lines = append(lines, "^"+tip)
	}
	return strings.Join(lines, "\n") + "\n", anyNew
}

// onlyAt drops the blobs that the index also has outside the names, and the empty one. They are no secret.
func (r repository) onlyAt(ctx context.Context, names, blobs []string) ([]string, error) {
	blobs = slices.DeleteFunc(slices.Clone(blobs), func(id string) bool { return slices.Contains(blobIDs(nil), id) })
	if len(blobs) == 0 {
		return nil, nil
	}
	entries, err := indexEntries(ctx, r.git, nil)
	visible := map[string]bool{}
	for _, e := range entries {
		if _, found := slices.BinarySearch(blobs, e.id); found && !Covers(names, e.path) {
			visible[e.id] = true
		}
	}
	return slices.DeleteFunc(blobs, func(id string) bool { return visible[id] }), err
}

const literalPaths = "GIT_LITERAL_PATHSPECS=1"

type indexEntry struct {
	mode, id, path string
	conflicted     bool
}

// indexEntries lists the index at and below the names, or with none all of it.
func indexEntries(ctx context.Context, g git.Runner, names []string) (entries []indexEntry, err error) {
	lines, err := g.WithEnv(literalPaths).List(ctx, append([]string{"ls-files", "-z", "--stage", "--"}, names...)...)
	for _, line := range lines {
		head, path, _ := strings.Cut(line, "\t")
		if words := strings.Fields(head); len(words) == 3 {
			entries = append(entries, indexEntry{mode: words[0], id: words[1], path: path, conflicted: words[2] != "0"})
		}
	}
	return entries, err
}

func sortedSet(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

// replaceFile writes a file so that no other process sees a part of it.
func replaceFile(file string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), "draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), file)
}

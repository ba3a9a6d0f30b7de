package proof

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/files/paths"
)

// change is the difference between the two trees of a proof.
type change struct {
	old, new *tree
	files    []*file
	byPath   map[string]*file
	// task is what the change was made for, if that is known.
	task string
	// neededIgnored lists ignored files without which the change does not work.
	neededIgnored []string
	// reached is nil until dependents has been called.
	reached []string
}

// file is a file that differs. Old or New is nil where it does not exist.
type file struct {
	source.FileChange
	role  source.Role
	parts source.Parts
	// moved is set on both ends of a move that kept every byte.
	moved bool
}

func (f *file) added() bool   { return f.Old == nil }
func (f *file) deleted() bool { return f.New == nil }

// crosses reports whether the file holds a change that is tried on the other tree's code.
func (f *file) crosses() bool { return f.parts.Tests || f.parts.Harness }

// changesCode leaves out documents and lock files, which travel with the code but are near no test.
func (f *file) changesCode() bool {
	return f.parts.Code && (f.role == source.Code || f.role == source.Mixed)
}

// onlyGrew reports whether every old line is still there, in order.
func (f *file) onlyGrew() bool { return linesWithin(f.Old, f.New) }

// onlyShrank reports whether every new line was there before, in order.
func (f *file) onlyShrank() bool { return linesWithin(f.New, f.Old) }

func linesWithin(part, whole []byte) bool {
	rest := bytes.Split(whole, []byte("\n"))
	for line := range bytes.Lines(part) {
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		at := slices.IndexFunc(rest, func(other []byte) bool { return bytes.Equal(bytes.TrimSpace(other), line) })
		if at < 0 {
			return false
		}
		rest = rest[at+1:]
	}
	return true
}

func newChange(before, after *tree, paths []string) *change {
	c := &change{old: before, new: after, byPath: map[string]*file{}}
	for _, name := range paths {
		f := &file{FileChange: source.FileChange{Path: name, Old: before.read(name), New: after.read(name)}}
		content := f.New
		if f.deleted() {
			content = f.Old
		}
		f.role, f.parts = ecosystem.Classify(name, content), ecosystem.Changed(name, f.Old, f.New)
		c.files = append(c.files, f)
		c.byPath[name] = f
	}
	c.markMoves()
	return c
}

// markMoves wants a fixture to keep its name, or swapping one golden file for another would pass for a move.
func (c *change) markMoves() {
	identity := func(f *file, content []byte) string {
		if f.role == source.Test {
			return digest(content)
		}
		return path.Base(f.Path) + digest(content)
	}
	arrived := map[string][]*file{}
	for _, f := range c.where((*file).added) {
		id := identity(f, f.New)
		arrived[id] = append(arrived[id], f)
	}
	for _, f := range c.where((*file).deleted) {
		if id := identity(f, f.Old); len(arrived[id]) > 0 {
			f.moved = true
			arrived[id][0].moved = true
			arrived[id] = arrived[id][1:]
		}
	}
}

// pinScripts makes harness of the files that a check's command goes through, whatever they look like.
func (c *change) pinScripts(check runner.Check) {
	for _, f := range c.scripts(check) {
		if f.role != source.Mixed && !f.crosses() {
			f.role = source.Harness
			f.parts = source.Parts{Harness: true}
		}
	}
}

// scripts returns the changed files that the check's command went through in the old tree.
func (c *change) scripts(check runner.Check) []*file {
	return c.where(func(f *file) bool {
		return slices.Contains(check.Scripts, f.Path) && !f.added() && f.role != source.Test &&
			(f.role != source.Mixed || f.parts.Harness)
	})
}

func (c *change) where(keep func(*file) bool) []*file { return filter(c.files, keep) }

func (c *change) anyFile(match func(*file) bool) bool { return slices.ContainsFunc(c.files, match) }

func pathsOf(files []*file) []string {
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.Path
	}
	return paths
}

// tree is a read-only view of one snapshot. Looking up definitions is not safe for concurrent use.
type tree struct {
	id   string
	fs   fs.FS
	defs map[string][]source.TestDef
	// testFiles holds the test files that lie directly in a folder.
	testFiles map[string][]string
}

func newTree(id string, files fs.FS) *tree {
	return &tree{id: id, fs: files, defs: map[string][]source.TestDef{}, testFiles: map[string][]string{}}
}

// read returns nil only if there is no such file.
func (t *tree) read(name string) []byte {
	content, err := fs.ReadFile(t.fs, name)
	if err == nil {
		return nonNil(content)
	}
	if info, err := fs.Lstat(t.fs, name); err == nil && !info.IsDir() {
		return []byte{}
	}
	return nil
}

func (t *tree) has(name string) bool {
	_, err := fs.Stat(t.fs, name)
	return err == nil
}

func (t *tree) definitions(name string) []source.TestDef {
	defs, known := t.defs[name]
	if !known {
		if content := t.read(name); len(content) > 0 {
			defs = ecosystem.Tests(name, content)
		}
		t.defs[name] = defs
	}
	return defs
}

func (t *tree) testFilesIn(dir string) []string {
	names, known := t.testFiles[dir]
	if !known {
		entries, _ := fs.ReadDir(t.fs, dir) // a unit that is no folder has none
		for _, entry := range entries {
			if name := path.Join(dir, entry.Name()); !entry.IsDir() && looksLikeTest(name) {
				names = append(names, name)
			}
		}
		t.testFiles[dir] = names
	}
	return names
}

func (t *tree) allTestFiles(dir string) []string {
	var names []string
	_ = fs.WalkDir(t.fs, dir, func(name string, entry fs.DirEntry, err error) error { // a missing folder has none
		if err == nil && !entry.IsDir() && looksLikeTest(name) {
			names = append(names, name)
		}
		return nil
	})
	return names
}

// looksLikeTest goes by the name alone.
func looksLikeTest(name string) bool { return ecosystem.Classify(name, []byte{}) == source.Test }

// definition is where a test is written. Without a Name, only its file is known, if that.
type definition struct {
	file string
	source.TestDef
}

func (d definition) found() bool { return d.Name != "" }

// row is what a reported name adds to the definition's, such as a subtest or parameters.
func (d definition) row(reported string) string {
	at := strings.LastIndex(reported, d.Name)
	if !d.found() || at < 0 {
		return ""
	}
	return reported[at+len(d.Name):]
}

// define finds a test's definition in one of the two trees.
func (c *change) define(in *tree, test runner.Test) definition {
	candidates := append([]string{test.File, test.Unit}, in.testFilesIn(test.Unit)...)
	if test.File == "" {
		candidates = append(candidates, pathsOf(c.where(func(f *file) bool { return f.parts.Tests && paths.Within(test.Unit, f.Path) }))...)
	}
	for _, name := range candidates {
		if name == "" {
			continue
		}
		if def, ok := source.Find(in.definitions(name), test.Name); ok {
			return definition{name, def}
		}
	}
	if test.File == "" && in.read(test.Unit) != nil {
		return definition{file: test.Unit}
	}
	return definition{file: test.File}
}

func filter[T any](list []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range list {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// nonNil keeps an empty list from being written as null.
func nonNil[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func sortedSet(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

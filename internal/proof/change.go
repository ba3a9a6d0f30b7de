package proof

import (
	"path"
	"slices"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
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
	// secrets are the values that it may not come to hold.
	secrets []string
	// reached caches the result of dependents, and is nil until that has been called.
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

// crosses reports whether the file's tests or harness changed. Such a change is also tried on the other tree's code.
func (f *file) crosses() bool { return f.parts.Tests || f.parts.Harness }

// changesCode reports whether the file's product code changed. Documents and lock files do not count, since no test is near
// them.
func (f *file) changesCode() bool {
	return f.parts.Code && (f.role == source.Code || f.role == source.Mixed)
}

// onlyGrew reports whether every old line is still there, in order.
func (f *file) onlyGrew() bool { return source.LinesWithin(f.Old, f.New) }

// onlyShrank reports whether every new line was there before, in order.
func (f *file) onlyShrank() bool { return source.LinesWithin(f.New, f.Old) }

func newChange(before, after *tree, names []string) *change {
	c := &change{old: before, new: after, byPath: map[string]*file{}}
	for _, name := range names {
		f := &file{FileChange: source.FileChange{Path: name, Old: before.read(name), New: after.read(name)}}
		content := f.New
		if f.deleted() {
			content = f.Old
		}
		f.role = ecosystem.Classify(name, content)
		f.parts = ecosystem.Changed(name, f.Old, f.New)
		c.files = append(c.files, f)
		c.byPath[name] = f
	}
	c.markMoves()
	return c
}

// markMoves pairs each deleted file with an added one that has the same bytes. Only a test file may also change its name:
// otherwise swapping one golden file for another would pass for a move.
func (c *change) markMoves() {
	identity := func(f *file, content []byte) string {
		if f.role == source.Test {
			return digest(content)
		}
		return path.Base(f.Path) + digest(content)
	}
	appeared := map[string][]*file{}
	for _, f := range c.where((*file).added) {
		id := identity(f, f.New)
		appeared[id] = append(appeared[id], f)
	}
	for _, f := range c.where((*file).deleted) {
		if id := identity(f, f.Old); len(appeared[id]) > 0 {
			f.moved = true
			appeared[id][0].moved = true
			appeared[id] = appeared[id][1:]
		}
	}
}

// markScriptsAsHarness gives the role of harness to the changed files that a check's command goes through, whatever their names
// suggest.
func (c *change) markScriptsAsHarness(check runner.Check) {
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
		if !slices.Contains(check.Scripts, f.Path) || f.added() || f.role == source.Test {
			return false
		}
		return f.role != source.Mixed || f.parts.Harness
	})
}

func (c *change) where(keep func(*file) bool) []*file { return filter(c.files, keep) }

func (c *change) anyFile(match func(*file) bool) bool { return slices.ContainsFunc(c.files, match) }

func pathsOf(files []*file) []string {
	names := make([]string, len(files))
	for i, f := range files {
		names[i] = f.Path
	}
	return names
}

package proof

import (
	"io/fs"
	"path"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/files/paths"
)

// tree is a read-only view of one snapshot. Looking up definitions is not safe for concurrent use.
type tree struct {
	id   string
	fs   fs.FS
	defs map[string][]source.TestDef
	// testFiles caches the test files that lie directly in a folder.
	testFiles map[string][]string
}

func newTree(id string, files fs.FS) *tree {
	return &tree{id: id, fs: files, defs: map[string][]source.TestDef{}, testFiles: map[string][]string{}}
}

// read returns a file's content. It returns nil only if there is no such file, and no bytes for one that cannot be read.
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

// isLink reports whether a name is a link, or anything else but a plain file.
func (t *tree) isLink(name string) bool {
	info, err := fs.Lstat(t.fs, name)
	return err == nil && !info.Mode().IsRegular()
}

// definitions returns the tests that a file defines.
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

// testFilesIn lists the test files that lie directly in a folder.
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

// allTestFiles lists the test files at any depth in a folder.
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

// looksLikeTest reports whether a file is a test file, going by its path alone.
func looksLikeTest(name string) bool { return ecosystem.Classify(name, []byte{}) == source.Test }

// definition is where a test is written. Without a Name, only its file is known, if that.
type definition struct {
	file string
	source.TestDef
}

func (d definition) found() bool { return d.Name != "" }

// row returns what a reported name adds to the definition's own, such as a subtest or parameters.
func (d definition) row(reported string) string {
	at := strings.LastIndex(reported, d.Name)
	if !d.found() || at < 0 {
		return ""
	}
	return reported[at+len(d.Name):]
}

// define finds a test's definition in one of the two trees. If there is none, the result names only the likeliest file.
func (c *change) define(in *tree, test runner.Test) definition {
	candidates := append([]string{test.File, test.Unit}, in.testFilesIn(test.Unit)...)
	if test.File == "" {
		changedInUnit := c.where(func(f *file) bool { return f.parts.Tests && paths.Within(test.Unit, f.Path) })
		candidates = append(candidates, pathsOf(changedInUnit)...)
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

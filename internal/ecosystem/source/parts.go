package source

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// Parts says which parts of a file differ between two versions. Dependencies count as Code.
type Parts struct{ Code, Tests, Harness bool }

// FileChange is a file before and after. Nil content is an absent file.
type FileChange struct {
	Path     string
	Old, New []byte
}

// Hit is a suspicious place in the new version of a file.
type Hit struct {
	File    string
	Line    int
	Message string
}

// Gists are a file's parts, each as a text that leaves out comments and layout. Two versions of a part mean the same if
// their gists are equal.
type Gists struct{ Code, Tests, Harness string }

// A Splitter takes apart one format that mixes parts. Both methods report false for content
// that they cannot read, and take nil for an absent file.
type Splitter interface {
	Split(content []byte) (Gists, bool)
	Cross(code, tests, harness []byte) ([]byte, bool)
}

func (c *Catalog) splitterFor(file string, role Role) Splitter {
	if inline := c.languageOf(file).Inline; inline != nil && inline.In == role {
		return inline.Splitter
	}
	if manifest, ok := c.manifestOf(file); ok && role == Mixed {
		return manifest.Splitter
	}
	return nil
}

// Changed tells which parts of a file differ. Nil content is an absent file. A change to a file
// of role Other, or to comments or layout alone, changes no part. When a mixed file cannot be
// read, every part that it may hold counts as changed.
func (c *Catalog) Changed(file string, before, after []byte) Parts {
	if sameFile(before, after) {
		return Parts{}
	}
	role := c.roleByPath(file)
	if s := c.splitterFor(file, role); s != nil {
		a, okBefore := s.Split(before)
		b, okAfter := s.Split(after)
		if okBefore && okAfter {
			return Parts{a.Code != b.Code, a.Tests != b.Tests, a.Harness != b.Harness}
		}
		return Parts{Code: role != Test, Tests: role != Mixed, Harness: role != Code}
	}
	if before != nil && after != nil && c.fileGist(file, role, before) == c.fileGist(file, role, after) {
		return Parts{}
	}
	return Parts{Code: role == Code || role == Dependency, Tests: role == Test || role == Fixture, Harness: role == Harness}
}

// Cross builds a file from the code of one version, the tests of another and the harness of a
// third. Nil, as an argument or as the result, is an absent file. Inline tests and settings exist
// only where their file does, and a doctest only where its item does. Cross reports false when a
// version cannot be split.
func (c *Catalog) Cross(file string, code, tests, harness []byte) ([]byte, bool) {
	if sameFile(code, tests) && sameFile(code, harness) {
		return code, true
	}
	role := c.roleByPath(file)
	if s := c.splitterFor(file, role); s != nil {
		if code == nil && role != Test {
			if c.Classify(file, tests) == Test {
				return tests, true
			}
			return nil, true
		}
		return s.Cross(code, tests, harness)
	}
	switch role {
	case Test, Fixture:
		return tests, true
	case Harness:
		return harness, true
	}
	return code, true
}

func sameFile(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// fileGist returns a text that is equal for two versions of a file that mean the same. Data counts byte for byte.
func (c *Catalog) fileGist(file string, role Role, content []byte) string {
	lang := c.languageOf(file)
	folders := strings.Split(path.Dir(file), "/")
	isData := role == Fixture && (!lang.readable() || c.fixtureFolders.hasAny(folders) || AnyNamed(folders, dataFolders))
	switch {
	case isData || len(content) > MaxSource || bytes.IndexByte(content, 0) >= 0:
		return string(content)
	case lang.readable():
		u := Parse(lang, content)
		return u.Gist(u.All()) + u.Directives(0, len(content))
	case role == Harness && c.hashCommented.has(path.Base(file)):
		return WithoutCommentLines(PlainText(content))
	}
	return PlainText(content)
}

// PlainText gives content without a byte order mark and with Unix line ends.
func PlainText(content []byte) string {
	return strings.ReplaceAll(strings.TrimPrefix(string(content), ByteOrderMark), "\r\n", "\n")
}

// WithoutCommentLines drops blank lines and those that start with # or a semicolon.
func WithoutCommentLines(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if trimmed := strings.TrimSpace(line); trimmed != "" && trimmed[0] != '#' && trimmed[0] != ';' {
			b.WriteString(strings.TrimRight(line, " \t\n") + "\n")
		}
	}
	return b.String()
}

// LinesWithin reports whether each line of part that is not blank occurs in whole, in the same order. Indentation is
// ignored.
func LinesWithin(part, whole []byte) bool {
	rest := bytes.Split(whole, []byte("\n"))
	for line := range bytes.Lines(part) {
		line = bytes.TrimSpace(line)
		if len(line) == 0 {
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

// InlineTests gives the tests that a file holds beside its code, each on its own line.
func (c *Catalog) InlineTests(file string, content []byte) []byte {
	_, tests := codeAndTests(c.languageOf(file), Code, content)
	return tests
}

package source

import (
	"bytes"
	"path"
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

// gists holds a file's parts in a form that is equal when they mean the same.
type gists struct{ code, tests, harness string }

// A splitter takes apart one format that mixes parts. Both methods report false for content
// that they cannot read, and take nil for an absent file.
type splitter interface {
	split(content []byte) (gists, bool)
	cross(code, tests, harness []byte) ([]byte, bool)
}

func splitterFor(file string, role Role) splitter {
	switch lang := languageOf(file); {
	case role == Code && lang == rust:
		return spliced(rustLayout)
	case role == Test && lang == golang:
		return goTestFile{}
	case role != Mixed:
		return nil
	}
	switch path.Base(file) {
	case "package.json":
		return packageJSON{}
	case "pyproject.toml":
		return tomlFile{harness: pyprojectHarness}
	case "Cargo.toml":
		return tomlFile{tests: cargoTests, harness: cargoHarness}
	case "setup.cfg":
		return spliced(setupCfgLayout)
	case "pom.xml":
		return spliced(pomLayout)
	}
	return spliced(gradleLayout)
}

// Changed tells which parts of a file differ. Nil content is an absent file. A change to a file
// of role Other, or to comments or layout alone, changes no part. When a mixed file cannot be
// read, every part that it may hold counts as changed.
func Changed(file string, before, after []byte) Parts {
	if sameFile(before, after) {
		return Parts{}
	}
	role := roleByPath(file)
	if s := splitterFor(file, role); s != nil {
		a, okBefore := s.split(before)
		b, okAfter := s.split(after)
		if okBefore && okAfter {
			return Parts{a.code != b.code, a.tests != b.tests, a.harness != b.harness}
		}
		return Parts{Code: role != Test, Tests: role != Mixed, Harness: role != Code}
	}
	if before != nil && after != nil && fileGist(file, role, before) == fileGist(file, role, after) {
		return Parts{}
	}
	return Parts{Code: role == Code || role == Dependency, Tests: role == Test || role == Fixture, Harness: role == Harness}
}

// Cross builds a file from the code of one version, the tests of another and the harness of a
// third. Nil, as an argument or as the result, is an absent file. Inline tests and settings exist
// only where their file does, and a doctest only where its item does. Cross reports false when a
// version cannot be split.
func Cross(file string, code, tests, harness []byte) ([]byte, bool) {
	if sameFile(code, tests) && sameFile(code, harness) {
		return code, true
	}
	role := roleByPath(file)
	if s := splitterFor(file, role); s != nil {
		if code == nil && role != Test {
			if Classify(file, tests) == Test {
				return tests, true
			}
			return nil, true
		}
		return s.cross(code, tests, harness)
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

func fileGist(file string, role Role, content []byte) string {
	lang, folders := languageOf(file), strings.Split(path.Dir(file), "/")
	isData := role == Fixture && (lang == unknown || anyNamed(folders, fixtureFolders+" "+dataFolders))
	switch {
	case isData || len(content) > maxSource || bytes.IndexByte(content, 0) >= 0:
		return string(content)
	case lang != unknown:
		u := parse(lang, content)
		return u.gist(u.all()) + u.directives(0, len(content))
	case role == Harness && named(path.Base(file), "*.toml *.ini *.properties .coveragerc .flake8 *akefile *.mk .golangci.y*ml"):
		return withoutCommentLines(plainText(content))
	}
	return plainText(content)
}

// plainText gives content without a byte order mark and with Unix line ends.
func plainText(content []byte) string {
	return strings.ReplaceAll(strings.TrimPrefix(string(content), byteOrderMark), "\r\n", "\n")
}

func withoutCommentLines(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if trimmed := strings.TrimSpace(line); trimmed != "" && trimmed[0] != '#' && trimmed[0] != ';' {
			b.WriteString(strings.TrimRight(line, " \t\n") + "\n")
		}
	}
	return b.String()
}

// directives gives the comments between two byte offsets that a compiler, runner or linter reads.
func (u *unit) directives(start, end int) string {
	var b strings.Builder
	cgo := u.lang == golang && strings.Contains(u.src[start:end], `import "C"`)
	outputLine := -1 // the last line so far of an example's expected output
	for _, c := range u.commentsBetween(start, end) {
		text := strings.TrimSpace(strings.TrimLeft(c.text, "/*#"))
		if u.lang == golang && (c.line == outputLine+1 || hasAnyPrefix(strings.ToLower(text), "output:", "unordered output:")) {
			outputLine = c.line
		}
		if cgo || c.line == outputLine || isDirective(text) {
			b.WriteString("\n" + strings.Join(strings.Fields(text), " "))
		}
	}
	return b.String()
}

func isDirective(text string) bool {
	return hasAnyPrefix(text, "go:", "+build", "export ", "nolint", "lint:", "noqa", "type:", "pylint:", "ruff:", "mypy:", "flake8:",
		"eslint", "@ts-", "<reference", "shellcheck ", "bats ", "!/") ||
		strings.Contains(text, "@jest-environment") || strings.Contains(text, "@vitest-environment") || strings.Contains(text, "@jsx")
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

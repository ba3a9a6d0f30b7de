package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

// Litter is what tools leave behind, and is no part of a change even where nothing ignores it. Tracked files, and any
// rule of the project's, override it.
const Litter = `__pycache__/
.pytest_cache/
.mypy_cache/
.ruff_cache/
.hypothesis/
.tox/
.nox/
.coverage
/*.egg-info/
/src/*.egg-info/
/.venv/
/node_modules/
.nyc_output/
.eslintcache
*.tsbuildinfo
.gradle/
.phpunit.cache/
.phpunit.result.cache
.DS_Store
`

// DefaultIgnores is what a folder that is no repository leaves out. The folder's .gitignore files can override it.
const DefaultIgnores = Litter + `node_modules/
.venv/
venv/
/target/
`

// ruleSet holds the ignore rules of one folder and links to those above it. It never changes once made.
type ruleSet struct {
	parent   *ruleSet
	base     string
	text     string
	foldCase bool
	rules    []rule // last line first, since the last match decides
}

// rule is one line of an ignore file.
type rule struct {
	glob           string
	prefix, suffix string // literal ends of glob, which rule out most names without a match being run
	negated        bool
	foldersOnly    bool
	anchored       bool // matched against the path below the rule's folder, not the name
}

// newRuleSet adds the rules in text, which apply below the folder base, to parent.
func newRuleSet(parent *ruleSet, base, text string, foldCase bool) *ruleSet {
	if text == "" {
		return parent
	}
	set := &ruleSet{parent: parent, base: base, text: text, foldCase: foldCase}
	if foldCase {
		text = strings.ToLower(strings.ReplaceAll(text, "[:upper:]", "[:lower:]"))
	}
	for line := range strings.SplitSeq(text, "\n") {
		if r, ok := parseRule(line); ok {
			set.rules = append(set.rules, r)
		}
	}
	slices.Reverse(set.rules)
	return set
}

// ignores judges one name in the folder dir. A folder's name ends in a slash. Whether dir itself is ignored is for
// the caller to know.
func (s *ruleSet) ignores(dir, name string) bool {
	name, isFolder := strings.CutSuffix(name, "/")
	for ; s != nil; s = s.parent {
		base := name
		path := dir[len(s.base):] + name
		if s.foldCase {
			base = strings.ToLower(base)
			path = strings.ToLower(path)
		}
		for i := range s.rules {
			if r := &s.rules[i]; r.matches(base, path, isFolder) {
				return !r.negated
			}
		}
	}
	return false
}

func (r *rule) matches(name, path string, isFolder bool) bool {
	if r.anchored {
		name = path
	}
	if r.foldersOnly && !isFolder {
		return false
	}
	if !strings.HasPrefix(name, r.prefix) || !strings.HasSuffix(name, r.suffix) {
		return false
	}
	return doublestar.MatchUnvalidated(r.glob, bytesAsRunes(name))
}

func parseRule(line string) (r rule, ok bool) {
	line = trimUnescapedSpaces(strings.TrimSuffix(line, "\r"))
	if line == "" || line[0] == '#' {
		return r, false
	}
	line, r.negated = strings.CutPrefix(line, "!")
	line, r.foldersOnly = strings.CutSuffix(line, "/")
	r.anchored = strings.Contains(line, "/")
	line = strings.TrimPrefix(line, "/")

	const special = `*?[]\`
	r.prefix = line
	if i := strings.IndexAny(line, special); i >= 0 {
		r.prefix = line[:i]
	}
	r.suffix = strings.TrimPrefix(line[strings.LastIndexAny(line, special)+1:], "/")
	r.glob = toGlob(line)
	return r, line != "" && doublestar.ValidatePattern(r.glob)
}

func trimUnescapedSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && len(trimmed) < len(line) {
		return trimmed + " "
	}
	return trimmed
}

// toGlob translates a gitignore pattern for package doublestar. In git braces are literal, classes may be named, and
// "a/**" does not match "a".
func toGlob(pattern string) string {
	for strings.Contains(pattern, "***") {
		pattern = strings.ReplaceAll(pattern, "***", "**")
	}
	if strings.ContainsAny(pattern, "{}") {
		pattern = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`).Replace(pattern)
	}
	if strings.Contains(pattern, "[:") {
		pattern = strings.NewReplacer("[:alpha:]", "a-zA-Z", "[:digit:]", "0-9", "[:alnum:]", "a-zA-Z0-9",
			"[:lower:]", "a-z", "[:upper:]", "A-Z", "[:xdigit:]", "0-9a-fA-F", "[:space:]", " \t-\r",
			"[:blank:]", " \t", "[:punct:]", "#-/!\":-@[-`|-~\\{", "[:graph:]", `"-~!`, "[:print:]", " -~",
			"[:cntrl:]", "\x01-\x1f\x7f").Replace(pattern)
	}
	if strings.HasSuffix(pattern, "/**") {
		pattern += "/*"
	}
	return bytesAsRunes(pattern)
}

// bytesAsRunes makes a matcher of runes match bytes, as git does.
func bytesAsRunes(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return text
	}
	runes := make([]rune, len(text))
	for i := range runes {
		runes[i] = rune(text[i])
	}
	return string(runes)
}

// readIgnoreFile returns the file's lines in a form that can be joined to others, or "" if it cannot be read.
func readIgnoreFile(path string) string {
	text := strings.TrimPrefix(string(readIfRegular(path)), "\ufeff")
	if text == "" {
		return ""
	}
	return text + "\n"
}

// readGitignore reads dir's .gitignore. Like git, it does not follow a symlink of that name.
func readGitignore(dir string) string {
	path := filepath.Join(dir, ".gitignore")
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return readIgnoreFile(path)
}

// isDotGit reports whether a name is ".git" in any letter case. Git will not check out a tree that has such a name.
func isDotGit(name string) bool { return strings.EqualFold(strings.TrimSuffix(name, "/"), ".git") }

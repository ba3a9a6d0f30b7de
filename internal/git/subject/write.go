package subject

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/files/lazy"
)

// Longest is the most characters that a subject has.
const Longest = 72

// Change is what a subject is written for.
type Change struct {
	// Title is the user's name for the task. Proposed is the author's subject, which is used if there is one.
	Title, Proposed string
	// Type is the Conventional Commits type to use if neither the text nor the files show one.
	Type string
	// Files are from the top of the repository.
	Files []string
}

// Write returns one line of at most Longest characters. A title that has the style's prefix already stands as it is.
func (s Style) Write(c Change) string {
	title := OneLine(c.Title)
	given := parse(title)
	proposed := unquoted(strings.Trim(OneLine(c.Proposed), `"*`))
	switch hasPrefix := given.form != Plain; {
	case hasPrefix && given.form == s.Form:
		return cut(title)
	case proposed != "":
		given = parse(proposed)
	case !s.isKnown, hasPrefix && s.Form == Plain:
		return cut(title)
	}
	return cut(OneLine(s.restyled(given, c)))
}

func (s Style) restyled(given parsed, c Change) string {
	text := given.text
	switch {
	case given.form == Area || given.form == Bracketed:
		if s.Form == Area || s.Form == Bracketed {
			return s.prefixFor(given.scope) + s.cased(text)
		}
		text = given.scope + ": " + text
	case s.Form != Conventional && given.kind == "fix" && beginsWithArticle().MatchString(text):
		text = "fix " + lowered(text) // "fix: a crash" has its verb in the type
	}
	switch s.Form {
	case Plain:
		return s.cased(text)
	case Conventional:
		head := s.typeAndScope(cmp.Or(given.kind, TypeOf(given.text, c.Files), c.Type, "fix"), c.Files)
		return head + given.breaking + ": " + s.cased(text)
	}
	return s.prefixFor(s.areaOf(c.Files)) + s.cased(text)
}

var beginsWithArticle = lazy.Regexp(`(?i)^(an?|the) `)

// unquoted takes away the backticks around a whole line.
func unquoted(line string) string {
	if strings.Count(line, "`") == 2 && strings.HasPrefix(line, "`") && strings.HasSuffix(line, "`") && len(line) > 2 {
		return strings.Trim(line, "`")
	}
	return line
}

func (s Style) typeAndScope(kind string, files []string) string {
	kind = strings.ToLower(kind)
	scope := s.scopeOf(files)
	if scope == kind {
		scope = ""
	}
	if s.mostly(func(e example) bool { return unicode.IsUpper(firstRune(e.kind)) }) {
		kind = strings.ToUpper(kind[:1]) + kind[1:]
	}
	if scope == "" {
		return kind
	}
	return kind + "(" + scope + ")"
}

func (s Style) prefixFor(area string) string {
	switch {
	case area == "":
		return ""
	case s.Form == Bracketed:
		return "[" + area + "] "
	}
	return area + ": "
}

// ordinaryWord matches a first word whose case may be changed, unlike that of parseURL, README or go.mod.
var ordinaryWord = lazy.Regexp(`^\p{L}[\p{Ll}'-]*( |$)`)

func lowered(text string) string { return withFirst(text, unicode.ToLower) }

func withFirst(text string, change func(rune) rune) string {
	if !ordinaryWord().MatchString(text) || strings.HasPrefix(text, "I ") {
		return text
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(change(first)) + text[size:]
}

// cased gives the text the style's first letter and ending.
func (s Style) cased(text string) string {
	if !strings.HasSuffix(text, "..") {
		text = strings.TrimSuffix(text, ".")
	}
	if s.Period && !strings.HasSuffix(text, ".") {
		text += "."
	}
	if s.Lower || !s.Capital && s.Form != Plain {
		return lowered(text)
	}
	return withFirst(text, unicode.ToUpper)
}

type typeRule struct {
	kind    string
	pattern func() *regexp.Regexp
}

var (
	// typesOfFiles apply when every file matches.
	typesOfFiles = []typeRule{
		{"ci", lazy.Regexp(`^\.(github/workflows/|circleci/|gitlab-ci)`)},
		{"docs", lazy.Regexp(`(?i)\.(md|mdx|rst|adoc)$|^docs?/`)},
		{"chore", lazy.Regexp(`^\.|(^|/)(go\.(mod|sum)|package(-lock)?\.json|pnpm-lock\.yaml|(Cargo|pyproject)\.toml|\w+\.lock)$`)},
		{"test", lazy.Regexp(`(^|/)(tests?|__tests__|spec|testdata)/|(^|/)test_|[._](test|spec)\.\w+$`)},
	}
	typesOfText = []typeRule{
		{"feat", lazy.Regexp(`(?i)^(add|implement|support|allow|introduce|create|enable|expose)\b`)},
		{"refactor", lazy.Regexp(`(?i)^(refactor|rename|move|extract|simplify|split|inline|clean|tidy)\b`)},
		{"perf", lazy.Regexp(`(?i)^(speed up|optimi[sz]e)\b`)},
		{"chore", lazy.Regexp(`(?i)^(bump|upgrade)\b`)},
		{"fix", lazy.Regexp(`(?i)^(correct|repair|mend|prevent|avoid|handle|stop|reject|restore|resolve|don't|do not)\b|\b(fix(es|ed)?|bug|crash(es)?|panics?|wrong(ly)?|broken|fails|incorrect(ly)?|regression)\b`)},
	}
)

// TypeOf returns the Conventional Commits type that a change's files or words show, or "".
func TypeOf(text string, files []string) string {
	for _, rule := range typesOfFiles {
		if len(files) > 0 && !slices.ContainsFunc(files, func(file string) bool { return !rule.pattern().MatchString(file) }) {
			return rule.kind
		}
	}
	for _, rule := range typesOfText {
		if rule.pattern().MatchString(text) {
			return rule.kind
		}
	}
	return ""
}

// OneLine replaces each run of spaces and control characters with one space.
func OneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// cut shortens a line that is too long: to its first sentence, or else at a word.
func cut(line string) string {
	runes := []rune(line)
	if len(runes) <= Longest {
		return line
	}
	const shortest = 15
	if end := strings.Index(string(runes[:Longest]), ". "); end >= shortest {
		return string(runes[:Longest])[:end]
	}
	kept := string(runes[:Longest-len("...")])
	if end := strings.LastIndexByte(kept, ' '); end >= shortest {
		kept = kept[:end]
	}
	return strings.TrimRight(kept, ",;:") + "..."
}

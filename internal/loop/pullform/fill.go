// Package pullform finds a repository's pull request template, and fills it in. It does no I/O, and ticks no box.
package pullform

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/lazy"
)

// Answers are what tenon has to say, in Markdown that is safe to post. Any may be empty.
type Answers struct {
	Why, Proof, Left string
	// Closes is the line that closes the task's issue.
	Closes string
}

// section is a heading of a template, and the lines up to the next. The first has no heading.
type section struct {
	heading string
	lines   []string
	answer  string
}

var (
	frontMatter = lazy.Regexp(`(?s)\A---\n\w+:.*?\n---\n`)
	comment     = lazy.Regexp(`(?s)<!--.*?(-->|\z)`)
	heading     = lazy.Regexp(`^ {0,3}#{1,6}\s+\S|^(?:[*-] )?\*\*[^*]+\*\*:?(?: \(.*\))?$|^\*\*[^*]+\*\*: `)
	underline   = lazy.Regexp(`^(={3,}|-{3,})$`)
	fence       = lazy.Regexp("^\\s*(```|~~~)")
	box         = lazy.Regexp(`^(\s*(?:[-*+]|\d+\.)\s+)\[[ xX]?\]`)
	// issueBlank matches a line such as "Fixes # (issue)". One with an example's number would close that issue.
	issueBlank = lazy.Regexp(`(?i)^[\W_]*(clos(e|es|ed)|fix(es|ed)?|resolv(e|es|ed))[\s:*_]*([#(<\[{].*|https?:.*)?$`)
	// closesExample matches such an example inside a longer line.
	closesExample = lazy.Regexp(`(?i)\b((?:clos(?:e|es|ed)|fix(?:es|ed)?|resolv(?:e|es|ed)):?\s+)(#\d)`)
	emptyItem     = lazy.Regexp(`^\s*([-*+]|\d+\.)$`)
	// prose matches a line that is no list, table, rule or code.
	prose    = lazy.Regexp(`^[*_(\[>]*\s?\pL`)
	listItem = lazy.Regexp(`^\s*([-*+]|\d+\.)\s`)
	// isTerms matches what a contributor agrees to, which must stay in sight.
	isTerms = lazy.Regexp(`(?i)by submitting|licen[sc]e|\bCLA\b`)
	// prompt matches a line that only asks for the answer, or holds its place.
	prompt = lazy.Regexp(`(?i)^[\s>*_(\[-]*((please|briefly|describe|explain|provide|include|list|summari[sz]e|replace this|a (clear|brief|short))\b.*|todo|\.\.\.|\d\.|)[\s*_)\]]*$`)

	asksToTick  = lazy.Regexp(`(?i)check ?list|\b(type|kind)s? of\b|\btype\b|breaking|benchmark|screenshot|release.note|changelog`)
	asksProof   = lazy.Regexp(`(?i)\b(test(s|ed|ing)?|verif\w+|validat\w+|proof|evidence|qa)\b`)
	asksIssue   = lazy.Regexp(`(?i)\b(issues?|tickets?|closes|related)\b`)
	asksLeft    = lazy.Regexp(`(?i)\b(notes?|limitations?|caveats?|risks?|follow.?ups?|additional|anything else|other (info\w*|comments)|further|left|known issues)\b`)
	asksWhat    = lazy.Regexp(`(?i)\b(summary|description|describe|overview|what)\b`)
	asksOnlyWhy = lazy.Regexp(`(?i)\b(why|motivation|rationale)\b`)
	asksWhy     = lazy.Regexp(`(?i)\b(why|motivation|context|purpose|problem|rationale|changes?)\b`)
)

// Fill puts each answer under the heading that asks for it. Why comes first if none does, and the others last.
// The template's comments and blanks for an issue are left out, and its boxes are left for a person. It may be empty.
func Fill(template string, a Answers) string {
	sections := split(template)
	var first, last []string
	if !answer(sections, a.Proof, asksProof) {
		last = append(last, "## Proof", a.Proof)
	}
	if !answer(sections, a.Left, asksLeft) {
		last = append(last, "## Left", a.Left)
	}
	if !answer(sections, a.Why, asksWhat, asksWhy) {
		first = append(first, a.Why)
	}
	if !answer(sections, a.Closes, asksIssue) {
		last = append(last, a.Closes)
	}
	// One text says both what and why, and a template may ask for each.
	if a.Why != "" && first == nil {
		answer(sections, "See the description.", asksOnlyWhy)
	}
	var middle []string
	for _, s := range sections {
		middle = append(middle, s.heading, s.answer, s.rest())
	}
	if strings.Contains(strings.Join(middle, ""), "[ ]") {
		last = append(last, "_tenon has ticked no box; those are for a person._")
	}
	return strings.Join(slices.DeleteFunc(slices.Concat(first, middle, last), func(part string) bool { return part == "" }), "\n\n")
}

// answer gives the text to the first free section that asks for it, by the earliest pattern. It reports whether the text is dealt with.
func answer(sections []section, text string, patterns ...func() *regexp.Regexp) bool {
	if text == "" {
		return true
	}
	for _, asks := range patterns {
		for i, s := range sections {
			if s.answer == "" && asks().MatchString(s.heading) && !asksToTick().MatchString(s.heading) {
				sections[i].answer = text
				return true
			}
		}
	}
	return false
}

func split(template string) []section {
	template = strings.ReplaceAll(strings.TrimPrefix(template, "\ufeff"), "\r\n", "\n")
	template = comment().ReplaceAllString(frontMatter().ReplaceAllString(template, ""), "")
	lines := strings.Split(template, "\n")
	sections := []section{{}}
	openFence := ""
	for i := 0; i < len(lines); i++ {
		line := strings.TrimRight(lines[i], " \t")
		current := &sections[len(sections)-1]
		switch mark := strings.TrimSpace(fence().FindString(line)); {
		case openFence != "" || mark != "":
			openFence = toggled(openFence, mark)
			current.lines = append(current.lines, line)
		case heading().MatchString(line):
			sections = append(sections, section{heading: line})
		case line != "" && !box().MatchString(line) && i+1 < len(lines) && underline().MatchString(lines[i+1]):
			i++
			sections = append(sections, section{heading: line + "\n" + lines[i]})
		case !issueBlank().MatchString(line) && !emptyItem().MatchString(line):
			line = closesExample().ReplaceAllString(line, "${1}\u200b$2")
			current.lines = append(current.lines, box().ReplaceAllString(line, "$1[ ]"))
		}
	}
	// A block that is left open would swallow the answers after it.
	last := &sections[len(sections)-1]
	last.lines = append(last.lines, openFence)
	return sections
}

// toggled returns the fence that is open after a line with that mark, which may be empty.
func toggled(open, mark string) string {
	switch open {
	case "":
		return mark
	case mark:
		return ""
	}
	return open
}

// rest is what the template has under the heading, without the request for an answer that has been given.
func (s section) rest() string {
	lines := slices.Clone(s.lines)
	if s.answer != "" {
		// The first paragraph is that request, whatever its words.
		for len(lines) > 0 && lines[0] == "" {
			lines = lines[1:]
		}
		for len(lines) > 0 && prose().MatchString(lines[0]) && !listItem().MatchString(lines[0]) && !isTerms().MatchString(lines[0]) {
			lines = lines[1:]
		}
		lines = slices.DeleteFunc(lines, func(line string) bool { return line != "" && prompt().MatchString(line) })
	}
	lines = slices.CompactFunc(lines, func(a, b string) bool { return a+b == "" })
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

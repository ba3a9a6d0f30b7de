// Package closing reads an author's last message, for commits, pull requests and a loop's board.
//
// The built-in blueprints ask for parts that begin with "Subject:", "Why:", "Left:" and "Lesson:". A message without them is read
// as well as may be. All of it is a model's claim, which the caller must make inert.
package closing

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/lazy"
)

// Message is what an author said of its change. Any part may be empty.
type Message struct {
	// Subject is one line for the commit.
	Subject string
	// Why is the reason for the change and what it does: all that belongs to no other part.
	Why string
	// Left is what is undone, assumed or at risk.
	Left string
	// Lesson is one line that later authors in the project should know.
	Lesson string
}

type part int

const (
	why part = iota
	subject
	left
	lesson
	// tested is the author's account of the tests. It is dropped, as the proof takes its place.
	tested
)

var (
	// labelled matches "Left: text", with any list mark and emphasis, and heading "## Left" or "**Left**".
	labelled = lazy.Regexp("^(?:[-*] +|#+ +)?[*_`]*([A-Za-z][A-Za-z' /]{1,30}?)[*_`]*:(?:[*_`]+(?: +|$)| +|$)(.*)$")
	heading  = lazy.Regexp(`^(?:#+ +[*_]*([^*_]+)[*_]*|\*\*([^*]+)\*\*)$`)

	labels = map[part]func() *regexp.Regexp{
		subject: lazy.Regexp(`^(commit )?subject$`),
		why:     lazy.Regexp(`^(why|summary|what changed|changes( made)?|(root )?cause)$`),
		left:    lazy.Regexp(`^((anything |what is |what's |what was )?left( to do| undone| out)?|caveats?|(known )?limitations?|not done|remaining( work)?|assumptions?|follow ?ups?|notes?)$`),
		lesson:  lazy.Regexp(`^lessons?$`),
		tested:  lazy.Regexp(`^(tests?( run| results?)?|testing|verification|(what )?i ran|ran|checks)$`),
	}

	nothing  = lazy.Regexp(`(?i)^\PL*(nothing|none|n/a|no)?( (is )?(left|else|remains|to do|to add|outstanding))*\PL*$`)
	sentence = lazy.Regexp(`\S.*?(?:[.!?](?:\s+|$)|$)`)
	// admission matches a sentence in which an author that ignores the parts says what it left.
	admission = lazy.Regexp(`(?i)\b(I (did not|didn't|could not|couldn't|have not|haven't|assumed|left|was unable)|not (yet )?(tested|handled|covered|implemented|supported|verified)|untested|out of scope|still (fails?|needs?)|note that)\b`)
	// chatter matches a line that is talk to the user, and says nothing of the change.
	chatter = lazy.Regexp(`(?i)^((all )?done|perfect|great|finished|(the )?task is (done|complete))[.!]*$|^(let me know|would you like|here('s| is) (a|the) summary)`)
)

// Read splits a message into its parts.
func Read(text string) Message {
	lines := map[part][]string{}
	current := why
	inCode := false
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\r\n")
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			inCode = !inCode
		}
		if !inCode {
			current, line = place(current, line, len(lines[current]) > 0)
		}
		if line != "" || len(lines[current]) > 0 {
			lines[current] = append(lines[current], line)
		}
	}
	m := Message{Subject: oneLine(lines[subject]), Why: joined(lines[why]), Left: joined(lines[left]), Lesson: oneLine(lines[lesson])}
	if lines[left] == nil {
		m.Left = admissions(lines[why])
	}
	return m
}

// place says which part a line belongs to, and returns it without its label. HasBegun is whether the current part has a line.
func place(current part, line string, hasBegun bool) (part, string) {
	if found := labelled().FindStringSubmatch(line); found != nil {
		if named, isKnown := partNamed(found[1]); isKnown {
			return named, found[2]
		}
	}
	if found := heading().FindStringSubmatch(line); found != nil {
		if named, isKnown := partNamed(found[1] + found[2]); isKnown {
			return named, ""
		}
		return why, strings.TrimSuffix(found[1]+found[2], ":") + ":"
	}
	switch {
	case chatter().MatchString(line):
		return current, ""
	case !hasBegun:
	case current == subject, current == lesson && line == "", current == tested && !strings.HasPrefix(strings.TrimSpace(line), "- "):
		return why, line
	}
	return current, line
}

func partNamed(label string) (_ part, isKnown bool) {
	label = strings.ToLower(strings.TrimSpace(label))
	for named, pattern := range labels {
		if pattern().MatchString(label) {
			return named, true
		}
	}
	return why, false
}

// joined is empty for a part that says only "nothing".
func joined(lines []string) string {
	text := strings.TrimSpace(strings.Join(slices.CompactFunc(slices.Clone(lines), func(a, b string) bool { return a+b == "" }), "\n"))
	if nothing().MatchString(text) {
		return ""
	}
	return text
}

func oneLine(lines []string) string { return strings.Join(strings.Fields(joined(lines)), " ") }

func admissions(lines []string) string {
	var found []string
	for _, line := range lines {
		for _, said := range sentence().FindAllString(strings.TrimLeft(line, "-* "), -1) {
			if admission().MatchString(said) {
				found = append(found, strings.TrimSpace(said))
			}
		}
	}
	return strings.Join(found, " ")
}

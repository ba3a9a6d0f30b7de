// Package subject writes a commit's subject in the style of a repository's history. It does no I/O.
//
//	line := subject.Learn(history).Write(subject.Change{Title: "Reject an empty cart", Files: files})
package subject

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/files/lazy"
)

// Commit is one of the history's, with the files that it changed.
type Commit struct {
	Subject string
	Files   []string
}

// Form is what stands before a subject's text.
type Form int

// The forms, as in "Add x", "feat(cart): add x", "cart: add x" and "[cart] Add x".
const (
	Plain Form = iota
	Conventional
	Area
	Bracketed
)

const (
	// fewest is how many commits it takes to show a style.
	fewest = 3
	// fading is how much a commit counts beside the next newer one, so that a project which has changed its style is followed.
	fading = 0.88
)

// Style is how a repository writes its subjects. The zero value leaves a title as it is.
type Style struct {
	Form Form
	// Capital and Lower are how the text begins. At most one is set.
	Capital, Lower bool
	// Period is set if the text ends with one.
	Period bool

	isKnown bool
	// examples are the commits that have the form, newest first.
	examples []example
}

// parsed is a subject in its pieces. Scope is also the area.
type parsed struct {
	form              Form
	kind, scope, text string
	// breaking is "!" or empty.
	breaking string
}

type example struct {
	parsed
	files []string
}

var (
	conventional = lazy.Regexp(`^(?i:(feat|fix|docs?|style|refactor|perf|tests?|build|ci|chore|revert))(?:\(([^()]+)\))?(!?): +(.+)$`)
	area         = lazy.Regexp(`^([\w./*{},+-]{1,40}(?:, [\w./-]+)*): +(.+)$`)
	bracketed    = lazy.Regexp(`^\[([\w./, -]{1,40})\]:? +(.+)$`)
	// ticket matches a prefix that names one piece of work, which no other commit may borrow.
	ticket = lazy.Regexp(`^([A-Za-z]+-|#|[A-Z])?\d[\d.-]*$`)
	// automatic matches the subjects that tools write.
	automatic  = lazy.Regexp(`(?i)^(merge |revert "|fixup!|squash!|bump |initial commit|(release |version |prepare )?v?\d+\.\d+)|^(update|create|delete) \S+\.\w+$`)
	pullSuffix = lazy.Regexp(` *\(#\d+\)$`)
)

func parse(line string) parsed {
	if found := conventional().FindStringSubmatch(line); found != nil {
		return parsed{form: Conventional, kind: found[1], scope: found[2], breaking: found[3], text: found[4]}
	}
	for form, pattern := range map[Form]func() *regexp.Regexp{Area: area, Bracketed: bracketed} {
		if found := pattern().FindStringSubmatch(line); found != nil {
			return parsed{form: form, scope: found[1], text: found[2]}
		}
	}
	return parsed{text: line}
}

// Learn finds the style of a history, whose newest commit is first.
func Learn(history []Commit) Style {
	var all []example
	for _, commit := range history {
		if line := pullSuffix().ReplaceAllString(strings.TrimSpace(commit.Subject), ""); line != "" && !automatic().MatchString(line) {
			all = append(all, example{parse(line), commit.Files})
		}
	}
	if len(all) < fewest {
		return Style{}
	}
	s := Style{Form: commonForm(all), isKnown: true}
	for _, e := range all {
		// "docs: x" is an area too, where others are.
		if s.Form == Area && e.form == Conventional && e.scope == "" {
			e.parsed = parsed{form: Area, scope: e.kind, text: e.text}
		}
		if e.form == s.Form {
			s.examples = append(s.examples, e)
		}
	}
	s.Capital = s.mostly(func(e example) bool { return unicode.IsUpper(firstRune(e.text)) })
	s.Lower = s.mostly(func(e example) bool { return unicode.IsLower(firstRune(e.text)) })
	s.Period = s.mostly(func(e example) bool { return strings.HasSuffix(e.text, ".") })
	return s
}

func commonForm(examples []example) Form {
	shareOf := func(form Form) float64 { return share(examples, func(e example) bool { return e.form == form }) }
	switch {
	case shareOf(Bracketed) > 0.5:
		return Bracketed
	case shareOf(Conventional)+shareOf(Area) <= shareOf(Plain):
		return Plain
	case shareOf(Conventional) > shareOf(Area):
		return Conventional
	}
	return Area
}

// share is the part of the examples that are so, with the newest counting most.
func share(examples []example, is func(example) bool) float64 {
	var part, whole float64
	weight := 1.0
	for _, e := range examples {
		if is(e) {
			part += weight
		}
		whole += weight
		weight *= fading
	}
	return part / max(whole, 1)
}

func (s Style) mostly(is func(example) bool) bool { return share(s.examples, is) > 0.5 }

func firstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

// scopeOf returns the scope that most commits to those files had, if most had one. It never makes one up.
func (s Style) scopeOf(files []string) string {
	votes := map[string]float64{}
	var total float64
	for _, e := range s.examples {
		if e.scope == "" && s.Form != Conventional || ticket().MatchString(e.scope) {
			continue
		}
		weight := likeness(files, e.files) * likeness(e.files, files)
		votes[e.scope] += weight
		total += weight
	}
	if total == 0 {
		return ""
	}
	best := slices.MaxFunc(slices.Sorted(maps.Keys(votes)), func(a, b string) int { return cmp.Compare(votes[a], votes[b]) })
	// A scope may be left out, so a doubtful one is. An area may not.
	if s.Form == Conventional && 2*votes[best] <= total {
		return ""
	}
	return best
}

// likeness is the share of files that others has too. A file that only has a neighbour there counts for little.
func likeness(files, others []string) float64 {
	const neighbour, mostCompared = 0.2, 50
	files = files[:min(len(files), mostCompared)]
	others = others[:min(len(others), mostCompared)]
	var sum float64
	for _, file := range files {
		folder := path.Dir(file)
		switch {
		case slices.Contains(others, file):
			sum++
		case folder != "." && slices.ContainsFunc(others, func(other string) bool { return path.Dir(other) == folder }):
			sum += neighbour
		}
	}
	return sum / float64(max(len(files), 1))
}

// areaOf names the files' folder where the history's areas are folders, and otherwise goes by the commits to those files.
func (s Style) areaOf(files []string) string {
	folder := commonFolder(files)
	switch {
	case folder != "" && s.mostly(func(e example) bool { return e.scope == commonFolder(e.files) }):
		return folder
	case s.mostly(func(e example) bool { return ticket().MatchString(e.scope) }):
		return ""
	case folder == "":
		return s.scopeOf(files)
	}
	return cmp.Or(s.scopeOf(files), path.Base(folder))
}

// commonFolder is the deepest that holds all the files, or "" for the top.
func commonFolder(files []string) string {
	if len(files) == 0 {
		return ""
	}
	for folder := path.Dir(files[0]); folder != "." && folder != "/"; folder = path.Dir(folder) {
		if !slices.ContainsFunc(files, func(file string) bool { return !strings.HasPrefix(file, folder+"/") }) {
			return folder
		}
	}
	return ""
}

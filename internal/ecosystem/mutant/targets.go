package mutant

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

// Revision is a file before and after a change. A file that did not exist has no text.
type Revision struct{ Old, New *File }

// IsOpaque reports whether either version is.
func (r Revision) IsOpaque() bool { return r.Old.Opaque || r.New.Opaque }

// Target is a function to break, or a changed place outside the changed functions.
type Target struct {
	File *File
	// Function is nil for a place outside.
	Function *Function
	Line     int
	// Excused is set if nobody expects a test to notice the change, as when it only adds logging.
	Excused bool
	// Entry tells whether the function ran.
	Entry Place
	// Lines are those of the function's changed lines that can run.
	Lines []Line
	// Words are the names and values that a place outside brings in.
	Words []string
	// Mutants are in the order in which to try them.
	Mutants []*Mutant
}

// Line is a line of code, with the place that tells whether it ran.
type Line struct {
	Number int
	Place  Place
}

// Mutant is one way to break a target.
type Mutant struct {
	Target *Target
	Kind   Kind
	Line   int
	// Place tells whether the broken code runs.
	Place Place
	// What says what was done, so as to follow "with": "`<=` made `<`".
	What string
	// Edit is made to the file. For Emptied and Refilled it inserts a statement, after which the rest of the body never runs.
	Edit Edit
}

// Kind is a class of mutants.
type Kind int

// The kinds.
const (
	// Emptied leaves a function at once, with the blankest result.
	Emptied Kind = iota
	// Refilled does so with another result.
	Refilled
	// TakenBack is a function's old body, or the old lines of a place outside.
	TakenBack
	// Fine is a small change to one statement.
	Fine
	// Spoiled gives a wrong result of the right shape. It may change nothing, so it serves only to compare two tests.
	Spoiled
)

// Name names the target in a sentence.
func (t *Target) Name() string {
	switch {
	case t.Function == nil:
		return fmt.Sprintf("the change at line %d", t.Line)
	case t.Function.Name == "":
		return fmt.Sprintf("the function at line %d", t.Line)
	}
	return t.Function.Name
}

// Changes returns what a change gives to break, in the order of the files. A function that only moved or was renamed is none of it,
// nor is an opaque file.
func Changes(revisions []Revision) []*Target {
	revisions = slices.DeleteFunc(slices.Clone(revisions), Revision.IsOpaque)
	before := map[string]int{}
	for _, r := range revisions {
		for _, fn := range r.Old.Functions {
			before[fn.Name+"\x00"+fn.gist]++
		}
	}
	// Bodies that went missing under their name may turn up under another.
	isNew := map[*Function]bool{}
	for _, r := range revisions {
		for _, fn := range r.New.Functions {
			identity := fn.Name + "\x00" + fn.gist
			isNew[fn] = before[identity] <= 0
			before[identity]--
		}
	}
	missing := map[string]bool{}
	for identity, count := range before {
		_, gist, _ := strings.Cut(identity, "\x00")
		missing[gist] = missing[gist] || count > 0
	}
	var targets []*Target
	for _, r := range revisions {
		changed := slices.DeleteFunc(slices.Clone(r.New.Functions), func(fn *Function) bool {
			wasRenamed := missing[fn.gist] && r.predecessor(fn) == nil
			return !isNew[fn] || wasRenamed
		})
		targets = append(targets, r.targets(changed)...)
	}
	return targets
}

// Whole returns a target for each of the file's functions, as if all were new.
func (f *File) Whole() []*Target {
	var targets []*Target
	lines := f.codeLines()
	for _, fn := range f.Functions {
		t := fn.target(lines)
		t.addSpoiled()
		targets = append(targets, t)
	}
	return targets
}

func (r Revision) targets(changed []*Function) []*Target {
	hunks := hunksBetween(r.Old, r.New)
	var added []codeLine
	for _, h := range hunks {
		added = append(added, h.added...)
	}
	var targets []*Target
	for _, fn := range changed {
		t := fn.target(added)
		if old := r.predecessor(fn); old != nil {
			t.Excused = t.Excused || old.keenGist == fn.keenGist
			if !isStub(old.File.Slice(old.Body)) {
				t.addTakenBack(old, hunks)
			}
		}
		targets = append(targets, t)
	}
	for _, h := range hunks {
		if t := r.outside(h, changed); t != nil {
			targets = append(targets, t)
		}
	}
	return targets
}

// predecessor returns the old function of the same name that the new file no longer has as it was. Of several it takes the nearest.
func (r Revision) predecessor(fn *Function) (nearest *Function) {
	distance := func(old *Function) int {
		lines := r.Old.Line(old.Start) - r.New.Line(fn.Start)
		return max(lines, -lines)
	}
	for _, old := range r.Old.Functions {
		if old.Name != fn.Name || old.IsExpression != fn.IsExpression {
			continue
		}
		remains := slices.ContainsFunc(r.New.Functions, func(other *Function) bool { return other.Name == old.Name && other.gist == old.gist })
		if !remains && (nearest == nil || distance(old) < distance(nearest)) {
			nearest = old
		}
	}
	return nearest
}

// makeGist gives the function's own statements without comments and layout.
func (fn *Function) makeGist(withDull bool) string {
	f := fn.File
	var b strings.Builder
	previous := -1
	for _, t := range fn.ownTokens() {
		if !withDull && f.isDullAt(t.Start) || source.OneOf(t.Text, "; ,") {
			continue
		}
		// Indents may be all that says where a block ends.
		if at := f.statementAt(t.Start); at != previous && at >= 0 && f.Statements[at].Start == t.Start {
			b.WriteString(strings.Repeat(">", f.depthIn(fn, at)))
			previous = at
		}
		if t.Kind == source.Quoted && f.Dialect.Language.EitherQuote {
			t.Text = strings.ReplaceAll(t.Text, "'", `"`)
		}
		b.WriteString(t.Text + " ")
	}
	return b.String()
}

// depthIn counts the statements of a function that lie around one.
func (f *File) depthIn(fn *Function, statement int) (depth int) {
	for at := f.Statements[statement].parent; at >= 0 && fn.Body.holds(f.Statements[at].Start); at = f.Statements[at].parent {
		depth++
	}
	return depth
}

// target returns the function as a target whose changed lines are those among the given ones that lie in it.
func (fn *Function) target(lines []codeLine) *Target {
	f := fn.File
	t := &Target{File: f, Function: fn, Line: f.Line(fn.Start), Entry: f.placeOf(fn.Body.Start), Excused: fn.keenGist == "" || mayBeBlank(fn.gist)}
	for i, statement := range f.Dialect.Empty(fn) {
		m := &Mutant{Target: t, Kind: Emptied, Line: t.Line, Place: t.Entry, What: t.Name() + " emptied", Edit: Insert(fn.Body.Start, statement)}
		if i > 0 {
			m.Kind = Refilled
		}
		t.Mutants = append(t.Mutants, m)
	}
	var own [][]source.Token
	for _, line := range lines {
		if line.End <= fn.Body.Start || line.Start >= fn.Body.End {
			continue
		}
		tokens := slices.DeleteFunc(slices.Clone(f.tokensIn(line.Span)), func(token source.Token) bool {
			return f.functionAt(token.Start) != fn || f.isDullAt(token.Start)
		})
		own = append(own, tokens)
		if at := slices.IndexFunc(tokens, canRun); at >= 0 && !source.OneOf(tokens[at].Text, "case default catch except rescue") {
			t.Lines = append(t.Lines, Line{f.Line(tokens[at].Start), f.placeOf(tokens[at].Start)})
		}
	}
	t.addFine(own)
	return t
}

// canRun reports whether a token does more than open or close a block.
func canRun(t source.Token) bool {
	return t.Kind != source.Punct && !source.OneOf(t.Text, "else try finally do begin ensure")
}

// addTakenBack adds the function's old body and, if several hunks changed it, each of those by itself.
func (t *Target) addTakenBack(old *Function, hunks []hunk) {
	body := t.Function.Body
	whole := &Mutant{
		Target: t, Kind: TakenBack, Line: t.Line, Place: t.Entry, What: "the change to " + t.Name() + " taken back",
		Edit: Edit{body, old.File.Slice(old.Body)},
	}
	firstFine := slices.IndexFunc(t.Mutants, func(m *Mutant) bool { return m.Kind == Fine })
	if firstFine < 0 {
		firstFine = len(t.Mutants)
	}
	var parts []*Mutant
	for _, h := range hunks {
		edit := h.takeBack(old.File)
		isDull := len(h.added) > 0 && !slices.ContainsFunc(h.added, func(line codeLine) bool { return !t.File.isDullAt(line.first) })
		if edit.Start > body.Start && edit.End < body.End && t.File.functionAt(edit.Start) == t.Function && !isDull && h.keepsBrackets(old.File, t.File) {
			parts = append(parts, &Mutant{Target: t, Kind: Fine, Line: t.File.Line(h.at), Place: t.Entry, What: "this hunk taken back", Edit: edit})
		}
	}
	if len(parts) < 2 {
		parts = nil
	}
	t.Mutants = slices.Concat(t.Mutants[:firstFine], []*Mutant{whole}, t.Mutants[firstFine:], parts)
}

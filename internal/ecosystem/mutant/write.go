package mutant

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// Edit replaces a span of a file.
type Edit struct {
	Span
	Text string
}

// Insert returns the edit that adds text at an offset.
func Insert(offset int, text string) Edit { return Edit{Span{offset, offset}, text} }

// apply makes edits that do not overlap. Insertions at one offset keep their order.
func apply(text string, edits []Edit) string {
	plain := make([]runner.Edit, len(edits))
	for i, e := range edits {
		plain[i] = runner.Edit{Start: e.Start, End: e.End, Text: e.Text}
	}
	return runner.ApplyEdits(text, plain)
}

// edits gives the insertions that the functions need in order to call the support.
func (s Support) edits(f *File, functions []*Function) (edits []Edit) {
	if s.InFile != nil {
		edits = s.InFile(f)
	}
	for _, fn := range f.Functions {
		if s.InFunction != "" && slices.Contains(functions, fn) {
			edits = append(edits, Insert(fn.Body.Start, s.InFunction))
		}
	}
	return edits
}

// Probed returns the file with a probe at each of its places that has a number.
func (f *File) Probed(numbers map[Place]int) []byte {
	var functions []*Function
	var marks []Edit
	for _, place := range slices.SortedFunc(maps.Keys(numbers), func(a, b Place) int { return numbers[a] - numbers[b] }) {
		if place.File == f {
			s := f.Statements[place.statement]
			functions = append(functions, f.functionAt(s.Start))
			marks = append(marks, f.Dialect.Probes.Mark(f, s, numbers[place])...)
		}
	}
	// A brace that closes one statement comes before the probe of the next.
	opens := func(e Edit) int { return len(strings.TrimPrefix(e.Text, " }")) }
	slices.SortStableFunc(marks, func(a, b Edit) int { return cmp.Or(a.Start-b.Start, min(opens(a), 1)-min(opens(b), 1)) })
	return []byte(apply(f.Text, append(f.Dialect.Probes.edits(f, functions), marks...)))
}

// CanSwitch reports whether the mutant can be part of a switched file.
func (m *Mutant) CanSwitch() bool {
	fn := m.Target.Function
	return fn != nil && !fn.NoSwitch && fn.File.Dialect.Switch != nil
}

// Switched is a file whose mutants are chosen at run time.
type Switched struct {
	Content []byte
	// lines has the first and the last line of each mutant's copy.
	lines map[*Mutant][2]int
}

// Switched returns the file with a copy for each of its mutants that has a number. The functions' own text stays as it is, so a test
// that only reads the source finds no difference between the mutants.
func (f *File) Switched(numbers map[*Mutant]int) Switched {
	var mutants []*Mutant
	var functions []*Function
	for m := range numbers {
		if m.Target.File == f {
			mutants = append(mutants, m)
			functions = append(functions, m.Target.Function)
		}
	}
	slices.SortFunc(mutants, func(a, b *Mutant) int {
		return cmp.Or(a.Target.Function.Body.Start-b.Target.Function.Body.Start, numbers[a]-numbers[b])
	})
	edits := f.Dialect.Switch.edits(f, functions)
	support := slices.Clone(edits)
	s := Switched{lines: map[*Mutant][2]int{}}
	inCopies := 0
	for _, m := range mutants {
		fn := m.Target.Function
		text := f.Dialect.Switch.Copy(fn, m.body(), numbers[m])
		edits = append(edits, Insert(fn.Body.Start, text))
		first := f.Line(fn.Body.Start) + inCopies
		for _, e := range support {
			if e.Start <= fn.Body.Start {
				first += strings.Count(e.Text, "\n")
			}
		}
		inCopies += strings.Count(text, "\n")
		s.lines[m] = [2]int{first, first + strings.Count(text, "\n") - 1}
	}
	s.Content = []byte(apply(f.Text, edits))
	return s
}

// At returns the mutant whose copy holds a line, or nil.
func (s Switched) At(line int) *Mutant {
	for m, lines := range s.lines {
		if lines[0] <= line && line <= lines[1] {
			return m
		}
	}
	return nil
}

// body returns the broken body of the mutant's function.
func (m *Mutant) body() string {
	if m.Kind == Emptied || m.Kind == Refilled {
		return m.Edit.Text
	}
	body := m.Target.Function.Body
	shifted := Edit{Span{m.Edit.Start - body.Start, m.Edit.End - body.Start}, m.Edit.Text}
	return apply(m.Target.File.Slice(body), []Edit{shifted})
}

// Alone returns a file with the mutants written into it. They must be of that file, and must not overlap. Lines that a mutant
// takes from a function stay as comments, so that a test which only searches the source does not seem to notice.
func Alone(mutants ...*Mutant) []byte {
	f := mutants[0].Target.File
	var edits []Edit
	for _, m := range mutants {
		fn := m.Target.Function
		switch {
		case fn == nil:
			edits = append(edits, m.Edit)
		case (m.Kind == Emptied || m.Kind == Refilled) && !fn.IsExpression && !fn.HasOneResultType:
			edits = append(edits, Insert(fn.Body.Start, fn.leave(m.Edit.Text)))
		default:
			edits = append(edits, f.keptAsComment(m), Edit{fn.Body, m.body()})
		}
	}
	return []byte(apply(f.Text, edits))
}

func (fn *Function) leave(statement string) string {
	if leave := fn.File.Dialect.Leave; leave != nil {
		return leave(fn, statement)
	}
	return statement + "; "
}

// keptAsComment returns the edit that repeats the lines of a mutant's function as comments above it.
func (f *File) keptAsComment(m *Mutant) Edit {
	fn := m.Target.Function
	start := f.lineStarts[f.Line(fn.Start)-1]
	var b strings.Builder
	for line := range strings.Lines(f.Slice(Span{start, fn.Body.End})) {
		b.WriteString(f.Dialect.Comment + strings.TrimRight(line, "\\\r\n") + "\n")
	}
	return Insert(start, b.String())
}

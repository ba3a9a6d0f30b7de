package ruby

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

const (
	rubyGroupWords   = "describe context feature example_group fdescribe fcontext xdescribe xcontext xfeature shared_examples shared_examples_for shared_context"
	rubyExampleWords = "it specify example scenario its fit fspecify test should xit xspecify xexample xscenario skip pending"

	// skippedMark opens the Body of a test that its keyword, its group or its lack of a block skips.
	skippedMark   = "skipped "
	skippingTag   = `(:skip|:pending|(skip :|pending :|:skip =>|:pending =>) (true|"[^"]*"))( |$)`
	skippingCall  = `\{ (skip|pending|omit)( \( \)|( \()? "[^"]*"( \))?)? [;}]`
	rubyDisabling = `^` + skippedMark + `|^[^{]*` + skippingTag + `|^[^{]*` + skippingCall
)

// rubyScope is the classes, or else the groups, around a place.
type rubyScope struct {
	names   []string
	inGroup bool
	skipped bool
	depth   int
}

func (s rubyScope) enter(name string, isGroup bool) rubyScope {
	if isGroup && !s.inGroup {
		s.names = nil // a runner names a group without the modules around it
	}
	s.names = append(slices.Clone(s.names), name)
	s.inGroup = s.inGroup || isGroup
	s.depth++
	return s
}

func (s rubyScope) methodName(method string) string {
	return strings.Join(s.names, "::") + "#" + method
}

func rubyTests(u *source.Unit) []source.TestDef { return rubyTestsIn(u, u.All(), rubyScope{}) }

func rubyTestsIn(u *source.Unit, s source.Span, scope rubyScope) []source.TestDef {
	var defs []source.TestDef
	for i := s.From; i < s.To && scope.depth < source.MaxNesting; i++ {
		if f, ok := u.FunctionNamedAt(i); ok && strings.HasPrefix(u.Text(i), "test_") && len(scope.names) > 0 {
			defs = append(defs, u.TestDef(scope.methodName(u.Text(i)), source.Span{From: i, To: u.End(f)}, i))
			i = max(i, u.End(f)-1)
			continue
		}
		call, ok := rubyCallAt(u, i, scope.inGroup && u.Parent[i] == s.From-1)
		switch {
		case !ok:
			continue
		case u.Is(i, "class module"):
			defs = append(defs, rubyTestsIn(u, u.Inside(call.block), scope.enter(call.title, false))...)
		case u.Is(i, rubyGroupWords):
			inner := scope.enter(call.title, true)
			if strings.HasPrefix(u.Text(i), "shared_") {
				inner.names = []string{call.title} // it is reported under the group that uses it
			}
			inner.skipped = scope.skipped || u.Text(i)[0] == 'x' || hasSkippingTag(u.Gist(call.tags))
			defs = append(defs, rubyTestsIn(u, u.Inside(call.block), inner)...)
		case len(scope.names) > 0 || u.Is(i, "it specify"):
			defs = append(defs, rubyExample(u, call, scope))
		}
		i = call.end - 1
	}
	return defs
}

var hasSkippingTag = source.BodyMatches(skippingTag)

// rubyCall is a statement that opens a class, a group or an example.
type rubyCall struct {
	keyword int
	title   string
	tags    source.Span // the arguments after the title
	block   int         // its opening brace, or -1
	end     int
}

// rubyCallAt reads the call at i. Only directly in a group do skip and pending need no block to define an example.
func rubyCallAt(u *source.Unit, i int, inGroup bool) (rubyCall, bool) {
	startsStatement := i == 0 || u.Is(i-1, "; { | :") || u.Reads(i-2, "RSpec .")
	isExample := u.Is(i, rubyExampleWords)
	isKeyword := isExample || u.Is(i, rubyGroupWords) || u.Is(i, "class module")
	isVariableOrLabel := u.Is(i+1, "= . : [")
	if !startsStatement || !isKeyword || isVariableOrLabel {
		return rubyCall{}, false
	}
	call := rubyCall{keyword: i, block: -1, end: u.StatementEnd(i)}
	call.tags = source.Span{From: i + 1, To: call.end}
	for j := range u.Level(call.tags) {
		if u.Is(j, "{") && !u.Is(j-1, ", : =>") {
			call.block = j
			call.tags.To = j
			break
		}
	}
	if u.Is(i+1, "(") {
		call.tags = u.Inside(i + 1)
	}
	call.title, call.tags.From = rubyTitle(u, call.tags)
	mayLackBlock := u.Is(i, "it specify example scenario xit") || inGroup && u.Is(i, "skip pending")
	return call, call.block >= 0 || mayLackBlock && call.title != ""
}

// rubyTitle reads a string, a symbol or a constant, and the string that may follow a constant. It gives the token after them.
func rubyTitle(u *source.Unit, args source.Span) (string, int) {
	var title strings.Builder
	i := args.From
	for ; i < args.To; i++ {
		switch t := u.At(i); {
		case t.Kind == source.Quoted:
			title.WriteString(rubyStringTitle(t.Text))
		case isRubyConstant(t), t.Kind == source.Number, t.Text == "::":
			title.WriteString(t.Text)
		case t.Text == "," && u.At(i+1).Kind == source.Quoted:
			title.WriteString(" ")
		case t.Text[0] == ':' && i == args.From:
			title.WriteString(t.Text[1:])
		case t.Kind == source.Word && (i == args.From || u.Is(i-1, "+")):
			title.WriteString("#{}") // known only when it runs
		case t.Text != "+":
			return title.String(), i
		}
	}
	return title.String(), i
}

func rubyStringTitle(text string) string {
	if body := strings.TrimLeft(text, "%qQ"); text[0] == '%' && len(body) > 1 {
		return body[1 : len(body)-1]
	}
	return source.Title(text)
}

func rubyExample(u *source.Unit, call rubyCall, scope rubyScope) source.TestDef {
	block := ""
	if call.block >= 0 {
		block = u.Gist(source.Span{From: call.block, To: u.Skip(call.block)})
	}
	def := source.TestDef{Line: u.At(call.keyword).Line, Body: strings.TrimSpace(u.Gist(call.tags) + " " + block)}
	def.EndLine = max(def.Line, u.At(call.end-1).Line)
	if scope.skipped || call.block < 0 || u.Is(call.keyword, "xit xspecify xexample xscenario skip pending") {
		def.Body = skippedMark + def.Body
	}
	// A one-liner has no title, so its block stands for one.
	def.Name = strings.Join(append(slices.Clone(scope.names), cmp.Or(call.title, block)), " > ")
	if u.Is(call.keyword, "test") && !scope.inGroup {
		def.Name = scope.methodName("test_" + strings.Join(strings.Fields(call.title), "_"))
	}
	return def
}

package cmake

import (
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

// cmakeLanguage reads CMake's own files, in which every argument is one word or string.
func cmakeLanguage() *source.Language {
	return &source.Language{
		Extensions: ".cmake",
		Names:      "CMakeLists.txt",
		Lex:        func(src string) []source.Token { return source.Lex(src, scanCMake) },
	}
}

func scanCMake(c source.Cursor) (source.Kind, int) {
	rest := c.Rest()
	switch rest[0] {
	case '(', ')':
		return source.Punct, 1
	case '"':
		return source.Quoted, source.DelimitedSize(rest, `"`, true)
	case '#':
		return source.Comment, max(source.LineSize(rest), 1+bracketArgumentSize(rest[1:]))
	}
	if size := bracketArgumentSize(rest); size > 0 {
		return source.Quoted, size
	}
	for i := 1; i < len(rest); i++ {
		if rest[i-1] != '\\' && (rest[i] <= ' ' || strings.IndexByte(`()"#`, rest[i]) >= 0) {
			return source.Word, i
		}
	}
	return source.Word, len(rest)
}

// bracketArgumentSize measures [[text]] or [=[text]=], and is 0 for anything else.
func bracketArgumentSize(s string) int {
	afterOpen, ok := strings.CutPrefix(s, "[")
	text := strings.TrimLeft(afterOpen, "=")
	if !ok || !strings.HasPrefix(text, "[") {
		return 0
	}
	return source.SizeThrough(s, 1, "]"+afterOpen[:len(afterOpen)-len(text)]+"]")
}

// cmakeCommand is one command of a file, or one whole block that serves only tests.
type cmakeCommand struct {
	source.Span
	name string   // in lower case
	args []string // without quotes
	// key identifies a command of the product across versions, though its later arguments change.
	key      string
	forTests bool
}

// cmakeList is a file's commands, in order.
type cmakeList struct {
	unit     *source.Unit
	commands []cmakeCommand
}

func readCMakeList(content []byte) cmakeList {
	u := source.Parse(cmakeLanguage(), content)
	var commands []cmakeCommand
	for i := 0; i < len(u.Tokens); {
		c := cmakeCommand{Span: source.Span{From: i, To: i + 1}, name: strings.ToLower(u.Text(i))}
		if u.Is(i+1, "(") {
			c.To = u.Skip(i + 1)
		}
		for _, t := range u.Tokens[min(i+2, c.To-1) : c.To-1] {
			c.args = append(c.args, strings.Trim(t.Text, `"`))
		}
		commands = append(commands, c)
		i = c.To
	}
	markTestCommands(commands)
	return cmakeList{u, foldTestBlocks(commands)}
}

func (c cmakeCommand) arg(i int) string {
	if i >= len(c.args) {
		return ""
	}
	return c.args[i]
}

// foldTestBlocks makes one command of each block that serves only tests, and gives the others their keys.
func foldTestBlocks(commands []cmakeCommand) []cmakeCommand {
	var out []cmakeCommand
	var open []int // where in out each unclosed block starts
	seen := map[string]int{}
	for _, c := range commands {
		c.key = c.name + " " + c.arg(0)
		closes := len(open) > 0 && c.name == "end"+out[open[len(open)-1]].name
		if len(open) > 0 && (closes || source.OneOf(c.name, "else elseif")) {
			c.key = c.name + " " + out[open[len(open)-1]].key
		}
		seen[c.key]++
		c.key += " " + strconv.Itoa(seen[c.key])
		switch {
		case source.OneOf(c.name, "if foreach while function macro block") && len(open) < source.MaxNesting:
			open = append(open, len(out))
		case closes:
			start := open[len(open)-1]
			open = open[:len(open)-1]
			if isTestBlock(out[start], out[start+1:]) {
				c = cmakeCommand{Span: source.Span{From: out[start].From, To: c.To}, forTests: true}
				out = out[:start]
			}
		}
		out = append(out, c)
	}
	return out
}

// cmakeSplitter takes the commands that build and register tests for the tests, so that a new
// test file is built against the old code too.
type cmakeSplitter struct{}

func (cmakeSplitter) Split(content []byte) (source.Gists, bool) {
	return readCMakeList(content).gists(), len(content) <= source.MaxSource
}

func (l cmakeList) gists() source.Gists {
	var code, tests strings.Builder
	for _, c := range l.commands {
		part := &code
		if c.forTests {
			part = &tests
		}
		part.WriteString(l.unit.Gist(c.Span) + "\n")
	}
	return source.Gists{Code: code.String(), Tests: tests.String()}
}

// Cross puts each command for tests before the command of the product that followed it in its own version.
func (cmakeSplitter) Cross(code, tests, _ []byte) ([]byte, bool) {
	if len(code) > source.MaxSource || len(tests) > source.MaxSource {
		return nil, false
	}
	host := readCMakeList(code)
	donor := readCMakeList(tests)
	if host.gists().Tests == donor.gists().Tests {
		return code, true
	}
	var edits []source.Edit
	starts := map[string]int{}
	for _, c := range host.commands {
		piece := host.unit.Piece("", c.Span)
		if c.forTests {
			edits = append(edits, source.Edit{Start: piece.Start, End: piece.End})
		} else {
			starts[c.key] = piece.Start
		}
	}
	var waiting strings.Builder
	place := func(at int) {
		edits = append(edits, source.Edit{Start: at, End: at, Text: waiting.String() + "\n"})
		waiting.Reset()
	}
	for _, c := range donor.commands {
		at, inHost := starts[c.key]
		switch piece := donor.unit.Piece("", c.Span); {
		case c.forTests:
			waiting.WriteString("\n" + string(tests[piece.Start:piece.End]))
		case inHost && waiting.Len() > 0:
			place(at)
		}
	}
	place(len(code))
	return source.ApplyEdits(code, edits), true
}

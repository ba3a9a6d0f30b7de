package runner

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Word is one argument of a call, and its place in the command's text.
type Word struct {
	// Text is unquoted. Expansions are left as they were written.
	Text       string
	Start, End int
}

// Call is one simple command, without the variables and the programs such as env that stand before it.
type Call struct {
	Words []Word
	// Program indexes the word that names the real program, past a launcher such as npx or "uv run".
	Program int
	// Runner is the test runner that it starts, if any, and Args indexes that runner's first argument.
	Runner string
	Args   int
}

// Name is the program's name, without its folder.
func (c Call) Name() string { return ProgramName(c.Words[c.Program].Text) }

// Arguments are the words after the program.
func (c Call) Arguments() []string { return Texts(c.Words[c.Program+1:]) }

// End is the offset at which the call ends in the command's text.
func (c Call) End() int { return c.Words[len(c.Words)-1].End }

// Texts gives the words' unquoted texts.
func Texts(words []Word) []string {
	out := make([]string, len(words))
	for i, w := range words {
		out[i] = w.Text
	}
	return out
}

// ProgramName drops a program's folder, and the extension that it has on Windows.
func ProgramName(text string) string {
	name := path.Base(text)
	for _, suffix := range []string{".exe", ".cmd", ".bat"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return name
}

func parseShell(command string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(command), "")
}

// ReadCalls lists a command's calls in order. A command that does not parse has none.
// It knows no launcher and no runner, unlike Table.ReadCalls.
func ReadCalls(command string) []Call { return Table(nil).ReadCalls(command) }

// ReadCalls lists a command's calls in order, each with the runner that it starts.
func (t Table) ReadCalls(command string) []Call {
	file, err := parseShell(command)
	if err != nil {
		return nil
	}
	var calls []Call
	syntax.Walk(file, func(node syntax.Node) bool {
		expr, ok := node.(*syntax.CallExpr)
		if !ok {
			return true
		}
		if c, ok := t.newCall(readWords(command, expr.Args)); ok {
			calls = append(calls, c)
		}
		return false
	})
	return calls
}

func (t Table) newCall(words []Word) (Call, bool) {
	words = skipPrefixes(words)
	if len(words) == 0 {
		return Call{}, false
	}
	c := Call{Words: words, Program: t.launcherLength(Texts(words))}
	c.Runner, c.Args = t.recognise(c.Name(), c.Arguments())
	c.Args += c.Program + 1
	return c, true
}

// CallsOfRunners keeps the calls that start a runner.
func CallsOfRunners(calls []Call) []Call {
	return slices.DeleteFunc(slices.Clone(calls), func(c Call) bool { return c.Runner == "" })
}

func readWords(command string, args []*syntax.Word) []Word {
	words := make([]Word, len(args))
	for i, arg := range args {
		start, end := span(command, arg)
		words[i] = Word{Text: unquote(command, arg.Parts), Start: start, End: end}
	}
	return words
}

// span returns the offsets of a node in the command's text.
func span(command string, node syntax.Node) (start, end int) {
	end = min(int(node.End().Offset()), len(command))
	return min(int(node.Pos().Offset()), end), end
}

func source(command string, node syntax.Node) string {
	start, end := span(command, node)
	return command[start:end]
}

// unquote joins the parts of a word without their quotes, and leaves expansions as they were written.
func unquote(command string, parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(unquote(command, part.Parts))
		default:
			text.WriteString(source(command, part))
		}
	}
	return text.String()
}

// skipPrefixes drops the leading programs that only start the next one, such as env and timeout, with their own arguments.
func skipPrefixes(words []Word) []Word {
	for len(words) > 0 && isPrefixProgram(ProgramName(words[0].Text)) {
		words = words[1:]
		for len(words) > 0 && isPrefixArgument(words[0].Text) {
			takesValue := OneOf(words[0].Text, "-u", "-s", "-C")
			if takesValue && len(words) > 1 {
				words = words[1:]
			}
			words = words[1:]
		}
	}
	return words
}

func isPrefixProgram(name string) bool {
	return OneOf(name, "env", "cross-env", "exec", "nice", "time", "timeout", "xvfb-run")
}

// isPrefixArgument reports whether a word is a flag, a variable's assignment or a number, such as a time limit.
func isPrefixArgument(word string) bool {
	return IsFlag(word) || strings.Contains(word, "=") || startsWithDigit(word)
}

// launcherLength counts the words of launchers, which find a program and run it.
func (t Table) launcherLength(words []string) int {
	at := 0
	for at < len(words)-1 {
		next := at + t.firstLauncher(words[at:])
		if next == at || next >= len(words) {
			break
		}
		at = next
	}
	return at
}

// firstLauncher counts the words of one launcher and its flags.
func (t Table) firstLauncher(words []string) int {
	for _, kit := range t {
		if kit.Launcher == nil {
			continue
		}
		length := kit.Launcher(words)
		if length == 0 {
			continue
		}
		for length < len(words) && IsFlag(words[length]) {
			if slices.Contains(kit.LauncherFlags, words[length]) {
				length++
			}
			length++
		}
		return length
	}
	return 0
}

// recognise names the runner that a program starts, and counts the arguments that come before the runner's own.
func (t Table) recognise(program string, args []string) (runner string, skip int) {
	for _, kit := range t {
		for _, r := range kit.Runners {
			if skip, ok := r.Recognise(program, args); ok {
				return r.Name, skip
			}
		}
	}
	return "", 0
}

// Chain splits "a && b && c" into its links. Any other command is one link.
func Chain(command string) []string {
	file, err := parseShell(command)
	if err != nil || len(file.Stmts) != 1 {
		return []string{command}
	}
	var links func(stmt *syntax.Stmt) []string
	links = func(stmt *syntax.Stmt) []string {
		if both, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && both.Op == syntax.AndStmt && !stmt.Background {
			return append(links(both.X), links(both.Y)...)
		}
		return []string{strings.TrimSuffix(source(command, stmt), ";")}
	}
	return links(file.Stmts[0])
}

// Operands returns a runner's arguments that are neither flags nor their values. A flag that is not among switches is
// taken to have a value, so a mistake leaves an operand in place: more tests run, never fewer.
func (c Call) Operands(switches ...string) []Word {
	var found []Word
	isValue := false
	for _, w := range c.Words[c.Args:] {
		switch {
		case OneOf(w.Text, "--", "-args"):
			return found
		case IsFlag(w.Text):
			isValue = !strings.Contains(w.Text, "=") && !slices.Contains(switches, strings.TrimLeft(w.Text, "-"))
		case isValue:
			isValue = false
		default:
			found = append(found, w)
		}
	}
	return found
}

// FlagValue returns the value of the last of the named flags, given as "-name value" or "-name=value".
func (c Call) FlagValue(names ...string) (value string, ok bool) {
	args := Texts(c.Words[c.Args:])
	for i, arg := range args {
		name, rest, joined := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if !IsFlag(arg) || !slices.Contains(names, name) {
			continue
		}
		value = rest
		ok = true
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
	}
	return value, ok
}

// HasFlag reports whether one of the flags, named without dashes, is given.
func (c Call) HasFlag(names ...string) bool {
	_, ok := c.FlagValue(names...)
	return ok
}

// IsFlag reports whether a word begins with a dash.
func IsFlag(s string) bool { return strings.HasPrefix(s, "-") }

func startsWithDigit(s string) bool { return s != "" && s[0] >= '0' && s[0] <= '9' }

// WithoutFlags drops flags, named without dashes, from some arguments: the switches, and the valued with their values.
func WithoutFlags(args []Word, switches, valued []string) []Word {
	var kept []Word
	for i := 0; i < len(args); i++ {
		name, _, joined := strings.Cut(strings.TrimLeft(args[i].Text, "-"), "=")
		switch {
		case !IsFlag(args[i].Text):
			kept = append(kept, args[i])
		case slices.Contains(valued, name):
			if !joined && i+1 < len(args) && !IsFlag(args[i+1].Text) {
				i++
			}
		case !slices.Contains(switches, name):
			kept = append(kept, args[i])
		}
	}
	return kept
}

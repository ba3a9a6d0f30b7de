package runner

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The values of Check.Runner.
const (
	goTest   = "go"
	pytest   = "pytest"
	unittest = "unittest"
	nodeTest = "node"
	jest     = "jest"
	vitest   = "vitest"
	cargo    = "cargo"
	maven    = "maven"
	gradle   = "gradle"
)

// word is one argument of a call, and its place in the command's text.
type word struct {
	// text is unquoted. Expansions are left as they were written.
	text       string
	start, end int
}

// call is one simple command, without the variables and the programs such as env that stand before it.
type call struct {
	words []word
	// program indexes the word that names the real program, past a launcher such as npx or "uv run".
	program int
	// runner is the test runner that it starts, if any, and args indexes that runner's first argument.
	runner string
	args   int
}

func (c call) name() string { return programName(c.words[c.program].text) }

func (c call) arguments() []string { return texts(c.words[c.program+1:]) }

func (c call) end() int { return c.words[len(c.words)-1].end }

func texts(words []word) []string {
	out := make([]string, len(words))
	for i, w := range words {
		out[i] = w.text
	}
	return out
}

func programName(text string) string {
	name := path.Base(text)
	for _, suffix := range []string{".exe", ".cmd", ".bat"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return name
}

func parseShell(command string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(command), "")
}

// readCalls lists a command's calls in order. A command that does not parse has none.
func readCalls(command string) []call {
	file, err := parseShell(command)
	if err != nil {
		return nil
	}
	var calls []call
	syntax.Walk(file, func(node syntax.Node) bool {
		expr, ok := node.(*syntax.CallExpr)
		if !ok {
			return true
		}
		if words := skipPrefixes(readWords(command, expr.Args)); len(words) > 0 {
			c := call{words: words, program: launcherLength(texts(words))}
			c.runner, c.args = recognise(c.name(), c.arguments())
			c.args += c.program + 1
			calls = append(calls, c)
		}
		return false
	})
	return calls
}

func runnerCalls(calls []call) []call {
	return slices.DeleteFunc(slices.Clone(calls), func(c call) bool { return c.runner == "" })
}

func readWords(command string, args []*syntax.Word) []word {
	words := make([]word, len(args))
	for i, arg := range args {
		start, end := span(command, arg)
		words[i] = word{text: unquote(command, arg.Parts), start: start, end: end}
	}
	return words
}

func span(command string, node syntax.Node) (start, end int) {
	end = min(int(node.End().Offset()), len(command))
	return min(int(node.Pos().Offset()), end), end
}

func source(command string, node syntax.Node) string {
	start, end := span(command, node)
	return command[start:end]
}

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

// skipPrefixes drops the programs that only set the scene for the next one.
func skipPrefixes(words []word) []word {
	for len(words) > 0 {
		name := programName(words[0].text)
		if !oneOf(name, "env", "cross-env", "exec", "nice", "timeout", "xvfb-run") {
			break
		}
		words = words[1:]
		for len(words) > 0 && (isFlag(words[0].text) || strings.Contains(words[0].text, "=") || startsWithDigit(words[0].text)) {
			if oneOf(words[0].text, "-u", "-s", "-C") && len(words) > 1 {
				words = words[1:]
			}
			words = words[1:]
		}
	}
	return words
}

// launcherLength counts the words of launchers, which find a program and run it.
func launcherLength(words []string) int {
	at := 0
	for at < len(words)-1 {
		next := at
		switch name := programName(words[at]); {
		case oneOf(name, "npx", "bunx", "c8", "nyc"):
			next++
		case oneOf(name, "uv", "poetry", "pdm", "pipenv", "hatch") && words[at+1] == "run",
			oneOf(name, "npm", "pnpm", "yarn") && words[at+1] == "exec":
			next += 2
		case oneOf(name, "pnpm", "yarn") && oneOf(words[at+1], jest, vitest, "tsc", "eslint"):
			next++
		}
		for next > at && next < len(words) && isFlag(words[next]) {
			if oneOf(words[next], "--with", "--extra", "--group", "--python", "--reporter", "-r", "--package") {
				next++
			}
			next++
		}
		if next == at || next >= len(words) {
			break
		}
		at = next
	}
	return at
}

// recognise names the runner that a program starts, and counts the arguments that come before the runner's own.
func recognise(name string, args []string) (runner string, skip int) {
	switch {
	case name == "go" && len(args) > 0 && args[0] == "test":
		return goTest, 1
	case name == "cargo":
		if at := slices.IndexFunc(args, func(a string) bool { return !isFlag(a) && !strings.HasPrefix(a, "+") }); at >= 0 && oneOf(args[at], "test", "t") {
			return cargo, at + 1
		}
	case oneOf(name, "pytest", "py.test"):
		return pytest, 0
	case strings.HasPrefix(name, "python") || name == "coverage":
		if at := slices.Index(args, "-m"); at >= 0 && at+1 < len(args) && oneOf(args[at+1], pytest, unittest) {
			return args[at+1], at + 2
		}
	case oneOf(name, jest, vitest):
		return name, 0
	case oneOf(name, "node", "tsx"):
		return recogniseNode(args)
	case oneOf(name, "mvn", "mvnw") && slices.ContainsFunc(args, isMavenTestPhase):
		return maven, 0
	case oneOf(name, "gradle", "gradlew") && slices.ContainsFunc(args, isGradleTestTask):
		return gradle, 0
	}
	return "", 0
}

func recogniseNode(args []string) (runner string, skip int) {
	if slices.Contains(args, "--test") {
		return nodeTest, 0
	}
	for i, arg := range args {
		if name := strings.TrimSuffix(strings.TrimSuffix(path.Base(arg), ".js"), ".mjs"); strings.Contains(arg, "node_modules/") && oneOf(name, jest, vitest) {
			return name, i + 1
		}
	}
	return "", 0
}

func isMavenTestPhase(arg string) bool { return oneOf(arg, "test", "verify", "package", "install") }

func isGradleTestTask(arg string) bool {
	task := arg[strings.LastIndex(arg, ":")+1:]
	return !isFlag(arg) && (oneOf(task, "check", "build") || strings.Contains(strings.ToLower(task), "test"))
}

// chain splits "a && b && c" into its links. Any other command is one link.
func chain(command string) []string {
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

// edit replaces part of a command's text.
type edit struct {
	start, end int
	text       string
}

func insertAt(offset int, words ...string) edit { return edit{offset, offset, " " + quoteAll(words)} }

func remove(w word) edit { return edit{w.start, w.end, ""} }

// applyEdits applies edits that do not overlap.
func applyEdits(command string, edits []edit) string {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b edit) int { return a.start - b.start })
	var out strings.Builder
	at := 0
	for _, e := range edits {
		out.WriteString(command[at:max(at, e.start)])
		out.WriteString(e.text)
		at = max(at, e.end)
	}
	return out.String() + command[at:]
}

// operands returns a runner's arguments that are neither flags nor their values. A flag that is not among switches is
// taken to have a value, so a mistake leaves an operand in place: more tests run, never fewer.
func (c call) operands(switches ...string) []word {
	var found []word
	isValue := false
	for _, w := range c.words[c.args:] {
		switch {
		case oneOf(w.text, "--", "-args"):
			return found
		case isFlag(w.text):
			isValue = !strings.Contains(w.text, "=") && !slices.Contains(switches, strings.TrimLeft(w.text, "-"))
		case isValue:
			isValue = false
		default:
			found = append(found, w)
		}
	}
	return found
}

// flagValue returns the value of the last of the named flags, given as "-name value" or "-name=value".
func (c call) flagValue(names ...string) (value string, ok bool) {
	args := texts(c.words[c.args:])
	for i, arg := range args {
		name, rest, joined := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if !isFlag(arg) || !slices.Contains(names, name) {
			continue
		}
		value, ok = rest, true
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
	}
	return value, ok
}

func (c call) hasFlag(names ...string) bool {
	_, ok := c.flagValue(names...)
	return ok
}

func quote(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%"
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, w := range words {
		quoted[i] = quote(w)
	}
	return strings.Join(quoted, " ")
}

func oneOf(s string, choices ...string) bool { return slices.Contains(choices, s) }

func isFlag(s string) bool { return strings.HasPrefix(s, "-") }

func startsWithDigit(s string) bool { return s != "" && s[0] >= '0' && s[0] <= '9' }

package python

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

var (
	noxFunction = runner.Pattern(`(?m)^def (\w+)\(\s*(\w+)`)
	// topLevelLine ends a function. A closing bracket at the margin still belongs to its signature.
	topLevelLine  = runner.Pattern(`(?m)^[^\s)#]`)
	pythonLiteral = runner.Pattern(`^([rf]?)(?:"([^"\\]*)"|'([^'\\]*)')$`)
	noxPosargs    = runner.Pattern(`^\*\(?\s*\w+\.posargs(?:\s+or\s+[\[(]((?s:.*?))[\])])?\s*\)?$`)
	keywordName   = runner.Pattern(`^(\w+)\s*=\s*`)
)

// noxTasks reads the sessions with the given names from noxfile.py, without running it.
func noxTasks(tree fs.FS, dir string, names []string) []runner.Task {
	file := path.Join(dir, "noxfile.py")
	text := runner.ReadText(tree, file)
	sessions := map[string][]runner.Step{}
	for _, at := range noxFunction().FindAllStringSubmatchIndex(text, -1) {
		name := text[at[2]:at[3]]
		session := text[at[4]:at[5]]
		body := text[at[1]:]
		_, body, _ = strings.Cut(body, "\n")
		if end := topLevelLine().FindStringIndex(body); end != nil {
			body = body[:end[0]]
		}
		if slices.Contains(names, name) {
			sessions[name] = noxSteps(dir, session, body)
		}
	}
	var tasks []runner.Task
	for _, name := range names {
		if steps := sessions[name]; len(steps) > 0 {
			tasks = append(tasks, runner.Task{Name: name, Files: []string{file}, Steps: steps})
		}
	}
	return tasks
}

// noxSteps lists a session's calls of run. Where one stands in a block, or follows a change of folder, its place is not known.
func noxSteps(dir, session, body string) []runner.Step {
	var steps []runner.Step
	margin, offset := -1, 0
	for line := range strings.Lines(body) {
		statement := strings.TrimLeft(line, " \t")
		indent := len(line) - len(statement)
		if margin < 0 && indent > 0 && strings.TrimSpace(line) != "" {
			margin = indent
		}
		if runner.ContainsAny(statement, ".chdir(", session+".cd(") {
			dir = runner.Unknown
		}
		if call := session + ".run("; strings.HasPrefix(statement, call) {
			step := noxStep(splitArguments(body[offset+indent+len(call):]))
			step.Dir = dir
			if indent > margin {
				step.Dir = runner.Unknown
			}
			steps = append(steps, step)
		}
		offset += len(line)
	}
	return steps
}

func noxStep(arguments []string) runner.Step {
	step := runner.Step{Env: map[string]string{}}
	var words []string
	for _, argument := range arguments {
		keyword := keywordName().FindStringSubmatch(argument)
		posargs := noxPosargs().FindStringSubmatch(argument)
		switch {
		case keyword != nil:
			if pairs, isDict := strings.CutPrefix(argument[len(keyword[0]):], "{"); isDict && keyword[1] == "env" {
				for _, pair := range splitArguments(pairs) {
					name, value, _ := strings.Cut(pair, ":")
					step.Env[literalText(name)] = literalText(value)
				}
			}
		case posargs != nil:
			for _, fallback := range splitArguments(posargs[1]) {
				words = append(words, literalText(fallback))
			}
		default:
			words = append(words, literalText(argument))
		}
	}
	step.Script = runner.QuoteAll(words)
	return step
}

// literalText gives a string's value. Of a formatted string, only the start is known.
func literalText(expression string) string {
	m := pythonLiteral().FindStringSubmatch(strings.TrimSpace(expression))
	if m == nil {
		return runner.Unknown
	}
	text := m[2] + m[3]
	if start, _, isFormatted := strings.Cut(text, "{"); isFormatted && m[1] == "f" {
		return start + runner.Unknown
	}
	return text
}

// splitArguments splits Python source at its commas, up to the bracket that closes the one before the text.
func splitArguments(text string) []string {
	var arguments []string
	var current strings.Builder
	finish := func() {
		if argument := strings.TrimSpace(current.String()); argument != "" {
			arguments = append(arguments, argument)
		}
		current.Reset()
	}
	depth := 0
	for len(text) > 0 && depth >= 0 {
		token := argumentToken().FindString(text)
		text = text[len(token):]
		switch token {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if token == "," && depth == 0 {
			finish()
		} else if depth >= 0 && token[0] != '#' {
			current.WriteString(token)
		}
	}
	finish()
	return arguments
}

var argumentToken = runner.Pattern(`^(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|#.*|(?s:.))`)

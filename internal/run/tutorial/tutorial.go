// Package tutorial finds the steps of a Markdown tutorial, makes one shell script of them, and holds what that printed against the text.
package tutorial

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Step is one command of a console block, or a whole shell block.
type Step struct {
	File    string
	Line    int
	Command string
	// Output is what the text shows below a console block's command. With none, only the exit code counts.
	Output string
}

// Steps reads the blocks marked console, sh, bash or shell. One with "norun" after that word is passed over.
func Steps(file, text string) (steps []Step) {
	lines := strings.Split(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		opening := strings.TrimLeft(lines[i], " \t")
		if !strings.HasPrefix(opening, "```") && !strings.HasPrefix(opening, "~~~") {
			continue
		}
		info := strings.TrimLeft(opening, opening[:1])
		fence := opening[:len(opening)-len(info)]
		indent := lines[i][:len(lines[i])-len(opening)]
		first := i + 2
		var body []string
		for i++; i < len(lines) && !closes(lines[i], fence); i++ {
			body = append(body, strings.TrimPrefix(lines[i], indent))
		}
		words := append(strings.Fields(strings.ToLower(info)), "")
		switch {
		case !slices.Contains([]string{"console", "shell-session", "sh", "bash", "shell"}, words[0]), slices.Contains(words, "norun"):
		case slices.ContainsFunc(body, func(line string) bool { return strings.HasPrefix(line, "$ ") }):
			steps = append(steps, session(file, first, body)...)
		case words[0] != "console" && strings.TrimSpace(strings.Join(body, "")) != "":
			steps = append(steps, Step{File: file, Line: first, Command: strings.Join(body, "\n")})
		}
	}
	return steps
}

func closes(line, fence string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == ""
}

func session(file string, first int, body []string) (steps []Step) {
	for i, line := range body {
		command, begins := strings.CutPrefix(line, "$ ")
		switch last := len(steps) - 1; {
		case begins:
			steps = append(steps, Step{File: file, Line: first + i, Command: command})
		case last < 0:
		case steps[last].Output == "" && strings.HasSuffix(steps[last].Command, `\`):
			steps[last].Command += "\n" + strings.TrimPrefix(line, "> ")
		default:
			steps[last].Output += line + "\n"
		}
	}
	return steps
}

// Script runs the steps in one shell, and prints the mark and the exit code after each. The mark must not occur in any output.
func Script(steps []Step, mark string) string {
	var script strings.Builder
	fmt.Fprintf(&script, "exec 2>&1\ntrap 'printf \"\\n%s %%s\\n\" $?' EXIT\n", mark)
	for _, step := range steps {
		// A command whose output is shown may be meant to fail.
		strict := map[bool]string{true: "set -e", false: "set +e"}[step.Output == ""]
		fmt.Fprintf(&script, "%s\neval '%s'\nprintf '\\n%s %%s\\n' $?\n", strict, strings.ReplaceAll(step.Command, "'", `'\''`), mark)
	}
	return script.String()
}

// Judge reads what Script printed. failure describes the first step that did not do as the text says, and is empty if all did.
func Judge(steps []Step, mark, printed string) (transcript, failure string) {
	for _, step := range steps {
		output, rest, ran := strings.Cut(printed, "\n"+mark+" ")
		code, rest, _ := strings.Cut(rest, "\n")
		printed, output = rest, tidy(output)
		transcript += strings.TrimSuffix("$ "+step.Command+"\n"+output, "\n") + "\n"
		at := fmt.Sprintf("%s:%d: `%s`", step.File, step.Line, step.Command)
		switch {
		case !ran:
			return transcript, fmt.Sprintf("%s did not run to its end.\n%s", at, output)
		case step.Output == "" && code != "0":
			return transcript, fmt.Sprintf("%s exited with %s.\n%s", at, code, output)
		case step.Output != "" && !matches(tidy(step.Output), output):
			return transcript, fmt.Sprintf("%s printed something else than the text shows (where ... stands for anything).\n%s", at, output)
		}
	}
	return transcript, ""
}

func tidy(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t\r")
	}
	return strings.ToValidUTF8(strings.Join(lines, "\n"), "?")
}

func matches(shown, printed string) bool {
	pattern, err := regexp.Compile(`(?s)\A` + strings.ReplaceAll(regexp.QuoteMeta(shown), `\.\.\.`, ".*") + `\z`)
	return err == nil && pattern.MatchString(printed)
}

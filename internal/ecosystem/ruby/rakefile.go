package ruby

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// rakeTask is what a Rakefile says of a test task, as far as it says it in plain strings.
type rakeTask struct {
	name, runner string
	// libs are added to the load path, and requires are loaded before any test file.
	libs, requires     []string
	patterns, excluded []string
}

var (
	rakeTaskStart = runner.Pattern(`^(\s*)(Rake::TestTask|Minitest::TestTask|RSpec::Core::RakeTask)\.(?:new|create)\b[( ]*(?:[:"']?([\w:]*\w))?`)
	rakeSetting   = runner.Pattern(`\w\.(libs|pattern|test_files|test_globs|exclude_pattern|exclude|ruby_opts)\b`)
	stringLiteral = runner.Pattern(`"([^"]*)"|'([^']*)'|%[wW][\[({]([^\])}]*)`)
)

func readRakeTasks(rakefile string) []rakeTask {
	var tasks []rakeTask
	lines := strings.Split(rakefile, "\n")
	for i, line := range lines {
		m := rakeTaskStart().FindStringSubmatch(line)
		if m == nil {
			continue
		}
		task := newRakeTask(m[2], m[3])
		task.readSettings(indentedBlock(lines[i:], len(m[1])))
		tasks = append(tasks, task)
	}
	return tasks
}

func newRakeTask(class, name string) rakeTask {
	if name == "do" {
		name = ""
	}
	switch class {
	case "RSpec::Core::RakeTask":
		return rakeTask{name: cmp.Or(name, "spec"), runner: rspec}
	case "Minitest::TestTask":
		return rakeTask{name: cmp.Or(name, "test"), runner: minitest, libs: []string{"."}, requires: []string{"minitest/autorun"}}
	}
	return rakeTask{name: cmp.Or(name, "test"), runner: minitest}
}

// indentedBlock joins the first line and those after it that are indented further, without comment lines.
func indentedBlock(lines []string, indent int) string {
	block := []string{lines[0]}
	for _, line := range lines[1:] {
		text := strings.TrimLeft(line, " \t\r")
		if text == "" || text[0] == '#' {
			continue
		}
		if len(line)-len(text) <= indent {
			break
		}
		block = append(block, line)
	}
	return strings.Join(block, "\n")
}

func (task *rakeTask) readSettings(block string) {
	settings := rakeSetting().FindAllStringSubmatchIndex(block, -1)
	for i, at := range settings {
		value := block[at[1]:]
		if i+1 < len(settings) {
			value = block[at[1]:settings[i+1][0]]
		}
		value = firstStatement(value)
		switch block[at[2]:at[3]] {
		case "libs":
			task.libs = append(task.libs, stringLiterals(value)...)
		case "ruby_opts":
			for _, option := range stringLiterals(value) {
				if feature, ok := strings.CutPrefix(option, "-r"); ok && feature != "" {
					task.requires = append(task.requires, strings.TrimSpace(feature))
				}
			}
		case "exclude", "exclude_pattern":
			task.excluded = append(task.excluded, rubyGlobs(value)...)
		default:
			included, excluded, _ := strings.Cut(strings.Replace(value, " - ", ".exclude", 1), ".exclude")
			task.patterns = append(task.patterns, rubyGlobs(included)...)
			task.excluded = append(task.excluded, rubyGlobs(excluded)...)
		}
	}
}

// firstStatement ends at the first line break outside brackets.
func firstStatement(text string) string {
	depth := 0
	for i, char := range text {
		switch {
		case char == '[' || char == '(':
			depth++
		case char == ']' || char == ')':
			depth--
		case char == '\n' && depth <= 0:
			return text[:i]
		}
	}
	return text
}

// stringLiterals leaves out the strings that interpolate.
func stringLiterals(code string) []string {
	var found []string
	for _, m := range stringLiteral().FindAllStringSubmatch(code, -1) {
		found = append(found, m[1]+m[2])
		found = append(found, strings.Fields(m[3])...)
	}
	return slices.DeleteFunc(found, func(text string) bool { return text == "" || strings.Contains(text, "#{") })
}

// rubyGlobs keeps the strings that are whole patterns, and not parts that File.join puts together.
func rubyGlobs(code string) []string {
	return slices.DeleteFunc(stringLiterals(code), func(text string) bool {
		return !strings.HasSuffix(text, ".rb") || !strings.Contains(text, "/") || strings.HasPrefix(text, "/")
	})
}

package shell

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

var (
	makeAssignment = runner.Pattern(`^\s*(export\s+|override\s+)?([\w.-]+)\s*(:{1,2}|[?+!])?=\s*(.*)$`)
	makeReference  = runner.Pattern(`\$\$|\$[({]([\w.-]+)[)}]`)
	subMake        = runner.Pattern(`^make(?: --?[a-z-]+)*((?: [\w.:/-]+)+)\s*$`)
)

var makefileNames = []string{"GNUmakefile", "makefile", "Makefile"}

// makefile is enough of a Makefile to see what a target runs. Conditions and functions are not evaluated.
type makefile struct {
	tree fs.FS
	dir  string
	// files holds the Makefile and those that it includes.
	files []string
	first string
	rules map[string]*makeRule
	makeScope
	// openConditions counts the conditions around the line that is being read.
	openConditions int
}

type makeScope struct {
	variables map[string]string
	exported  map[string]bool
	// doubtful holds the variables that were last set under a condition.
	doubtful map[string]bool
}

type makeRule struct {
	needs  string
	recipe []string
	// settings are the assignments that hold for this target alone.
	settings []string
	// conditional is set if some of the recipe stands under a condition.
	conditional bool
}

func makefileIn(tree fs.FS, dir string) string { return fileAmong(tree, dir, makefileNames...) }

func readMakefile(tree fs.FS, file string) *makefile {
	m := &makefile{tree: tree, dir: path.Dir(file), rules: map[string]*makeRule{}}
	m.variables = map[string]string{"MAKE": "make", "CURDIR": "$$PWD", "PWD": "$$PWD", "CC": "cc", "CXX": "c++", "AR": "ar", "RM": "rm -f"}
	m.exported = map[string]bool{}
	m.doubtful = map[string]bool{}
	m.read(file)
	return m
}

func (m *makefile) read(file string) {
	if slices.Contains(m.files, file) || !runner.IsFile(m.tree, file) {
		return
	}
	m.files = append(m.files, file)
	var current []*makeRule
	unwrapped := strings.ReplaceAll(runner.ReadText(m.tree, file), "\\\n", " ")
	for line := range strings.SplitSeq(unwrapped, "\n") {
		if !strings.HasPrefix(line, "\t") {
			line, _, _ = strings.Cut(line, "#")
			current = m.readLine(strings.TrimSpace(line), current)
			continue
		}
		if len(current) == 0 {
			m.assign(line, m.openConditions > 0)
		}
		for _, rule := range current {
			rule.recipe = append(rule.recipe, strings.TrimLeft(line, "\t @-+"))
			rule.conditional = rule.conditional || m.openConditions > 0
		}
	}
}

// readLine reads what is not a recipe, and returns the rules that the next recipe belongs to.
func (m *makefile) readLine(line string, current []*makeRule) []*makeRule {
	directive, rest, _ := strings.Cut(line, " ")
	switch {
	case runner.HasAnyPrefix(directive, "ifeq", "ifneq", "ifdef", "ifndef"):
		m.openConditions++
	case directive == "endif":
		m.openConditions = max(m.openConditions-1, 0)
	case directive == "else":
	case directive == "include", directive == "-include":
		for name := range strings.FieldsSeq(m.expand(rest)) {
			m.read(path.Join(m.dir, name))
		}
	case m.assign(line, m.openConditions > 0):
		return nil
	case directive == "export":
		for name := range strings.FieldsSeq(rest) {
			m.exported[name] = true
		}
	case strings.Contains(line, ":"):
		targets, needs, _ := strings.Cut(line, ":")
		return m.addRules(strings.Fields(targets), strings.TrimLeft(needs, ":"))
	}
	return current
}

// assign reports whether the line sets a variable.
func (s makeScope) assign(line string, conditional bool) bool {
	set := makeAssignment().FindStringSubmatch(line)
	if set == nil {
		return false
	}
	name := set[2]
	operator := set[3]
	value := strings.TrimSpace(set[4])
	if strings.HasPrefix(set[1], "export") {
		s.exported[name] = true
	}
	old, isSet := s.variables[name]
	switch operator {
	case "?":
		if isSet {
			return true
		}
	case "+":
		value = strings.TrimSpace(old + " " + value)
		conditional = conditional || s.doubtful[name]
	case "!":
		conditional = true
	}
	s.variables[name] = value
	s.doubtful[name] = conditional
	return true
}

func (m *makefile) addRules(targets []string, rest string) []*makeRule {
	needs, recipe, _ := strings.Cut(rest, ";")
	var rules []*makeRule
	for _, target := range targets {
		if m.first == "" && !strings.HasPrefix(target, ".") {
			m.first = target
		}
		if m.rules[target] == nil {
			m.rules[target] = &makeRule{}
		}
		rule := m.rules[target]
		if makeAssignment().MatchString(rest) {
			rule.settings = append(rule.settings, rest)
			continue
		}
		rule.needs += " " + needs
		rule.recipe = append(rule.recipe, strings.TrimLeft(recipe, " @-+"))
		rules = append(rules, rule)
	}
	return rules
}

// maxMakeDepth bounds how deep variables may refer to variables.
const maxMakeDepth = 6

// expand puts in the values of variables. A doubtful one has the value that it was last given.
func (s makeScope) expand(text string) string {
	for level := 0; level < maxMakeDepth && len(text) < runner.MaxMessage; level++ {
		text = makeReference().ReplaceAllStringFunc(text, func(reference string) string {
			if reference == "$$" {
				return reference
			}
			value := s.variables[reference[2:len(reference)-1]]
			return value[:min(len(value), runner.MaxMessage)]
		})
	}
	return strings.ReplaceAll(text, "$$", "$")
}

// certain returns a copy in which each doubtful variable is unknown.
func (s makeScope) certain() makeScope {
	c := makeScope{variables: maps.Clone(s.variables), exported: maps.Clone(s.exported), doubtful: map[string]bool{}}
	for name, isDoubtful := range s.doubtful {
		if isDoubtful {
			c.variables[name] = "$" + runner.Unknown
		}
	}
	return c
}

func makeTasks(tree fs.FS, dir string, names []string) []runner.Task {
	m := readMakefile(tree, makefileIn(tree, dir))
	var tasks []runner.Task
	for _, name := range names {
		if m.rules[name] != nil {
			tasks = append(tasks, runner.Task{Name: name, Files: m.files, Steps: m.steps(name, m.makeScope, map[string]bool{})})
		}
	}
	return tasks
}

// steps lists what making a target runs, its prerequisites first.
func (m *makefile) steps(target string, outer makeScope, made map[string]bool) []runner.Step {
	rule := m.rules[target]
	if rule == nil || made[target] {
		return nil
	}
	made[target] = true
	scope := outer.certain()
	for _, setting := range rule.settings {
		scope.assign(setting, false)
	}
	env := map[string]string{}
	for name := range scope.exported {
		if value, isSet := scope.variables[name]; isSet {
			env[name] = scope.expand(value)
		}
	}
	var steps []runner.Step
	for need := range strings.FieldsSeq(scope.expand(rule.needs)) {
		steps = append(steps, m.steps(need, scope, made)...)
	}
	dir := m.dir
	if rule.conditional {
		dir = runner.Unknown
	}
	for _, line := range rule.recipe {
		script := strings.TrimLeft(scope.expand(strings.ReplaceAll(line, " $@", " "+target)), " @")
		steps = append(steps, runner.Step{Dir: dir, Env: env, Script: script})
		if call := subMake().FindStringSubmatch(script); call != nil {
			for other := range strings.FieldsSeq(call[1]) {
				steps = append(steps, m.steps(other, scope, made)...)
			}
		}
	}
	return steps
}

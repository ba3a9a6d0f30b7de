package runner

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Unknown stands in a task's text for what only the task runner could work out.
const Unknown = "${TENON_UNKNOWN}"

// Task is a named job in one of the project's task files, such as a Makefile's target, with the tasks that it needs.
type Task struct {
	Name string
	// Files are those that it was read from.
	Files []string
	Steps []Step
}

// Step is a part of a task, in shell.
type Step struct {
	// Dir is where it runs, from the top of the tree.
	Dir string
	// Env holds its variables. In a value, "$PWD" is Dir.
	Env    map[string]string
	Script string
}

// Adoption is a task's call as a check makes it: without launchers, coverage, reports and flags that only change the looks.
type Adoption struct {
	// Program is the shell text that comes before the arguments.
	Program   string
	Arguments []Word
}

// TestTaskNames are the usual names of the task that runs a project's tests, the likeliest first.
var TestTaskNames = []string{"test", "tests", "unit", "test-unit", "test_unit", "test:unit", "unit-test", "unit-tests", "unit_tests", "unittest", "unittests", "pytest", "check"}

// taskCall is one simple command of a task.
type taskCall struct {
	Call
	dir    string
	env    map[string]string
	script string
	// conditional is set inside a loop, a condition or the like.
	conditional bool
}

// OwnTests returns the checks that the project's own test task in dir makes with one of the runners. Only the runners'
// calls are taken, so that nothing is installed, formatted or started. There are none if no task can be written out.
func (s Survey) OwnTests(dir string, runners ...string) []Check {
	for _, kit := range s.Table {
		if kit.Tasks == nil {
			continue
		}
		for _, task := range kit.Tasks(s.Tree, dir, TestTaskNames) {
			if checks := s.adoptTests(task, runners); len(checks) > 0 {
				return checks
			}
		}
	}
	return nil
}

func (s Survey) adoptTests(task Task, runners []string) []Check {
	var checks []Check
	for _, c := range s.callsOf(task) {
		adopt := s.Runner(c.Runner).Adopt
		if !slices.Contains(runners, c.Runner) || adopt == nil {
			continue
		}
		adoption, isTestRun := adopt(c.Call)
		if !isTestRun {
			continue
		}
		check, ok := s.writeOut(KindTest, task, c, adoption)
		if !ok {
			return nil
		}
		checks = append(checks, check)
	}
	return InOrder(checks)
}

// OwnTestsOr is OwnTests for a guess that covers a whole module: it stands unless the project's command says more.
func (s Survey) OwnTestsOr(guess Check, runners ...string) []Check {
	own := s.OwnTests(guess.Dir, runners...)
	leavesModule := slices.ContainsFunc(own, func(c Check) bool { return c.Dir != guess.Dir })
	if len(own) == 0 || leavesModule || len(own) == 1 && own[0].Command == guess.Command {
		return []Check{guess}
	}
	return own
}

// lintTaskNames are the usual names of the tasks that call linters.
var lintTaskNames = []string{"lint", "lints", "linting", "linters", "style", "typing", "types", "type", "typecheck", "type-check", "type_check", "check-types", "static", "qa", "check", "test"}

// OwnLint returns the check that the project's tasks in dir make with a linter. Adopt picks out that linter's calls.
// Called is set if there is such a call, even one that cannot be written out.
func (s Survey) OwnLint(dir, linter string, adopt func(Call) (Adoption, bool)) (checks []Check, called bool) {
	for _, kit := range s.Table {
		if kit.Tasks == nil {
			continue
		}
		for _, task := range kit.Tasks(s.Tree, dir, append([]string{linter}, lintTaskNames...)) {
			for _, c := range s.callsOf(task) {
				adoption, isLinter := adopt(c.Call)
				if !isLinter {
					continue
				}
				called = true
				if check, ok := s.writeOut(KindLint, task, c, adoption); ok {
					return []Check{check}, true
				}
			}
		}
	}
	return nil, called
}

// OwnLintOr is OwnLint for a linter whose settings say what to leave out, so that a guess will do where no call can be written out.
func (s Survey) OwnLintOr(guess Check, linter string, adopt func(Call) (Adoption, bool)) Check {
	own, _ := s.OwnLint(guess.Dir, linter, adopt)
	if len(own) == 0 || own[0].Dir != guess.Dir || own[0].Command == guess.Command {
		return guess
	}
	return own[0]
}

// writeOut fails for a call that depends on something that is not known here.
func (s Survey) writeOut(kind Kind, task Task, c taskCall, adoption Adoption) (Check, bool) {
	words := append(assignments(c.env), adoption.Program)
	for _, w := range adoption.Arguments {
		if !OneOf(w.Text, "$@", "${@}", "$*", "") {
			words = append(words, c.script[w.Start:w.End])
		}
	}
	command := strings.Join(words, " ")
	if c.conditional || !isKnown(command) || !fs.ValidPath(c.dir) || !Exists(s.Tree, c.dir) {
		return Check{}, false
	}
	check := s.Check(kind, c.dir, command)
	check.Scripts = slices.Concat(task.Files, check.Scripts)
	return check, true
}

// isKnown reports whether shell text means the same wherever it is run from a copy of the tree.
func isKnown(text string) bool {
	return !strings.ContainsAny(strings.ReplaceAll(text, "$PWD", ""), "$`")
}

// assignments leaves out the variables whose values are not known, and those that would undo tenon's own.
func assignments(env map[string]string) []string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		value := strings.ReplaceAll(env[name], "${PWD}", "$PWD")
		isForTools := OneOf(name, "PATH", "HOME", "CI") || ContainsAny(name, "COLOR", "COVERAGE", "UPDATE", "TENON_")
		if isForTools || !isKnown(value) || !syntax.ValidName(name) {
			continue
		}
		parts := strings.Split(value, "$PWD")
		for i, part := range parts {
			if part != "" {
				parts[i] = Quote(part)
			}
		}
		words = append(words, name+"="+strings.Join(parts, `"$PWD"`))
	}
	return words
}

// callsOf lists a task's calls, each with the folder and the variables that it gets.
func (t Table) callsOf(task Task) []taskCall {
	var calls []taskCall
	for _, step := range task.Steps {
		file, err := parseShell(step.Script)
		if err != nil {
			continue
		}
		w := stepWalker{table: t, script: step.Script, dir: step.Dir, env: map[string]string{}}
		maps.Copy(w.env, step.Env)
		w.walk(file.Stmts...)
		calls = append(calls, w.calls...)
	}
	return calls
}

// stepWalker goes through a step as a shell would, as far as that can be done without running anything.
type stepWalker struct {
	table       Table
	script, dir string
	env         map[string]string
	calls       []taskCall
}

func (w *stepWalker) walk(stmts ...*syntax.Stmt) {
	for _, stmt := range stmts {
		switch cmd := stmt.Cmd.(type) {
		case *syntax.CallExpr:
			w.call(cmd)
		case *syntax.DeclClause:
			if cmd.Variant.Value == "export" {
				w.assign(w.env, cmd.Args)
			}
		case *syntax.BinaryCmd:
			w.walk(cmd.X)
			if cmd.Op == syntax.AndStmt {
				w.walk(cmd.Y)
			} else {
				w.passOver(cmd.Y)
			}
		case *syntax.Subshell:
			dir := w.dir
			env := maps.Clone(w.env)
			w.walk(cmd.Stmts...)
			w.dir = dir
			w.env = env
		default:
			w.passOver(stmt)
		}
	}
}

// passOver lists the calls of a statement that may run any number of times.
func (w *stepWalker) passOver(stmt *syntax.Stmt) {
	text := source(w.script, stmt)
	for _, c := range w.table.ReadCalls(text) {
		w.calls = append(w.calls, taskCall{Call: c, script: text, conditional: true})
	}
}

func (w *stepWalker) assign(env map[string]string, assigns []*syntax.Assign) {
	for _, a := range assigns {
		if a.Name != nil && a.Value != nil {
			env[a.Name.Value] = unquote(w.script, a.Value.Parts)
		}
	}
}

func (w *stepWalker) call(expr *syntax.CallExpr) {
	words := readWords(w.script, expr.Args)
	c, ok := w.table.newCall(words)
	if !ok {
		return
	}
	if OneOf(c.Name(), "cd", "pushd") && len(c.Words) == 2 {
		w.dir = path.Join(w.dir, c.Words[1].Text)
		return
	}
	env := maps.Clone(w.env)
	w.assign(env, expr.Assigns)
	for _, prefix := range words[:len(words)-len(c.Words)] {
		if name, value, isSetting := strings.Cut(prefix.Text, "="); isSetting {
			env[name] = value
		}
	}
	w.calls = append(w.calls, taskCall{Call: c, dir: w.dir, env: env, script: w.script})
}

// FollowTask follows a task that a command starts.
func (t *Tracer) FollowTask(task Task) {
	isNew := false
	for _, file := range task.Files {
		isNew = t.EnterOnce(file, "task "+task.Name) || isNew
	}
	if !isNew {
		return
	}
	for _, step := range task.Steps {
		t.Follow(step.Dir, step.Script)
	}
}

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

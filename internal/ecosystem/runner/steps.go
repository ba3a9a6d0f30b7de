package runner

import (
	"maps"
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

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
				w.addConditional(cmd.Y)
			}
		case *syntax.Subshell:
			dir := w.dir
			env := maps.Clone(w.env)
			w.walk(cmd.Stmts...)
			w.dir = dir
			w.env = env
		default:
			w.addConditional(stmt)
		}
	}
}

// addConditional lists the calls of a statement that may run any number of times.
func (w *stepWalker) addConditional(stmt *syntax.Stmt) {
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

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
	justAssignment = runner.Pattern(`^(export\s+)?([\w-]+)\s*:=\s*(.*?)\s*$`)
	justHeader     = runner.Pattern(`^@?([\w-]+)((?:\s+[*+$]*[\w-]+(?:=(?:"[^"]*"|'[^']*'|[^\s:]+))?)*)\s*:([^=].*)?$`)
	justParameter  = runner.Pattern(`([*+]?)(\$?)([\w-]+)(?:=("[^"]*"|'[^']*'|\S+))?`)
	justLiteral    = runner.Pattern(`^(?:env(?:_var_or_default)?\(\s*["']\w+["']\s*,\s*)?(?:"([^"\\]*)"|'([^']*)')\s*\)?\s*(?:#.*)?$`)
	placeholder    = runner.Pattern(`\{\{-?\s*(.*?)\s*-?\}\}`)
)

var justfileNames = []string{"justfile", "Justfile", ".justfile"}

// justfile is enough of a justfile to see what a recipe runs. Of expressions, only strings and variables are evaluated.
type justfile struct {
	dir            string
	variables, env map[string]string
	recipes        map[string]*justRecipe
}

type justRecipe struct {
	parameters, needs string
	lines             []string
	// elsewhere is set if an attribute may change the folder or the platform that it is for.
	elsewhere bool
}

func justTasks(tree fs.FS, dir string, names []string) []runner.Task {
	file := fileAmong(tree, dir, justfileNames...)
	j := readJustfile(dir, runner.ReadText(tree, file))
	var tasks []runner.Task
	for _, name := range names {
		if j.recipes[name] != nil {
			tasks = append(tasks, runner.Task{Name: name, Files: []string{file}, Steps: j.steps(name, map[string]bool{})})
		}
	}
	return tasks
}

func readJustfile(dir, text string) *justfile {
	j := &justfile{dir: dir, variables: map[string]string{}, env: map[string]string{}, recipes: map[string]*justRecipe{}}
	current, attributes := &justRecipe{}, ""
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\\\n", " "), "\n") {
		set := justAssignment().FindStringSubmatch(line)
		header := justHeader().FindStringSubmatch(line)
		switch {
		case runner.HasAnyPrefix(line, " ", "\t"):
			current.lines = append(current.lines, strings.TrimSpace(line))
		case strings.HasPrefix(line, "["):
			attributes += line
		case strings.HasPrefix(line, "set working-directory"):
			j.dir = runner.Unknown
		case set != nil:
			j.variables[set[2]] = j.value(set[3], j.variables)
			if set[1] != "" {
				j.env[set[2]] = j.variables[set[2]]
			}
		case header != nil:
			needs, _, _ := strings.Cut(header[3], "#")
			current = &justRecipe{parameters: header[2], needs: needs, elsewhere: runner.ContainsAny(attributes, "working-directory", "script")}
			if !strings.Contains(attributes, "windows") {
				j.recipes[header[1]] = current
			}
			attributes = ""
		}
	}
	return j
}

func (j *justfile) value(expression string, variables map[string]string) string {
	if m := justLiteral().FindStringSubmatch(expression); m != nil {
		return m[1] + m[2]
	}
	if expression == "justfile_directory()" {
		return "$PWD"
	}
	if value, ok := variables[expression]; ok {
		return value
	}
	return runner.Unknown
}

// scope gives the variables and the environment of a recipe that is called without arguments.
func (j *justfile) scope(recipe *justRecipe) (variables, env map[string]string) {
	variables = maps.Clone(j.variables)
	env = maps.Clone(j.env)
	for _, m := range justParameter().FindAllStringSubmatch(recipe.parameters, -1) {
		isOptional := m[1] == "*"
		isExported := m[2] != ""
		name := m[3]
		fallback := m[4]
		variables[name] = j.value(fallback, variables)
		if isOptional && fallback == "" {
			variables[name] = ""
		}
		if isExported {
			env[name] = variables[name]
		}
	}
	return variables, env
}

func (j *justfile) steps(name string, done map[string]bool) []runner.Step {
	recipe := j.recipes[name]
	if recipe == nil || done[name] {
		return nil
	}
	done[name] = true
	var steps []runner.Step
	// A dependency that is given arguments stands in parentheses, and so is not found.
	for need := range strings.FieldsSeq(recipe.needs) {
		steps = append(steps, j.steps(need, done)...)
	}
	variables, env := j.scope(recipe)
	dir, scripts := j.dir, recipe.lines
	if len(scripts) > 0 && strings.HasPrefix(scripts[0], "#!") {
		scripts = []string{strings.Join(scripts, "\n")}
	}
	if recipe.elsewhere {
		dir = runner.Unknown
	}
	for _, script := range scripts {
		script = fillIn(strings.TrimLeft(script, "@-"), func(expression string) string { return j.value(expression, variables) })
		steps = append(steps, runner.Step{Dir: dir, Env: env, Script: script})
		if other, ok := strings.CutPrefix(script, "just "); ok {
			steps = append(steps, j.steps(strings.TrimSpace(other), done)...)
		}
	}
	return steps
}

// fillIn replaces each {{expression}} with its value.
func fillIn(text string, value func(expression string) string) string {
	return placeholder().ReplaceAllStringFunc(text, func(found string) string { return value(placeholder().FindStringSubmatch(found)[1]) })
}

// fileAmong finds the file in dir that has one of the names, as it is spelt there.
func fileAmong(tree fs.FS, dir string, names ...string) string {
	entries, _ := fs.ReadDir(tree, dir)
	for _, entry := range entries {
		if slices.Contains(names, entry.Name()) {
			return path.Join(dir, entry.Name())
		}
	}
	return ""
}

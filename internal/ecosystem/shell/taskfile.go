package shell

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

var taskfileNames = []string{"Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml", "Taskfile.dist.yml", "Taskfile.dist.yaml"}

// taskVariable matches ".NAME", `default "x" .NAME` and `.NAME | default "x"`.
var taskVariable = runner.Pattern(`^(?:default\s+"([^"]*)"\s+)?\.(\w+)(?:\s*\|\s*default\s+"([^"]*)")?$`)

// taskfile is enough of a Taskfile to see what a task runs. Of templates, only variables and their defaults are evaluated.
type taskfile struct {
	Vars, Env map[string]any
	Tasks     map[string]any
	dir       string
}

func taskfileTasks(tree fs.FS, dir string, names []string) []runner.Task {
	file := fileAmong(tree, dir, taskfileNames...)
	t := taskfile{dir: dir}
	if file == "" || yaml.Unmarshal([]byte(runner.ReadText(tree, file)), &t) != nil {
		return nil
	}
	var tasks []runner.Task
	for _, name := range names {
		if t.Tasks[name] != nil {
			tasks = append(tasks, runner.Task{Name: name, Files: []string{file}, Steps: t.steps(name, nil, map[string]bool{})})
		}
	}
	return tasks
}

// steps lists what a task runs when it is given some variables.
func (t taskfile) steps(name string, given any, done map[string]bool) []runner.Step {
	if done[name] {
		return nil
	}
	done[name] = true
	task, isFull := t.Tasks[name].(map[string]any)
	if !isFull {
		task = map[string]any{"cmds": t.Tasks[name]}
	}
	variables := map[string]string{"ROOT_DIR": "$PWD", "TASKFILE_DIR": "$PWD"}
	dir := t.dir
	if task["dir"] != nil {
		dir = path.Join(dir, taskValue(task["dir"], map[string]string{"ROOT_DIR": ".", "TASKFILE_DIR": "."}))
		variables = map[string]string{"ROOT_DIR": runner.Unknown, "TASKFILE_DIR": runner.Unknown}
	}
	setTaskValues(variables, variables, t.Vars, given, task["vars"])
	env := map[string]string{}
	setTaskValues(env, variables, t.Env, task["env"])

	var steps []runner.Step
	for _, need := range asList(task["deps"]) {
		if other, isName := need.(string); isName {
			need = map[string]any{"task": other}
		}
		steps = append(steps, t.command(need, runner.Step{}, variables, done)...)
	}
	for _, command := range slices.Concat(asList(task["cmd"]), asList(task["cmds"])) {
		steps = append(steps, t.command(command, runner.Step{Dir: dir, Env: env}, variables, done)...)
	}
	return steps
}

// command completes a step with one of a task's commands, which may be the call of another task.
func (t taskfile) command(command any, step runner.Step, variables map[string]string, done map[string]bool) []runner.Step {
	if fields, ok := command.(map[string]any); ok {
		if other, isCall := fields["task"].(string); isCall {
			return t.steps(other, fields["vars"], done)
		}
		if fields["for"] != nil || fields["if"] != nil || fields["platforms"] != nil {
			step.Dir = runner.Unknown
		}
		command = fields["cmd"]
	}
	step.Script = taskValue(command, variables)
	return []runner.Step{step}
}

func asList(value any) []any {
	if list, isList := value.([]any); isList || value == nil {
		return list
	}
	return []any{value}
}

// setTaskValues evaluates the mappings into values. A later mapping overrides an earlier one. Within one, the plain values
// are set before the templates, which may refer to them.
func setTaskValues(values, variables map[string]string, mappings ...any) {
	for _, mapping := range mappings {
		fields, _ := mapping.(map[string]any)
		for _, templates := range []bool{false, true} {
			for _, name := range slices.Sorted(maps.Keys(fields)) {
				if text, _ := fields[name].(string); strings.Contains(text, "{{") == templates {
					values[name] = taskValue(fields[name], variables)
				}
			}
		}
	}
}

func taskValue(value any, variables map[string]string) string {
	switch value := value.(type) {
	case bool, int, float64:
		return fmt.Sprint(value)
	case string:
		return fillIn(value, func(expression string) string {
			m := taskVariable().FindStringSubmatch(expression)
			if m == nil || len(variables[m[2]]) > runner.MaxMessage {
				return runner.Unknown
			}
			return cmp.Or(variables[m[2]], m[1], m[3])
		})
	}
	return runner.Unknown
}

package shell

import (
	"path"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

func followMake(t *runner.Tracer, dir string, args []string) {
	var file string
	var targets []string
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-C" && i+1 < len(args):
			i++
			dir = path.Join(dir, args[i])
		case arg == "-f" && i+1 < len(args):
			i++
			file = args[i]
		case !runner.IsFlag(arg) && !strings.Contains(arg, "="):
			targets = append(targets, arg)
		}
	}
	file = path.Join(dir, file)
	if !runner.IsFile(t.Tree, file) {
		file = makefileIn(t.Tree, dir)
		if file == "" {
			return
		}
	}
	m := readMakefile(t.Tree, file)
	for _, included := range m.files {
		t.EnterOnce(included, "")
	}
	if len(targets) == 0 {
		targets = []string{m.first}
	}
	for ; len(targets) > 0; targets = targets[1:] {
		if rule, ok := m.rules[targets[0]]; ok && t.EnterOnce(file, "target "+targets[0]) {
			targets = append(targets, strings.Fields(m.expand(rule.needs))...)
			for _, line := range rule.recipe {
				t.Follow(dir, m.expand(line))
			}
		}
	}
}

func followTaskRunner(t *runner.Tracer, dir string, c runner.Call) {
	var tasks []runner.Task
	switch c.Name() {
	case "make", "gmake":
		followMake(t, dir, c.Arguments())
	case "just":
		tasks = justTasks(t.Tree, dir, c.Arguments())
	case "task":
		tasks = taskfileTasks(t.Tree, dir, c.Arguments())
	}
	for _, task := range tasks {
		t.FollowTask(task)
	}
}

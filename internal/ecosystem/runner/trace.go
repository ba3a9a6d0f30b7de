package runner

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Tracer follows a command through task files and shell scripts, to the runners that it starts.
type Tracer struct {
	Tree             fs.FS
	table            Table
	scripts, runners []string
	seen             map[string]bool
	// openScripts counts the shell scripts that are being followed.
	openScripts int
}

// EnterOnce records a script, and reports whether this part of it is yet to be followed.
func (t *Tracer) EnterOnce(file, part string) bool {
	if !slices.Contains(t.scripts, file) {
		t.scripts = append(t.scripts, file)
	}
	seen := t.seen[file+"\n"+part]
	t.seen[file+"\n"+part] = true
	return !seen
}

// Starts records that the command starts a runner.
func (t *Tracer) Starts(runner string) { t.runners = append(t.runners, runner) }

// Follow follows a command that runs in dir.
func (t *Tracer) Follow(dir, command string) {
	for _, c := range t.table.ReadCalls(command) {
		program := c.Words[c.Program].Text
		args := c.Arguments()
		switch name := c.Name(); {
		case c.Runner != "":
			t.Starts(c.Runner)
		case name == "cd" && len(args) == 1:
			dir = path.Join(dir, args[0])
		case OneOf(name, "sh", "bash", "dash", "zsh"):
			t.followShell(dir, args)
		case strings.Contains(program, "/"):
			t.FollowFile(dir, program)
		}
		for _, kit := range t.table {
			if kit.Follow != nil {
				kit.Follow(t, dir, c)
			}
		}
	}
}

// followShell follows a call of a shell: into the text after -c, or else into the script that it is given.
func (t *Tracer) followShell(dir string, args []string) {
	at := slices.IndexFunc(args, func(arg string) bool { return !IsFlag(arg) && arg != "pipefail" })
	switch {
	case at > 0 && IsFlag(args[at-1]) && strings.HasSuffix(args[at-1], "c"):
		t.Follow(dir, args[at])
	case at >= 0:
		t.FollowFile(dir, args[at])
	}
}

// FollowFile follows the commands of a script in the tree. It does not follow what the script sources, as that is usually
// the code under test.
func (t *Tracer) FollowFile(dir, name string) {
	file := path.Join(dir, name)
	if path.IsAbs(name) || t.table.isInstalledProgram(file) || !IsFile(t.Tree, file) {
		return
	}
	// A test script's own calls are to the program that it tests.
	isProduct := t.openScripts > 0 && !ContainsAny(strings.ToLower(file), "test", "check", "ci/")
	if !isProduct && t.EnterOnce(file, "") {
		t.openScripts++
		t.Follow(dir, ReadText(t.Tree, file))
		t.openScripts--
	}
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

package runner

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Declare makes checks of a command that someone gave, to be run in dir. Package scripts are written out.
// "a && b" becomes two checks if both are known runners or analysers, so that a failure of one does not hide the other.
func Declare(tree fs.FS, kind Kind, dir, command string) []Check {
	dir, command = enter(tree, path.Clean(dir), strings.TrimSpace(command))
	if command == "" {
		return nil
	}
	if home, ok := nearest(tree, dir, "package.json"); ok && home == dir {
		command = readPackage(tree, dir).writeOut(command, 0)
	}
	var checks []Check
	for _, link := range chain(command) {
		linkKind, ok := kindOf(link)
		if !ok || kind != KindTest {
			checks = nil
			break
		}
		checks = append(checks, describe(tree, linkKind, dir, link))
	}
	if slices.ContainsFunc(checks, func(c Check) bool { return c.Kind == kind }) {
		return checks
	}
	return []Check{describe(tree, kind, dir, command)}
}

// enter turns a leading "cd folder &&" into the check's folder.
func enter(tree fs.FS, dir, command string) (string, string) {
	links := chain(command)
	calls := readCalls(links[0])
	if len(links) < 2 || len(calls) != 1 || calls[0].name() != "cd" || len(calls[0].words) != 2 {
		return dir, command
	}
	target := calls[0].words[1].text
	if path.IsAbs(target) || !exists(tree, path.Join(dir, target)) {
		return dir, command
	}
	return enter(tree, path.Join(dir, target), strings.Join(links[1:], " && "))
}

// kindOf tells what a link of a chain checks, if it does nothing else that a later link could need.
func kindOf(link string) (Kind, bool) {
	calls := readCalls(link)
	if len(calls) != 1 {
		return "", false
	}
	switch c, args := calls[0], calls[0].arguments(); {
	case c.runner != "":
		return KindTest, true
	case c.name() == "tsc":
		return KindBuild, slices.Contains(args, "--noEmit")
	default:
		return KindLint, isAnalyser(c.name()) || len(args) > 0 && oneOf(c.name()+" "+args[0], "go vet", "cargo clippy")
	}
}

func isAnalyser(name string) bool {
	return oneOf(name, "tsc", "eslint", "prettier", "biome", "standard", "xo", "golangci-lint", "staticcheck", "ruff", "flake8", "mypy", "pylint", "pyright", "shellcheck")
}

func describe(tree fs.FS, kind Kind, dir, command string) Check {
	t := &tracer{tree: tree, seen: map[string]bool{}}
	t.follow(dir, command)
	check := Check{Kind: kind, Dir: dir, Command: command, Scripts: t.scripts}
	if kind == KindTest && len(t.runners) > 0 {
		check.Runner = t.runners[0]
	}
	return check
}

// tracer follows a command through Makefiles, package scripts and shell scripts.
type tracer struct {
	tree             fs.FS
	scripts, runners []string
	seen             map[string]bool
	// openScripts counts the shell scripts that are being followed.
	openScripts int
}

// enterOnce records a script, and reports whether this part of it is yet to be followed.
func (t *tracer) enterOnce(file, part string) bool {
	if !slices.Contains(t.scripts, file) {
		t.scripts = append(t.scripts, file)
	}
	seen := t.seen[file+"\n"+part]
	t.seen[file+"\n"+part] = true
	return !seen
}

func (t *tracer) follow(dir, command string) {
	for _, c := range readCalls(command) {
		program, args := c.words[c.program].text, c.arguments()
		switch name := c.name(); {
		case c.runner != "":
			t.runners = append(t.runners, c.runner)
			if file := path.Join(dir, program); oneOf(name, "mvnw", "gradlew") && isFile(t.tree, file) {
				t.enterOnce(file, "")
			}
		case name == "cd" && len(args) == 1:
			dir = path.Join(dir, args[0])
		case name == "gotestsum":
			t.runners = append(t.runners, goTest)
		case oneOf(name, "make", "gmake"):
			t.followMake(dir, args)
		case oneOf(name, "npm", "pnpm", "yarn"):
			t.followPackage(dir, c)
		case oneOf(name, "sh", "bash", "dash", "zsh"):
			t.followShell(dir, args)
		case strings.Contains(program, "/"):
			t.followFile(dir, program)
		}
	}
}

func (t *tracer) followShell(dir string, args []string) {
	at := slices.IndexFunc(args, func(arg string) bool { return !isFlag(arg) && arg != "pipefail" })
	switch {
	case at > 0 && isFlag(args[at-1]) && strings.HasSuffix(args[at-1], "c"):
		t.follow(dir, args[at])
	case at >= 0:
		t.followFile(dir, args[at])
	}
}

// followFile does not follow what a script sources, as that is usually the code under test.
func (t *tracer) followFile(dir, name string) {
	file := path.Join(dir, name)
	if path.IsAbs(name) || containsAny(file, "node_modules/", "venv/") || !isFile(t.tree, file) {
		return
	}
	// A test script's own calls are to the program that it tests.
	isProduct := t.openScripts > 0 && !containsAny(strings.ToLower(file), "test", "check", "ci/")
	if !isProduct && t.enterOnce(file, "") {
		t.openScripts++
		t.follow(dir, readText(t.tree, file))
		t.openScripts--
	}
}

func (t *tracer) followPackage(dir string, c call) {
	home, found := nearest(t.tree, dir, "package.json")
	if !found {
		return
	}
	name, _, _ := scriptCall(c)
	script := readPackage(t.tree, home).Scripts[name]
	if (script != "" || slices.ContainsFunc(c.arguments(), isWorkspaceFlag)) && t.enterOnce(path.Join(home, "package.json"), name) {
		t.follow(home, script)
	}
}

func (t *tracer) followMake(dir string, args []string) {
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
		case !isFlag(arg) && !strings.Contains(arg, "="):
			targets = append(targets, arg)
		}
	}
	if file = path.Join(dir, file); !isFile(t.tree, file) {
		if file = makefileIn(t.tree, dir); file == "" {
			return
		}
	}
	m := readMakefile(t.tree, file)
	for _, included := range m.files {
		t.enterOnce(included, "")
	}
	if len(targets) == 0 {
		targets = []string{m.first}
	}
	for ; len(targets) > 0; targets = targets[1:] {
		if rule, ok := m.rules[targets[0]]; ok && t.enterOnce(file, "target "+targets[0]) {
			targets = append(targets, strings.Fields(m.expand(rule.needs))...)
			for _, line := range rule.recipe {
				t.follow(dir, m.expand(line))
			}
		}
	}
}

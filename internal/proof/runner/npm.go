package runner

import (
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// jsPackage is a package.json.
type jsPackage struct {
	Name    string
	Scripts map[string]string

	Dependencies, DevDependencies, PeerDependencies, OptionalDependencies map[string]string
	Main, Module, Exports, Bin, Workspaces, Jest, ESLintConfig            json.RawMessage
}

// readPackage returns as much of a folder's package.json as can be read.
func readPackage(tree fs.FS, dir string) jsPackage {
	var p jsPackage
	_ = json.Unmarshal([]byte(strings.TrimPrefix(readText(tree, path.Join(dir, "package.json")), "\ufeff")), &p)
	return p
}

func (p jsPackage) dependsOn(name string) bool {
	return slices.ContainsFunc([]map[string]string{p.Dependencies, p.DevDependencies, p.PeerDependencies, p.OptionalDependencies},
		func(listed map[string]string) bool { _, ok := listed[name]; return ok })
}

// readWorkspace reads the workspace whose top is dir. It has no members if there is none.
func readWorkspace(tree fs.FS, dir string) workspace {
	var listed struct{ Packages []string }
	if raw := readPackage(tree, dir).Workspaces; json.Unmarshal(raw, &listed.Packages) != nil {
		_ = json.Unmarshal(raw, &listed)
	}
	listed.Packages = append(listed.Packages, pnpmGlobs(readText(tree, path.Join(dir, "pnpm-workspace.yaml")))...)
	members := map[string]jsPackage{}
	if len(listed.Packages) > 0 {
		for _, file := range listFiles(tree) {
			member := path.Dir(file)
			if path.Base(file) == "package.json" && member != dir && within(dir, member) && matchesGlobs(listed.Packages, relative(dir, member)) {
				members[member] = readPackage(tree, member)
			}
		}
	}
	w := workspace{dir: dir, needs: graph{}}
	for member, p := range members {
		w.needs[member] = nil
		for other, o := range members {
			if other != member && p.dependsOn(o.Name) {
				w.needs[member] = append(w.needs[member], other)
			}
		}
		slices.Sort(w.needs[member])
	}
	return w
}

var (
	pnpmPackages = pattern(`(?m)^packages:\s*(\[[^\]]*\]|(?:(?:[ \t#-].*)?\r?(?:\n|$))+)`)
	yamlItem     = pattern(`#.*|'([^']*)'|"([^"]*)"|([^\s,\[\]'"-][^\s,\]]*)`)
)

// pnpmGlobs reads the one list that matters in pnpm-workspace.yaml. A YAML library would slow every start of the program.
func pnpmGlobs(text string) []string {
	list := pnpmPackages().FindStringSubmatch(text)
	if list == nil {
		return nil
	}
	var globs []string
	for _, m := range yamlItem().FindAllStringSubmatch(list[1], -1) {
		if glob := m[1] + m[2] + m[3]; glob != "" {
			globs = append(globs, glob)
		}
	}
	return globs
}

// matchesGlobs applies globs in order; one that begins with "!" excludes.
func matchesGlobs(globs []string, name string) bool {
	matched := false
	for _, glob := range globs {
		glob, excludes := strings.CutPrefix(glob, "!")
		if ok, _ := doublestar.Match(path.Clean(glob), name); ok {
			matched = !excludes
		}
	}
	return matched
}

// maxScriptDepth ends a chain of scripts that call one another in a circle.
const maxScriptDepth = 8

// writeOut replaces each call of a package script with the script, and those that npm runs before and after it.
func (p jsPackage) writeOut(command string, depth int) string {
	var edits []edit
	calls := readCalls(command)
	for _, c := range calls {
		if oneOf(c.name(), "cd", "pushd") {
			break
		}
		name, extra, ok := scriptCall(c)
		script := p.Scripts[name]
		// A script that reads npm's variables needs npm.
		if !ok || script == "" || depth >= maxScriptDepth || strings.Contains(script, "npm_") {
			continue
		}
		for _, w := range extra {
			script += " " + command[w.start:w.end]
		}
		steps := slices.DeleteFunc([]string{p.Scripts["pre"+name], script, p.Scripts["post"+name]}, func(s string) bool { return s == "" })
		script = p.writeOut(joinSteps(steps), depth+1)
		start := c.words[0].start
		isLink := slices.Contains(chain(command), command[start:c.end()])
		switch {
		case isLink && (len(calls) == 1 || isPlainChain(script)), len(readCalls(script)) == 1 && isPlainChain(script):
		case isLink:
			script = "(" + script + ")"
		default:
			script = "sh -c " + quote(script)
		}
		edits = append(edits, edit{start, c.end(), script})
	}
	return applyEdits(command, edits)
}

func joinSteps(steps []string) string {
	for i, step := range steps {
		if len(steps) > 1 && !isPlainChain(step) {
			steps[i] = "(" + step + ")"
		}
	}
	return strings.Join(steps, " && ")
}

// isPlainChain reports whether a script means the same when it is made part of a longer chain.
func isPlainChain(script string) bool {
	return !containsAny(strings.ReplaceAll(script, "&&", ""), ";", "||", "&", "\n", "#", "cd ", "export ", "exit")
}

// scriptCall reads "npm test", "pnpm run build -- x" and the like. It refuses a call with flags for the package manager itself.
func scriptCall(c call) (name string, extra []word, ok bool) {
	manager := c.name()
	if c.program != 0 || !oneOf(manager, "npm", "pnpm", "yarn") {
		return "", nil, false
	}
	rest := slices.DeleteFunc(slices.Clone(c.words[1:]), func(w word) bool { return oneOf(w.text, "-s", "--silent") })
	explicit := len(rest) > 0 && oneOf(rest[0].text, "run", "run-script")
	if explicit {
		rest = rest[1:]
	}
	if len(rest) == 0 || isFlag(rest[0].text) {
		return "", nil, false
	}
	name, extra = rest[0].text, rest[1:]
	if name == "t" && !explicit {
		name = "test"
	}
	if len(extra) > 0 && extra[0].text == "--" {
		extra = extra[1:]
	} else if manager == "npm" && slices.ContainsFunc(texts(extra), isFlag) || slices.ContainsFunc(texts(extra), isWorkspaceFlag) {
		return "", nil, false
	}
	return name, extra, explicit || name == "test" || manager != "npm" && !oneOf(name, "install", "add", "exec", "publish", "pack")
}

func isWorkspaceFlag(arg string) bool {
	return oneOf(arg, "-r", "-w", "-ws", "-F", "--recursive", "workspaces", "workspace") || hasAnyPrefix(arg, "--workspace", "--filter")
}

// fansOut reports whether a script hands its work to a workspace's members.
func fansOut(script string) bool {
	return slices.ContainsFunc(readCalls(script), func(c call) bool {
		return oneOf(c.name(), "turbo", "lerna", "nx") || oneOf(c.name(), "npm", "pnpm", "yarn") && slices.ContainsFunc(c.arguments(), isWorkspaceFlag)
	})
}

func isJSTest(file string) bool {
	if !oneOf(path.Ext(file), ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx") {
		return false
	}
	name := "/" + path.Base(file)
	return containsAny(name, ".test.", ".spec.", "-test.", "_test.", "/test-", "/test.") || containsAny("/"+file, "/test/", "/__tests__/")
}

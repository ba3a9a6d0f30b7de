package javascript

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
)

// jsWorkspace is an npm, pnpm or Yarn workspace.
type jsWorkspace struct {
	dir string
	// needs names its members by their folders.
	needs runner.Graph
}

func (w jsWorkspace) members() []string { return slices.Sorted(maps.Keys(w.needs)) }

// workspaceAround finds the workspace whose top is dir or above it.
func workspaceAround(kits runner.Table, tree fs.FS, dir string) (jsWorkspace, bool) {
	for _, top := range runner.Upwards(dir) {
		if w := readWorkspace(kits, tree, top); len(w.needs) > 0 {
			return w, true
		}
	}
	return jsWorkspace{}, false
}

func followPackage(t *runner.Tracer, dir string, c runner.Call) {
	home, found := runner.Nearest(t.Tree, dir, "package.json")
	if !found || !runner.OneOf(c.Name(), packageManagers...) {
		return
	}
	name, _, _ := scriptCall(c)
	script := readPackage(t.Tree, home).Scripts[name]
	if (script != "" || slices.ContainsFunc(c.Arguments(), isWorkspaceFlag)) && t.EnterOnce(path.Join(home, "package.json"), name) {
		t.Follow(home, script)
	}
}

// jsPackage is a package.json.
type jsPackage struct {
	text    string
	Name    string
	Scripts map[string]string

	Dependencies, DevDependencies, PeerDependencies, OptionalDependencies map[string]string
	Main, Module, Exports, Bin, Workspaces, Jest, ESLintConfig            json.RawMessage
}

// readPackage returns as much of a folder's package.json as can be read.
func readPackage(tree fs.FS, dir string) jsPackage {
	p := jsPackage{text: runner.ReadText(tree, path.Join(dir, "package.json"))}
	_ = json.Unmarshal([]byte(p.text), &p)
	return p
}

func (p jsPackage) dependsOn(name string) bool {
	return slices.ContainsFunc([]map[string]string{p.Dependencies, p.DevDependencies, p.PeerDependencies, p.OptionalDependencies},
		func(listed map[string]string) bool {
			_, ok := listed[name]
			return ok
		})
}

// readWorkspace reads the workspace whose top is dir. It has no members if there is none.
func readWorkspace(kits runner.Table, tree fs.FS, dir string) jsWorkspace {
	var listed struct{ Packages []string }
	if raw := readPackage(tree, dir).Workspaces; json.Unmarshal(raw, &listed.Packages) != nil {
		_ = json.Unmarshal(raw, &listed)
	}
	listed.Packages = append(listed.Packages, pnpmGlobs(runner.ReadText(tree, path.Join(dir, "pnpm-workspace.yaml")))...)
	members := map[string]jsPackage{}
	if len(listed.Packages) > 0 {
		for _, file := range kits.ListFiles(tree) {
			member := path.Dir(file)
			if path.Base(file) == "package.json" && member != dir && paths.Within(dir, member) && matchesGlobs(listed.Packages, runner.Relative(dir, member)) {
				members[member] = readPackage(tree, member)
			}
		}
	}
	w := jsWorkspace{dir: dir, needs: runner.Graph{}}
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
	pnpmPackages = runner.Pattern(`(?m)^packages:\s*(\[[^\]]*\]|(?:(?:[ \t#-].*)?\r?(?:\n|$))+)`)
	yamlItem     = runner.Pattern(`#.*|'([^']*)'|"([^"]*)"|([^\s,\[\]'"-][^\s,\]]*)`)
)

// pnpmGlobs reads the one list that matters in pnpm-workspace.yaml.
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
	var edits []runner.Edit
	calls := runner.ReadCalls(command)
	for _, c := range calls {
		if runner.OneOf(c.Name(), "cd", "pushd") {
			break
		}
		if steps := p.listedScripts(c); len(steps) > 0 && depth < maxScriptDepth && isWholeLink(command, c) {
			edits = append(edits, runner.Edit{Start: c.Words[0].Start, End: c.End(), Text: p.writeOut(strings.Join(steps, " && "), depth+1)})
			continue
		}
		if edit, ok := p.writeOutBehindCoverage(c); ok {
			edits = append(edits, edit)
			continue
		}
		name, extra, ok := scriptCall(c)
		script := p.Scripts[name]
		// A script that reads npm's variables needs npm.
		if !ok || script == "" || depth >= maxScriptDepth || strings.Contains(script, "npm_") {
			continue
		}
		for _, w := range extra {
			script += " " + command[w.Start:w.End]
		}
		steps := slices.DeleteFunc([]string{p.Scripts["pre"+name], script, p.Scripts["post"+name]}, func(s string) bool { return s == "" })
		script = inPlaceOf(command, c, p.writeOut(runner.JoinSteps(steps), depth+1))
		edits = append(edits, runner.Edit{Start: c.Words[0].Start, End: c.End(), Text: script})
	}
	return runner.ApplyEdits(command, edits)
}

// writeOutBehindCoverage writes out the script in "nyc npm run unit", if it is a single call that can stand in that place.
func (p jsPackage) writeOutBehindCoverage(c runner.Call) (runner.Edit, bool) {
	at := slices.IndexFunc(c.Words, func(w runner.Word) bool { return runner.OneOf(w.Text, packageManagers...) })
	if at < 1 || !runner.OneOf(c.Name(), "c8", "nyc") {
		return runner.Edit{}, false
	}
	name, extra, ok := scriptCall(runner.Call{Words: c.Words[at:]})
	script := p.Scripts[name]
	calls := runner.ReadCalls(script)
	isOneCall := len(calls) == 1 && calls[0].Words[0].Start == 0 && calls[0].End() == len(script)
	isAlone := p.Scripts["pre"+name]+p.Scripts["post"+name] == "" && len(extra) == 0 && !strings.Contains(script, "npm_")
	return runner.Edit{Start: c.Words[at].Start, End: c.End(), Text: script}, ok && isOneCall && isAlone
}

// inPlaceOf wraps a script as far as it must be to mean the same where a call of it stands.
func inPlaceOf(command string, c runner.Call, script string) string {
	isLink := isWholeLink(command, c)
	isPlain := runner.IsPlainChain(script)
	switch {
	case isLink && (isPlain || len(runner.ReadCalls(command)) == 1), isPlain && len(runner.ReadCalls(script)) == 1:
		return script
	case isLink:
		return "(" + script + ")"
	}
	return "sh -c " + runner.Quote(script)
}

// isWholeLink reports whether a call is all of a link in a chain, with no variable or program before it.
func isWholeLink(command string, c runner.Call) bool {
	before := strings.TrimSpace(command[:c.Words[0].Start])
	return (before == "" || strings.HasSuffix(before, "&&")) && slices.Contains(runner.Chain(command), command[c.Words[0].Start:c.End()])
}

// listedScripts gives the calls that a program which runs several scripts would make, or none if that cannot be told.
func (p jsPackage) listedScripts(c runner.Call) []string {
	selectors, inParallel := scriptSelectors(c)
	var calls []string
	for _, selects := range selectors {
		before := len(calls)
		for _, name := range p.scriptOrder() {
			if !selects(name) {
				continue
			}
			// What runs side by side may be a server that never ends.
			if inParallel && runner.ContainsAny(name, "serve", "start", "watch") {
				return nil
			}
			calls = append(calls, "npm run "+runner.Quote(name))
		}
		if len(calls) == before {
			return nil
		}
	}
	return calls
}

// scriptSelectors reads the patterns of npm-run-all and its kin, of "concurrently npm:NAME" and of "pnpm run /EXPRESSION/".
func scriptSelectors(c runner.Call) (selectors []func(name string) bool, inParallel bool) {
	operands := slices.DeleteFunc(c.Arguments(), runner.IsFlag)
	switch c.Name() {
	case "npm-run-all", "npm-run-all2", "run-s", "run-p":
		if c.HasFlag("r", "race") {
			return nil, false
		}
		for _, pattern := range operands {
			selectors = append(selectors, func(name string) bool {
				matches, _ := doublestar.Match(strings.ReplaceAll(pattern, ":", "/"), strings.ReplaceAll(name, ":", "/"))
				return matches
			})
		}
		return selectors, c.Name() == "run-p" || c.HasFlag("p", "parallel")
	case "concurrently":
		for _, operand := range operands {
			manager, pattern, _ := strings.Cut(operand, ":")
			if !runner.OneOf(manager, packageManagers...) {
				return nil, false
			}
			selectors = append(selectors, func(name string) bool {
				matches, _ := path.Match(pattern, name)
				return matches
			})
		}
	case "pnpm":
		if len(operands) != 2 || operands[0] != "run" || len(operands[1]) < 3 || operands[1][0] != '/' || slices.ContainsFunc(c.Arguments(), isWorkspaceFlag) {
			return nil, false
		}
		if expression, err := regexp.Compile(strings.Trim(operands[1], "/")); err == nil {
			selectors = append(selectors, expression.MatchString)
		}
	}
	return selectors, true
}

// scriptOrder lists the scripts as the file does.
func (p jsPackage) scriptOrder() []string {
	_, scripts, _ := strings.Cut(p.text, `"scripts"`)
	return slices.SortedFunc(maps.Keys(p.Scripts), func(a, b string) int {
		return cmp.Or(strings.Index(scripts, `"`+a+`":`)-strings.Index(scripts, `"`+b+`":`), cmp.Compare(a, b))
	})
}

// scriptCall reads "npm test", "pnpm run build -- x" and the like. It refuses a call with flags for the package manager itself.
func scriptCall(c runner.Call) (name string, extra []runner.Word, ok bool) {
	manager := c.Name()
	if c.Program != 0 || !runner.OneOf(manager, "npm", "pnpm", "yarn") {
		return "", nil, false
	}
	rest := slices.DeleteFunc(slices.Clone(c.Words[1:]), func(w runner.Word) bool { return runner.OneOf(w.Text, "-s", "--silent") })
	explicit := len(rest) > 0 && runner.OneOf(rest[0].Text, "run", "run-script")
	if explicit {
		rest = rest[1:]
	}
	if len(rest) == 0 || runner.IsFlag(rest[0].Text) {
		return "", nil, false
	}
	name, extra = rest[0].Text, rest[1:]
	if name == "t" && !explicit {
		name = "test"
	}
	// npm keeps for itself every flag that comes before "--".
	hasNPMFlag := manager == "npm" && slices.ContainsFunc(runner.Texts(extra), runner.IsFlag)
	if len(extra) > 0 && extra[0].Text == "--" {
		extra = extra[1:]
	} else if hasNPMFlag || slices.ContainsFunc(runner.Texts(extra), isWorkspaceFlag) {
		return "", nil, false
	}
	// pnpm and Yarn take any word that is not a command of theirs for a script.
	isImplied := manager != "npm" && !runner.OneOf(name, "install", "add", "exec", "publish", "pack")
	return name, extra, explicit || name == "test" || isImplied
}

func isWorkspaceFlag(arg string) bool {
	return runner.OneOf(arg, "-r", "-w", "-ws", "-F", "--recursive", "workspaces", "workspace") || runner.HasAnyPrefix(arg, "--workspace", "--filter")
}

// fansOut reports whether a script hands its work to a workspace's members.
func fansOut(kits runner.Table, script string) bool {
	return slices.ContainsFunc(kits.ReadCalls(script), func(c runner.Call) bool {
		namesMembers := runner.OneOf(c.Name(), packageManagers...) && slices.ContainsFunc(c.Arguments(), isWorkspaceFlag)
		return namesMembers || runner.OneOf(c.Name(), "turbo", "lerna", "nx")
	})
}

func isJSTest(file string) bool {
	if !runner.OneOf(path.Ext(file), testFileExtensions...) {
		return false
	}
	name := "/" + path.Base(file)
	return runner.ContainsAny(name, ".test.", ".spec.", "-test.", "_test.", "/test-", "/test.") || runner.ContainsAny("/"+file, "/test/", "/__tests__/")
}

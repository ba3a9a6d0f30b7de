package javascript

import (
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
)

func jsChecks(s runner.Survey) []runner.Check {
	dirs := s.DirsWith("package.json")
	if !slices.Contains(dirs, ".") {
		dirs = append([]string{"."}, dirs...)
	}
	tests := s.Group(dirs, isJSTest)
	var checks []runner.Check
	var workspaces []jsWorkspace
	for _, dir := range dirs {
		if w := readWorkspace(s.Table, s.Tree, dir); len(w.needs) > 0 {
			workspaces = append(workspaces, w)
		}
		var home jsWorkspace
		for _, w := range workspaces {
			if _, isMember := w.needs[dir]; isMember || w.dir == dir {
				home = w
			}
		}
		p := readPackage(s.Tree, dir)
		fromScript := jsTests(s, dir, p, home, tests[dir])
		analysers := slices.DeleteFunc(jsAnalysers(s, dir, p, home), func(guess runner.Check) bool {
			return slices.ContainsFunc(fromScript, func(c runner.Check) bool { return lastProgram(s, c) == lastProgram(s, guess) })
		})
		for _, check := range slices.Concat(fromScript, analysers) {
			if !slices.ContainsFunc(checks, func(outer runner.Check) bool { return covers(s, outer, check) }) {
				check.Prepare = prepare(s, check, home)
				checks = append(checks, check)
			}
		}
	}
	return checks
}

// jsTests returns a package's test checks. It goes by the test script, and without one by the runner that is configured or
// imported.
func jsTests(s runner.Survey, dir string, p jsPackage, w jsWorkspace, tests []string) []runner.Check {
	script := p.Scripts["test"]
	switch {
	case w.dir == dir && fansOut(s.Table, p.writeOut(script, 0)):
		return nil
	case !isPlaceholder(script):
		return s.Declare(s.Tree, runner.KindTest, dir, "npm test")
	}
	if own := s.OwnTests(dir, jsRunners...); len(own) > 0 {
		return own
	}
	switch {
	case s.HasAny(dir, ".mocharc") || p.dependsOn(mocha) && len(tests) > 0:
		return []runner.Check{s.Check(runner.KindTest, dir, mocha)}
	case s.HasAny(dir, "ava.config.") || p.dependsOn(ava) && len(tests) > 0:
		return []runner.Check{s.Check(runner.KindTest, dir, ava)}
	case s.HasAny(dir, "vitest.config.", "vitest.workspace.") || p.dependsOn(vitest) && len(tests) > 0:
		return []runner.Check{s.Check(runner.KindTest, dir, "vitest run")}
	case s.HasAny(dir, "jest.config.") || p.Jest != nil || p.dependsOn(jest) && len(tests) > 0:
		return []runner.Check{s.Check(runner.KindTest, dir, "jest")}
	case slices.ContainsFunc(tests, func(file string) bool { return strings.Contains(runner.ReadText(s.Tree, file), "node:test") }):
		return []runner.Check{s.Check(runner.KindTest, dir, "node --test")}
	}
	return nil
}

// isPlaceholder reports whether a script only prints and exits, like the one that "npm init" writes.
func isPlaceholder(script string) bool {
	return !slices.ContainsFunc(runner.ReadCalls(script), func(c runner.Call) bool { return !runner.OneOf(c.Name(), "echo", "exit", "true", "false", ":") })
}

func jsAnalysers(s runner.Survey, dir string, p jsPackage, w jsWorkspace) []runner.Check {
	var checks []runner.Check
	installs := func(tool string) bool {
		return p.dependsOn(tool) || w.dir != "" && readPackage(s.Tree, w.dir).dependsOn(tool)
	}
	// At the top of a workspace, a tsconfig.json is usually only there for the members to extend.
	config := s.Read(dir, "tsconfig.json")
	isOnlyBase := w.dir == dir && !runner.ContainsAny(config, `"include"`, `"references"`)
	if config != "" && !isOnlyBase && installs("typescript") {
		command := "tsc --noEmit --pretty false"
		if strings.Contains(config, `"references"`) {
			command = "tsc --build --force --pretty false"
		}
		if !p.dependsOn("vue") && !p.dependsOn("svelte") {
			checks = append(checks, s.Check(runner.KindBuild, dir, command))
		}
	}
	if s.HasAny(dir, "eslint.config.", ".eslintrc") || p.ESLintConfig != nil {
		if command := eslintCommand(s, p); command != "" {
			checks = append(checks, s.Check(runner.KindLint, dir, command))
		}
	}
	return checks
}

// covers reports whether a check in an outer folder already runs what inner would.
func covers(s runner.Survey, outer, inner runner.Check) bool {
	if outer.Dir == inner.Dir || !paths.Within(outer.Dir, inner.Dir) || outer.Kind != inner.Kind {
		return false
	}
	if inner.Kind != runner.KindTest {
		lintsEverything := outer.Command == "eslint ." && strings.HasPrefix(inner.Command, "eslint")
		return lintsEverything || strings.HasPrefix(outer.Command, "tsc --build")
	}
	calls := runner.CallsOfRunners(s.ReadCalls(outer.Command))
	if len(calls) != 1 || outer.Runner != inner.Runner {
		return false
	}
	top, _, _ := strings.Cut(runner.Relative(outer.Dir, inner.Dir), "/")
	if operands := runner.Texts(jsOperands(calls[0])); len(operands) > 0 {
		return slices.ContainsFunc(operands, func(o string) bool { return runner.HasAnyPrefix(path.Clean(o)+"/", top+"/", "**/") })
	}
	// Mocha, AVA and tape look only in their own package, unless their settings send them further.
	if runner.OneOf(outer.Runner, mocha, ava, tape) {
		return false
	}
	// Settings that say where tests are must mention the inner folder.
	settings := string(readPackage(s.Tree, outer.Dir).Jest)
	for _, file := range s.Files {
		if path.Dir(file) == outer.Dir && runner.HasAnyPrefix(path.Base(file), outer.Runner+".config.", outer.Runner+".workspace.") {
			settings += runner.ReadText(s.Tree, file)
		}
	}
	if runner.ContainsAny(settings, "Ignore", "exclude") && !runner.ContainsAny(settings, "projects", "orkspace") {
		return !strings.Contains(settings, top)
	}
	return !runner.ContainsAny(settings, "roots", "rootDir", "testMatch", "testRegex", "include", "projects") || strings.Contains(settings, top)
}

// prepare builds the packages whose output a check imports and the tree does not hold, each after those that it needs.
func prepare(s runner.Survey, check runner.Check, w jsWorkspace) string {
	if check.Kind == runner.KindLint {
		return ""
	}
	var steps []string
	visited := map[string]bool{}
	var visit func(dir string)
	visit = func(dir string) {
		if visited[dir] {
			return
		}
		visited[dir] = true
		needs := w.needs[dir]
		if dir == w.dir {
			needs = w.members()
		}
		for _, need := range needs {
			visit(need)
		}
		p := readPackage(s.Tree, dir)
		build := withoutAnalysers(s.Table, p.writeOut("npm run build", 0))
		switch {
		case p.Scripts["build"] == "" || build == "" || dir == w.dir && len(steps) > 0:
		case dir != check.Dir && lacksEntry(s, dir, p):
			steps = append(steps, `(cd `+runner.Quote(runner.Relative(check.Dir, dir))+` && PATH="$PWD/node_modules/.bin:$PATH" && `+runner.JoinSteps([]string{build})+")")
		case dir == check.Dir && check.Kind == runner.KindTest && !strings.Contains(check.Command, build) && testsNeedBuild(s, check, p):
			steps = append(steps, build)
		}
	}
	visit(check.Dir)
	return runner.JoinSteps(steps)
}

// withoutAnalysers drops the links of a build script that only lint, so that a complaint keeps no test from running.
func withoutAnalysers(kits runner.Table, script string) string {
	links := slices.DeleteFunc(runner.Chain(script), func(link string) bool {
		calls := kits.ReadCalls(link)
		if len(calls) != 1 {
			return false
		}
		kind, known := kits.Classify(calls[0])
		return known && kind == runner.KindLint
	})
	return strings.Join(links, " && ")
}

var (
	entryFile    = runner.Pattern(`"([^"*]+\.[cm]?js)"`)
	builtFolder  = runner.Pattern(`(?:^|[\s'"]|\./)(dist|build|lib|out)(?:[/'"\s]|$)`)
	importedName = runner.Pattern(`\b(?:from|import|require|mock|resolve|\w+Actual)\s*\(?\s*['"]([^'"\s]+)['"]`)
	selfImport   = runner.Pattern(`(?:from|require\(|import\()\s*['"]\.\.(?:/\.\.)*/?['"]`)
)

// lacksEntry reports whether importing the package would look for a file that is not in the tree.
func lacksEntry(s runner.Survey, dir string, p jsPackage) bool {
	entries := string(slices.Concat(p.Main, p.Module, p.Exports, p.Bin))
	if m := builtFolder().FindStringSubmatch(entries); m != nil && !runner.Exists(s.Tree, path.Join(dir, m[1])) {
		return true
	}
	return slices.ContainsFunc(entryFile().FindAllStringSubmatch(entries, -1), func(m []string) bool { return !s.Has(dir, m[1]) })
}

// testsNeedBuild reports whether a package's tests lie in its own build output or import it.
func testsNeedBuild(s runner.Survey, check runner.Check, p jsPackage) bool {
	namesOutput := func(text string) bool {
		return slices.ContainsFunc(builtFolder().FindAllStringSubmatch(text, -1), func(m []string) bool {
			folder := m[1]
			isPath := text == check.Command || strings.Contains(text, "./"+folder)
			return isPath && !runner.Exists(s.Tree, path.Join(check.Dir, folder)) && !runner.Exists(s.Tree, path.Join(check.Dir, "src", folder))
		})
	}
	lacksEntry := lacksEntry(s, check.Dir, p)
	return namesOutput(check.Command) || slices.ContainsFunc(s.Files, func(file string) bool {
		if !paths.Within(check.Dir, file) || !isJSTest(file) {
			return false
		}
		text := runner.ReadText(s.Tree, file)
		importsByName := p.Name != "" && slices.ContainsFunc(importedName().FindAllStringSubmatch(text, -1), func(m []string) bool { return paths.Within(p.Name, m[1]) })
		importsByPath := !strings.Contains(file, "src/") && selfImport().MatchString(text)
		if lacksEntry && (importsByName || importsByPath) {
			return true
		}
		return runner.ContainsAny(text, "./dist", "./build", "./lib", "./out") && namesOutput(text)
	})
}

func lastProgram(s runner.Survey, check runner.Check) string {
	calls := s.ReadCalls(check.Command)
	if len(calls) == 0 {
		return ""
	}
	return calls[len(calls)-1].Name()
}

// eslintCommand lints what the lint script does, or else another script. A lint script that goes another way,
// such as through a framework, gives none.
func eslintCommand(s runner.Survey, p jsPackage) string {
	if p.Scripts["lint"] != "" {
		return eslintCallIn(s, p.writeOut("npm run lint", 0))
	}
	for _, name := range p.scriptOrder() {
		if command := eslintCallIn(s, p.Scripts[name]); command != "" {
			return command
		}
	}
	return "eslint ."
}

// eslintCallIn gives a script's call of ESLint, without the flags that write files or change the format.
func eslintCallIn(s runner.Survey, script string) string {
	for _, link := range runner.Chain(script) {
		calls := s.ReadCalls(link)
		if len(calls) != 1 || calls[0].Name() != "eslint" {
			continue
		}
		c := calls[0]
		command := link[:c.Words[c.Program].End]
		for _, w := range runner.WithoutFlags(c.Words[c.Program+1:], []string{"fix", "cache"}, []string{"f", "format", "cache-location", "cache-strategy", "o", "output-file"}) {
			command += " " + link[w.Start:w.End]
		}
		return command
	}
	return ""
}

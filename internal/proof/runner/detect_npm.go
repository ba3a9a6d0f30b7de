package runner

import (
	"path"
	"slices"
	"strings"
)

func (s survey) jsChecks() []Check {
	dirs := s.dirsWith("package.json")
	if !slices.Contains(dirs, ".") {
		dirs = append([]string{"."}, dirs...)
	}
	tests := s.group(dirs, isJSTest)
	var checks []Check
	var workspaces []workspace
	for _, dir := range dirs {
		if w := readWorkspace(s.tree, dir); len(w.needs) > 0 {
			workspaces = append(workspaces, w)
		}
		var home workspace
		for _, w := range workspaces {
			if _, isMember := w.needs[dir]; isMember || w.dir == dir {
				home = w
			}
		}
		p := readPackage(s.tree, dir)
		for _, check := range slices.Concat(s.jsTests(dir, p, home, tests[dir]), s.jsAnalysers(dir, p, home)) {
			if !slices.ContainsFunc(checks, func(outer Check) bool { return s.covers(outer, check) }) {
				check.Prepare = s.prepare(check, home)
				checks = append(checks, check)
			}
		}
	}
	return checks
}

// jsTests goes by the test script, and without one by the runner that is configured or imported.
func (s survey) jsTests(dir string, p jsPackage, w workspace, tests []string) []Check {
	script := p.Scripts["test"]
	switch {
	case w.dir == dir && fansOut(p.writeOut(script, 0)):
		return nil
	case !isPlaceholder(script):
		return Declare(s.tree, KindTest, dir, "npm test")
	case s.hasAny(dir, "vitest.config.", "vitest.workspace.") || p.dependsOn(vitest) && len(tests) > 0:
		return []Check{s.check(KindTest, dir, "vitest run")}
	case s.hasAny(dir, "jest.config.") || p.Jest != nil || p.dependsOn(jest) && len(tests) > 0:
		return []Check{s.check(KindTest, dir, "jest")}
	case slices.ContainsFunc(tests, func(file string) bool { return strings.Contains(readText(s.tree, file), "node:test") }):
		return []Check{s.check(KindTest, dir, "node --test")}
	}
	return nil
}

// isPlaceholder reports whether a script only prints and exits, like the one that "npm init" writes.
func isPlaceholder(script string) bool {
	return !slices.ContainsFunc(readCalls(script), func(c call) bool { return !oneOf(c.name(), "echo", "exit", "true", "false", ":") })
}

func (s survey) jsAnalysers(dir string, p jsPackage, w workspace) []Check {
	var checks []Check
	installs := func(tool string) bool {
		return p.dependsOn(tool) || w.dir != "" && readPackage(s.tree, w.dir).dependsOn(tool)
	}
	// At the top of a workspace, a tsconfig.json is usually only there for the members to extend.
	if config := s.read(dir, "tsconfig.json"); config != "" && installs("typescript") && (w.dir != dir || containsAny(config, `"include"`, `"references"`)) {
		command := "tsc --noEmit --pretty false"
		if strings.Contains(config, `"references"`) {
			command = "tsc --build --force --pretty false"
		}
		if !p.dependsOn("vue") && !p.dependsOn("svelte") {
			checks = append(checks, s.check(KindBuild, dir, command))
		}
	}
	if s.hasAny(dir, "eslint.config.", ".eslintrc") || p.ESLintConfig != nil {
		command := "eslint ."
		if calls := readCalls(p.Scripts["lint"]); len(calls) == 1 && calls[0].name() == "eslint" && !calls[0].hasFlag("fix", "cache", "f", "format") {
			command = p.Scripts["lint"]
		}
		checks = append(checks, s.check(KindLint, dir, command))
	}
	return checks
}

// covers reports whether a check in an outer folder already runs what inner would.
func (s survey) covers(outer, inner Check) bool {
	if outer.Dir == inner.Dir || !within(outer.Dir, inner.Dir) || outer.Kind != inner.Kind {
		return false
	}
	if inner.Kind != KindTest {
		return strings.HasPrefix(outer.Command, "tsc --build") || outer.Command == "eslint ." && strings.HasPrefix(inner.Command, "eslint")
	}
	calls := runnerCalls(readCalls(outer.Command))
	if len(calls) != 1 || outer.Runner != inner.Runner {
		return false
	}
	top, _, _ := strings.Cut(relative(outer.Dir, inner.Dir), "/")
	if operands := texts(jsOperands(calls[0])); len(operands) > 0 {
		return slices.ContainsFunc(operands, func(o string) bool { return hasAnyPrefix(path.Clean(o)+"/", top+"/", "**/") })
	}
	// Settings that say where tests are must mention the inner folder.
	settings := string(readPackage(s.tree, outer.Dir).Jest)
	for _, file := range s.files {
		if path.Dir(file) == outer.Dir && hasAnyPrefix(path.Base(file), outer.Runner+".config.", outer.Runner+".workspace.") {
			settings += readText(s.tree, file)
		}
	}
	if containsAny(settings, "Ignore", "exclude") && !containsAny(settings, "projects", "orkspace") {
		return !strings.Contains(settings, top)
	}
	return !containsAny(settings, "roots", "rootDir", "testMatch", "testRegex", "include", "projects") || strings.Contains(settings, top)
}

// prepare builds the packages whose output a check imports and the tree does not hold, each after those that it needs.
func (s survey) prepare(check Check, w workspace) string {
	if check.Kind == KindLint {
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
		p := readPackage(s.tree, dir)
		switch build := p.writeOut("npm run build", 0); {
		case p.Scripts["build"] == "" || dir == w.dir && len(steps) > 0:
		case dir != check.Dir && s.lacksEntry(dir, p):
			steps = append(steps, `(cd `+quote(relative(check.Dir, dir))+` && PATH="$PWD/node_modules/.bin:$PATH" && `+joinSteps([]string{build})+")")
		case dir == check.Dir && check.Kind == KindTest && !strings.Contains(check.Command, build) && s.testsNeedBuild(check, p):
			steps = append(steps, build)
		}
	}
	visit(check.Dir)
	return joinSteps(steps)
}

var (
	entryFile   = pattern(`"([^"*]+\.[cm]?js)"`)
	builtFolder = pattern(`(?:^|[\s'"]|\./)(dist|build|lib|out)(?:[/'"\s]|$)`)
	selfImport  = pattern(`(?:from|require\(|import\()\s*['"]\.\.(?:/\.\.)*/?['"]`)
)

// lacksEntry reports whether importing the package would look for a file that is not in the tree.
func (s survey) lacksEntry(dir string, p jsPackage) bool {
	entries := string(slices.Concat(p.Main, p.Module, p.Exports, p.Bin))
	if m := builtFolder().FindStringSubmatch(entries); m != nil && !exists(s.tree, path.Join(dir, m[1])) {
		return true
	}
	return slices.ContainsFunc(entryFile().FindAllStringSubmatch(entries, -1), func(m []string) bool { return !s.has(dir, m[1]) })
}

// testsNeedBuild reports whether a package's tests lie in its own build output or import it.
func (s survey) testsNeedBuild(check Check, p jsPackage) bool {
	namesOutput := func(text string) bool {
		return slices.ContainsFunc(builtFolder().FindAllStringSubmatch(text, -1), func(m []string) bool {
			return (text == check.Command || strings.Contains(text, "./"+m[1])) && !exists(s.tree, path.Join(check.Dir, m[1])) && !exists(s.tree, path.Join(check.Dir, "src", m[1]))
		})
	}
	lacksEntry := s.lacksEntry(check.Dir, p)
	return namesOutput(check.Command) || slices.ContainsFunc(s.files, func(file string) bool {
		if !within(check.Dir, file) || !isJSTest(file) {
			return false
		}
		text := readText(s.tree, file)
		importsPackage := p.Name != "" && containsAny(text, `'`+p.Name+`'`, `"`+p.Name+`"`) || !strings.Contains(file, "src/") && selfImport().MatchString(text)
		return lacksEntry && importsPackage || containsAny(text, "./dist", "./build", "./lib", "./out") && namesOutput(text)
	})
}

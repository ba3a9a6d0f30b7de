package runner

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// whyNotSetUp names what the machine lacks, if that alone kept the check from running. Where the tree's own code could be
// at fault it says nothing: a check that is not set up fails nobody, so a broken change must never pass for one.
func (x *execution) whyNotSetUp(result Result) string {
	if result.TimedOut || slices.ContainsFunc(result.Tests, func(t Test) bool { return t.Status != Skipped }) {
		return ""
	}
	if len(result.Broken) > 0 {
		return x.explainAll(result.Broken)
	}
	if why := x.missingProgram(result); why != "" || result.ExitCode == 0 {
		return why
	}
	if why := x.missingDependency(result.Output); why != "" {
		return why
	}
	if x.job.Check.Kind == KindTest && x.wrapped && x.job.Check.Runner == "" && !isToolObstacle(x.console.obstacle) {
		return ""
	}
	return firstPart(x.scrub(x.console.obstacle), 400)
}

// explainAll gives the reason for the first breakage, if none of them is the code's own.
func (x *execution) explainAll(broken []Breakage) (first string) {
	for _, b := range slices.Backward(broken) {
		if first = x.missingDependency(b.Output); first != "" {
			continue
		}
		for line := range strings.Lines(b.Output) {
			if first == "" && isObstacle(line) {
				first = firstPart(line, 400)
			}
		}
		if first == "" {
			return ""
		}
	}
	return first
}

// isObstacle recognises a toolchain's report that it cannot fetch or find something.
func isObstacle(line string) bool {
	isGoFetch := strings.HasPrefix(line, "go: ") || containsAny(line, ".go:") && containsAny(line, "@v", "module lookup disabled")
	return isToolObstacle(line) ||
		isGoFetch && containsAny(line, "dial tcp", "proxyconnect", "Forbidden", "module lookup disabled", "Bad Gateway", "Service Unavailable", "TLS handshake", "x509:", "read-only file system")
}

func isToolObstacle(line string) bool {
	return containsAny(line,
		"toolchain not available", "(running go 1.", "cgo: C compiler", "-race requires cgo", "was not found in the pkg-config search path",
		"failed to download", "Could not resolve host", "failed to update registry", "failed to load source for dependency", "you're using offline mode",
		"failed to query replaced source registry", "error: linker `cc` not found", "is not installed for the toolchain", "rustup could not choose", "error: no such command: ",
		"Could not transfer artifact", "in offline mode and the artifact", "JAVA_HOME is not set", "JAVA_HOME environment variable is not defined",
		"error: invalid target release", "error: release version", "Could not GET '", "Could not HEAD '", "available for offline mode",
		"Could not install Gradle distribution", "org.gradle.wrapper.Download", "No matching toolchains found",
		"npm error code ENOTFOUND", "npm error code EAI_AGAIN", "npm error code ECONNREFUSED", "npx canceled due to missing packages",
		"Missing required plugins:", "error: unrecognized arguments: --cov", "error: unrecognized arguments: -n",
		"you are using a configuration file for golangci-lint", "can't load config: unsupported version", "used to build golangci-lint is lower")
}

var notFound = pattern(`(?m)(?:^|: )([^\s:]+): (?:command not found|not found|No such file or directory)$|env: .([^\s:]+?).: No such file|: No module named (pytest|coverage|mypy|ruff|flake8)$`)

// missingProgram finds a program that the check calls and the machine lacks. A script's missing function looks the same
// to the shell, so a name counts only if the command itself or make calls it, or if it is a well-known tool.
func (x *execution) missingProgram(result Result) string {
	for _, m := range notFound().FindAllStringSubmatch(result.Output, -1) {
		name := m[1] + m[2] + m[3]
		isCalled := slices.ContainsFunc(x.calls, func(c call) bool { return c.words[0].text == name || c.words[c.program].text == name })
		isInTree := strings.Contains(name, "/") && !path.IsAbs(name) && !containsAny(name, "node_modules/", "venv/")
		byMake := strings.Contains(result.Output, "make: "+name+": ") && strings.Contains(result.Output, "Error 127")
		if !isInTree && (isCalled || result.ExitCode != 0 && (byMake || isKnownTool(path.Base(name)))) {
			return name + " is not installed"
		}
	}
	return ""
}

func isKnownTool(name string) bool {
	return isAnalyser(name) || oneOf(name, "go", "cargo", "node", "npm", "npx", "pnpm", "yarn", "python", "python3", "pytest", "coverage", "uv", "poetry", "tox",
		"jest", "vitest", "mocha", "tsx", "mvn", "gradle", "java", "make", "cmake", "cc", "gcc", "bats", "prove", "perl", "ruby", "docker", "gotestsum")
}

var (
	missingPython = pattern(`No module named '([\w]+)`)
	missingJS     = pattern(`(?:Cannot find (?:module|package|dependency)|Failed to (?:resolve import|load url)) ['"]?((?:@[\w.-]+/)?\w[\w.-]*)`)
	missingJSTool = pattern(`Preset \S+ not found|Test environment \S+ cannot be found|Cannot find type definition file for`)
)

// missingDependency finds a package that the project declares and that is not installed.
// A module that nothing declares is taken for the project's own, such as one that a new test expects and the old code lacks.
func (x *execution) missingDependency(output string) string {
	name := ""
	if m := missingPython().FindStringSubmatch(output); m != nil && x.isPythonDependency(m[1]) {
		name = m[1]
	} else if m := missingJS().FindStringSubmatch(output); m != nil && x.isAbsentJSDependency(m[1]) {
		name = m[1]
	} else if _, installed := nearestDir(x.tree, x.dir, "node_modules"); !installed && missingJSTool().MatchString(output) {
		return "the packages in package.json are not installed"
	}
	if name == "" {
		return ""
	}
	return "the dependency " + name + " is not installed"
}

func nearestDir(tree fs.FS, dir, name string) (string, bool) {
	dirs := upwards(dir)
	at := slices.IndexFunc(dirs, func(d string) bool { return exists(tree, path.Join(d, name)) })
	return dirs[max(at, 0)], at >= 0
}

func (x *execution) isAbsentJSDependency(name string) bool {
	if _, installed := nearestDir(x.tree, x.dir, "node_modules/"+name); installed {
		return false
	}
	return slices.ContainsFunc(upwards(x.dir), func(dir string) bool { return readPackage(x.tree, dir).dependsOn(name) })
}

// requirement matches a package's name at the start of a line or of a quoted string.
var requirement = pattern(`(?m)(?:^\s*|["'])([A-Za-z][\w.-]*)\s*(?:$|[\["'<>=~!;@#])`)

// ownNames matches the settings that name the project's own packages.
var ownNames = pattern(`(?m)\b(?:name|packages|py[_-]modules|source|include|known[_-]first[_-]party|testpaths|pythonpath)\s*=\s*(?:\[[^\]]*\]|"[^"]*"|'[^']*'|.*)`)

func (x *execution) isPythonDependency(module string) bool {
	for _, own := range []string{module, module + ".py", "src/" + module, "src/" + module + ".py"} {
		if _, ok := nearestDir(x.tree, x.dir, own); ok {
			return false
		}
	}
	if module == "pytest" {
		return true
	}
	for _, dir := range upwards(x.dir) {
		for _, glob := range []string{"*requirements*.txt", "requirements/*.txt", "pyproject.toml", "setup.py", "setup.cfg", "Pipfile"} {
			files, _ := fs.Glob(x.tree, path.Join(dir, glob))
			if slices.ContainsFunc(files, func(file string) bool { return requires(readText(x.tree, file), module) }) {
				return true
			}
		}
	}
	return false
}

func requires(manifest, module string) bool {
	module = strings.ToLower(module)
	renamed := map[string]string{
		"pil": "pillow", "bs4": "beautifulsoup4", "sklearn": "scikit_learn", "cv2": "opencv_python", "attr": "attrs",
		"rest_framework": "djangorestframework", "mysqldb": "mysqlclient", "git": "gitpython", "crypto": "pycryptodome",
	}
	for _, m := range requirement().FindAllStringSubmatch(ownNames().ReplaceAllString(manifest, ""), -1) {
		name := strings.ReplaceAll(strings.ToLower(m[1]), "-", "_")
		if oneOf(name, module, renamed[module], "py"+module, "python_"+module, module+"_python", module+"_binary") {
			return true
		}
	}
	return false
}

package python

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// requirementName matches a package's name at the start of a line or of a quoted string.
var requirementName = runner.Pattern(`(?m)(?:^\s*|["'])([A-Za-z][\w.-]*)\s*(?:$|[\["'<>=~!;@#])`)

// ownNames matches the settings that name the project's own packages.
var ownNames = runner.Pattern(`(?m)\b(?:name|packages|py[_-]modules|source|include|known[_-]first[_-]party|testpaths|pythonpath)\s*=\s*(?:\[[^\]]*\]|"[^"]*"|'[^']*'|.*)`)

func isOwnModule(p runner.Place, module string) bool {
	return slices.ContainsFunc([]string{module, module + ".py", "src/" + module, "src/" + module + ".py"}, func(own string) bool {
		_, found := runner.NearestDir(p.Tree, p.Dir, own)
		return found
	})
}

func isPythonDependency(p runner.Place, module string) bool {
	if isOwnModule(p, module) {
		return false
	}
	if module == "pytest" {
		return true
	}
	for _, dir := range runner.Upwards(p.Dir) {
		for _, glob := range []string{"*requirements*.txt", "requirements/*.txt", "pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "tox.ini", "hatch.toml"} {
			files, _ := fs.Glob(p.Tree, path.Join(dir, glob))
			if slices.ContainsFunc(files, func(file string) bool { return requiresModule(runner.ReadText(p.Tree, file), module) }) {
				return true
			}
		}
	}
	return false
}

func requiresModule(manifest, module string) bool {
	module = strings.ToLower(module)
	renamed := map[string]string{
		"pil": "pillow", "bs4": "beautifulsoup4", "sklearn": "scikit_learn", "cv2": "opencv_python", "attr": "attrs",
		"rest_framework": "djangorestframework", "mysqldb": "mysqlclient", "git": "gitpython", "crypto": "pycryptodome",
	}
	for _, m := range requirementName().FindAllStringSubmatch(ownNames().ReplaceAllString(manifest, ""), -1) {
		name := strings.ReplaceAll(strings.ToLower(m[1]), "-", "_")
		if runner.OneOf(name, module, renamed[module], "py"+module, "python_"+module, module+"_python", module+"_binary", "django_"+module) {
			return true
		}
	}
	return false
}

var (
	missingModule = runner.Pattern(`No module named '(\w+)'`)
	skipReason    = runner.Pattern(`No module named '(\w+)'|could not import '(\w+)':? *$|(?:^|: )([\w-]+) (?:is )?not installed`)
	missingTool   = runner.Pattern(`(?m): No module named (pytest|coverage|mypy|ruff|flake8)$`)
)

func missingPythonDependency(p runner.Place, output string) string {
	if m := missingTool().FindStringSubmatch(output); m != nil {
		return m[1] + " is not installed"
	}
	if m := missingModule().FindStringSubmatch(output); m != nil && isPythonDependency(p, m[1]) {
		return runner.NotInstalled(m[1])
	}
	return ""
}

// missingForSkip names a package that a test skipped itself for, if every installation for testing should have it.
func missingForSkip(p runner.Place, reason string) string {
	m := skipReason().FindStringSubmatch(reason)
	if m == nil {
		return ""
	}
	module := strings.ReplaceAll(m[1]+m[2]+m[3], "-", "_")
	for _, dir := range runner.Upwards(p.Dir) {
		for _, requirement := range requiredPackages(p.Tree, dir) {
			// A requirement with a marker may not be meant for this machine.
			if !strings.Contains(requirement, ";") && requiresModule(requirement, module) && !isOwnModule(p, module) {
				return runner.NotInstalled(module)
			}
		}
	}
	return ""
}

var installRequires = runner.Pattern(`install_requires\s*=\s*\[((?:"[^"]*"|'[^']*'|[^\]])*)\]`)

// requiredPackages lists what a project needs in order to run or to be tested, without its optional extras.
func requiredPackages(tree fs.FS, dir string) []string {
	read := func(name string) string { return runner.ReadText(tree, path.Join(dir, name)) }
	var manifest struct {
		Project struct {
			Dependencies []any
			Extras       map[string][]any `toml:"optional-dependencies"`
		}
		Groups map[string][]any `toml:"dependency-groups"`
		Tool   struct {
			Poetry struct{ Dependencies map[string]any }
		}
	}
	_ = toml.Unmarshal([]byte(read("pyproject.toml")), &manifest) // what does not parse requires nothing
	listed := manifest.Project.Dependencies
	text := readINISections(read("setup.cfg"))["options"]["installrequires"] + "\n" + read("requirements.txt")
	for _, group := range []string{"test", "tests", "testing"} {
		listed = slices.Concat(listed, manifest.Project.Extras[group], manifest.Groups[group])
		for _, name := range []string{"requirements-%s.txt", "%s-requirements.txt", "requirements/%s.txt", "%s/requirements.txt"} {
			text += "\n" + read(fmt.Sprintf(name, group))
		}
	}
	requirements := strings.Split(text, "\n")
	for _, entry := range listed {
		if requirement, isText := entry.(string); isText {
			requirements = append(requirements, requirement)
		}
	}
	for name, version := range manifest.Tool.Poetry.Dependencies {
		// An optional or conditional one is a table.
		if _, isPlain := version.(string); isPlain {
			requirements = append(requirements, name)
		}
	}
	if m := installRequires().FindStringSubmatch(read("setup.py")); m != nil {
		requirements = append(requirements, splitArguments(m[1])...)
	}
	return requirements
}

func isPipFetchFailure(line string) bool {
	return strings.Contains(line, "WARNING: Retrying") && strings.Contains(line, "after connection broken by") && strings.Contains(line, "/simple/")
}

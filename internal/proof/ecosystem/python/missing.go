package python

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/proof/runner"
)

// requirementName matches a package's name at the start of a line or of a quoted string.
var requirementName = runner.Pattern(`(?m)(?:^\s*|["'])([A-Za-z][\w.-]*)\s*(?:$|[\["'<>=~!;@#])`)

// ownNames matches the settings that name the project's own packages.
var ownNames = runner.Pattern(`(?m)\b(?:name|packages|py[_-]modules|source|include|known[_-]first[_-]party|testpaths|pythonpath)\s*=\s*(?:\[[^\]]*\]|"[^"]*"|'[^']*'|.*)`)

func isPythonDependency(p runner.Place, module string) bool {
	for _, own := range []string{module, module + ".py", "src/" + module, "src/" + module + ".py"} {
		if _, ok := runner.NearestDir(p.Tree, p.Dir, own); ok {
			return false
		}
	}
	if module == "pytest" {
		return true
	}
	for _, dir := range runner.Upwards(p.Dir) {
		for _, glob := range []string{"*requirements*.txt", "requirements/*.txt", "pyproject.toml", "setup.py", "setup.cfg", "Pipfile"} {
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
		if runner.OneOf(name, module, renamed[module], "py"+module, "python_"+module, module+"_python", module+"_binary") {
			return true
		}
	}
	return false
}

var (
	missingModule = runner.Pattern(`No module named '([\w]+)`)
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

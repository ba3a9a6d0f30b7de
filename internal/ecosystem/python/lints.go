package python

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// pythonLinter is a linter that is run where the project has settings for it.
type pythonLinter struct {
	name       string
	configured bool
	// program is how a check starts it, and everything the operands with which it lints all that its settings name.
	// Without knowsAll, there are no such operands.
	program, everything string
	knowsAll            bool
}

var mypyTargets = runner.Pattern(`(?m)^\s*(?:files|modules|packages)\s*=`)

// pythonLints lints what the project's tasks lint. Without a task it lints everything, unless that may be more than the project does.
func pythonLints(s runner.Survey, dir string) []runner.Check {
	project := s.Read(dir, "pyproject.toml")
	legacy := s.Read(dir, "setup.cfg") + "\n" + s.Read(dir, "tox.ini")
	mypySettings := s.Read(dir, "mypy.ini") + s.Read(dir, ".mypy.ini") + sectionText(project, "[tool.mypy]") + sectionText(legacy, "[mypy]")
	submodules := s.SubmodulesIn(dir)
	// Ruff and Flake8 can read a submodule without harm, and their complaints about it are dropped. Mypy may stop at it.
	mypy := "mypy"
	for _, submodule := range submodules {
		mypy += " " + runner.Quote("--exclude=^"+regexp.QuoteMeta(submodule)+"/")
	}
	var checks []runner.Check
	for _, linter := range []pythonLinter{
		{"ruff", s.Has(dir, "ruff.toml", ".ruff.toml") || strings.Contains(project, "[tool.ruff"), "ruff check --no-fix --no-cache", " .", true},
		{"flake8", s.Has(dir, ".flake8") || strings.Contains(legacy, "[flake8]"), "flake8 --extend-exclude=.venv,venv,node_modules", "", true},
		{"mypy", mypySettings != "", mypy, "", mypyTargets().MatchString(mypySettings)},
	} {
		if !linter.configured {
			continue
		}
		own, called := s.OwnLint(dir, linter.name, linter.adopt)
		checks = append(checks, own...)
		if !called && linter.knowsAll && !preCommitNarrows(s.Read(dir, ".pre-commit-config.yaml"), linter.name) {
			checks = append(checks, s.Check(runner.KindLint, dir, linter.program+linter.everything))
		}
	}
	return checks
}

// sectionText gives a section of an INI or TOML file with its header, or nothing.
func sectionText(text, header string) string {
	_, rest, found := strings.Cut(text, header)
	if !found {
		return ""
	}
	body, _, _ := strings.Cut(rest, "\n[")
	return header + body
}

func (l pythonLinter) adopt(c runner.Call) (runner.Adoption, bool) {
	e := entryPointOf(c)
	args := c.Words[c.Program+1+e.length:]
	if e.module != l.name || c.HasFlag("version", "exit-zero") {
		return runner.Adoption{}, false
	}
	if l.name == "ruff" && len(args) > 0 {
		if args[0].Text == "format" {
			return runner.Adoption{}, false
		}
		if args[0].Text == "check" {
			args = args[1:]
		}
	}
	switches := []string{"fix", "no-fix", "unsafe-fixes", "show-fixes", "diff", "no-cache", "exit-non-zero-on-fix", "install-types", "non-interactive", "pretty", "statistics", "count"}
	valued := []string{"output-format", "format", "cache-dir", "junit-xml", "html-report", "txt-report"}
	return runner.Adoption{Program: l.program, Arguments: runner.WithoutFlags(args, switches, valued)}, true
}

// preCommitNarrows reports whether pre-commit runs a linter on only some files, by patterns that the linter itself does not know.
func preCommitNarrows(settings, linter string) bool {
	type filter struct{ ID, Files, Exclude string }
	var config struct {
		Files, Exclude string
		Repos          []struct{ Hooks []filter }
	}
	if linter == "mypy" || yaml.Unmarshal([]byte(settings), &config) != nil {
		return false
	}
	for _, repo := range config.Repos {
		for _, hook := range repo.Hooks {
			if runner.OneOf(hook.ID, linter, linter+"-check") && config.Files+config.Exclude+hook.Files+hook.Exclude != "" {
				return true
			}
		}
	}
	return false
}

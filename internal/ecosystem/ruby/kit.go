package ruby

import (
	"context"
	"embed"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

//go:embed hooks/*.sh hooks/*.rb
var hookFiles embed.FS

// The names of the runners. test-unit is started as Minitest is, and goes by its name.
const (
	rspec    = "rspec"
	minitest = "minitest"
)

// Kit describes RSpec, Minitest, Bundler and Rake.
func (Ecosystem) Kit() runner.Kit {
	extensions := []string{".rb"}
	return runner.Kit{
		Name: "ruby",
		Runners: []runner.Runner{{
			Name: rspec, Recognise: runner.Named("rspec"), Programs: []string{"ruby", "rspec"},
			Extensions: extensions, Narrow: narrowInRubyHook, Adopt: adoptRSpec,
		}, {
			Name: minitest, Recognise: recogniseMinitest, Programs: []string{"ruby"},
			Extensions: extensions, HidesFailure: true, Narrow: narrowInRubyHook,
		}},
		Manifests: []string{"Gemfile"},
		Programs:  []string{"ruby", "rspec", "rake", "bundle", "rubocop", "standardrb"},
		Variables: []string{"RUBYOPT", "RUBYLIB", "GEM_HOME", "GEM_PATH", "BUNDLE_GEMFILE", "SPEC_OPTS", "TESTOPTS"},
		Launcher:  bundlerLauncher,
		Wrappers:  []string{"rake", "ruby"},
		Classify: func(c runner.Call) (runner.Kind, bool) {
			return runner.KindLint, runner.OneOf(c.Name(), "rubocop", "standardrb")
		},
		Follow:             followRake,
		Hooks:              hookFiles,
		Reporting:          preloadHook,
		CoverageShortfalls: []string{"below the expected minimum coverage"},
		MissingFilePhrases: []string{"cannot load"},
		MissingDependency:  missingGem,
		Unstartable:        runner.Finding(`(?m)No such file or directory - ([\w.+-]+)(?: |$)`),
	}
}

func bundlerLauncher(words []string) int {
	if runner.OneOf(runner.ProgramName(words[0]), "bundle", "bundler") && words[1] == "exec" {
		return 2
	}
	return 0
}

// adoptRSpec leaves out Bundler, which the launch script brings in if the bundle is installed.
func adoptRSpec(c runner.Call) (runner.Adoption, bool) {
	args := runner.WithoutFlags(c.Words[c.Args:], []string{"color", "colour", "fail-fast"}, []string{"f", "format", "o", "out", "profile"})
	return runner.Adoption{Program: rspec, Arguments: args}, !c.HasFlag("version", "dry-run", "only-failures")
}

var namesTestFiles = runner.Pattern(`(?:_test|_spec|\b(?:test|spec|tc)_[^/]*)\.rb\b|^Dir\[.*require`)

func recogniseMinitest(program string, args []string) (int, bool) {
	if program == "rails" {
		return 1, len(args) > 0 && runner.OneOf(args[0], "test", "t", "test:all")
	}
	return 0, program == "ruby" && slices.ContainsFunc(args, namesTestFiles().MatchString)
}

// preloadHook names the hook's folder in RUBYLIB, since RUBYOPT cannot hold a path with a space.
func preloadHook(x *runner.Execution) string {
	return `export RUBYLIB="${RUBYLIB:+$RUBYLIB$TENON_LIST_SEPARATOR}"` + runner.Quote(x.Hook("")) + "; " + runner.Extend("RUBYOPT", "-rtenon_ruby")
}

// narrowInRubyHook writes the choice to a file for the hook, which cannot read JSON. A NUL separates a unit's path and its
// tests' names, and two NULs separate units.
func narrowInRubyHook(_ context.Context, x *runner.Execution, _ runner.Call, chosen runner.Choice) (runner.Narrowing, bool) {
	var entries []string
	for _, unit := range chosen.Units() {
		fields := append([]string{filepath.Join(x.Job.Root, unit)}, chosen[unit]...)
		entries = append(entries, strings.Join(fields, "\x00"))
	}
	err := os.WriteFile(x.Hook("ruby-selection"), []byte(strings.Join(entries, "\x00\x00")), 0o600)
	return runner.OnePass(), err == nil
}

// followRake counts the Rakefile among a check's scripts, and tells the runner from the tasks that it defines.
func followRake(t *runner.Tracer, dir string, c runner.Call) {
	file := path.Join(dir, "Rakefile")
	if c.Name() != "rake" || !runner.IsFile(t.Tree, file) || !t.EnterOnce(file, strings.Join(c.Arguments(), " ")) {
		return
	}
	for _, task := range readRakeTasks(runner.ReadText(t.Tree, file)) {
		if len(c.Arguments()) == 0 || slices.Contains(c.Arguments(), task.name) {
			t.Starts(task.runner)
		}
	}
}

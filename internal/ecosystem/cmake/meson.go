package cmake

import (
	"cmp"
	"encoding/json"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

const (
	mesonFile        = "meson.build"
	mesonBuildFolder = "meson-build-tenon"
)

var (
	addsMesonTest = runner.Pattern(`(?m)^\s*test\s*\(`)
	mesonOption   = runner.Pattern(`(?m)^\s*option\s*\(\s*'([\w-]+)'[^)]*?\btype\s*:\s*'(boolean|feature)'`)
	mesonLack     = runner.Pattern(`ERROR: (Dependency "[^"]+" not found|Unknown compiler\(s\)|Meson version is \S+ but project requires .*|` +
		`could not get \S+|Could not detect Ninja)`)
	// mesonSuites stand before a test's name, in a form that depends on Meson's version and on how many suites there are.
	mesonSuites = runner.Pattern(`^(?:\S+ / |(?:\S+ - )?[^\s:]+:)`)
)

// mesonChecks finds the Meson projects that have tests. One that can be tested another way is left to that, since
// Meson is the tool least likely to be installed.
func mesonChecks(s runner.Survey, others []runner.Check) []runner.Check {
	tops := topProjects(s, mesonFile)
	scripts := s.Group(tops, func(file string) bool { return path.Base(file) == mesonFile && !isForeign(path.Dir(file)) })
	var checks []runner.Check
	for _, dir := range tops {
		hasTests := slices.ContainsFunc(scripts[dir], func(file string) bool { return addsMesonTest().MatchString(runner.ReadText(s.Tree, file)) })
		if !hasTests || isTestedOtherwise(s, dir, others) {
			continue
		}
		setup := append([]string{"meson", "setup", mesonBuildFolder}, mesonTestOptions(s, dir)...)
		check := s.Check(runner.KindTest, dir, runner.QuoteAll(setup)+" && meson test -C "+mesonBuildFolder)
		check.Scripts = scripts[dir]
		checks = append(checks, check)
	}
	return checks
}

// mesonTestOptions turns on the project's own options that build its tests.
func mesonTestOptions(s runner.Survey, dir string) []string {
	on := map[string]string{"boolean": "true", "feature": "enabled"}
	var options []string
	for _, m := range mesonOption().FindAllStringSubmatch(s.Read(dir, "meson.options")+s.Read(dir, "meson_options.txt"), -1) {
		if isTestOption(strings.ReplaceAll(m[1], "-", "_")) {
			options = append(options, "-D"+m[1]+"="+on[m[2]])
		}
	}
	return options
}

func recogniseMesonTest(program string, args []string) (int, bool) {
	return 1, program == "meson" && len(args) > 0 && args[0] == "test"
}

// missingForMeson finds what outside the tree kept Meson from configuring.
func missingForMeson(output string) string {
	if m := mesonLack().FindStringSubmatch(output); m != nil {
		return m[1]
	}
	return ""
}

// readMesonLog reads what the launch script leaves: Meson's list of targets, and then its record of each test.
func readMesonLog(found *runner.Results, log io.Reader) {
	decoder := json.NewDecoder(log)
	programs := readMesonTargets(found.Place, decoder)
	namer := found.Namer()
	for {
		var record struct {
			Name, Result, Stdout, Stderr string
			Command                      []string
		}
		if decoder.Decode(&record) != nil {
			return
		}
		t := runner.Test{Status: runner.Failed, Output: record.Stdout + record.Stderr + "\n" + record.Result}
		switch record.Result {
		case "OK":
			t.Status = runner.Passed
		case "SKIP", "EXPECTEDFAIL", "IGNORED":
			t.Status = runner.Skipped
		}
		// A test may be a script that is given the program.
		for _, word := range record.Command {
			t.File = cmp.Or(t.File, programs.mainSource(runner.ProgramName(word)))
		}
		t.Unit = cmp.Or(t.File, found.Dir)
		t.Name = namer.Name(t.Unit, mesonSuites().ReplaceAllString(record.Name, ""))
		found.Add(t)
	}
}

func readMesonTargets(p runner.Place, decoder *json.Decoder) builtPrograms {
	var targets []struct {
		Type     string
		Filename []string
		Parts    []struct{ Sources []string } `json:"target_sources"`
	}
	_ = decoder.Decode(&targets) // without them, tests only have no file
	programs := builtPrograms{Place: p, sources: map[string][]string{}}
	for _, target := range targets {
		if target.Type != "executable" || len(target.Filename) == 0 {
			continue
		}
		name := runner.ProgramName(target.Filename[0])
		for _, part := range target.Parts {
			for _, source := range part.Sources {
				if file := p.Existing(p.Dir, source); file != "" {
					programs.sources[name] = append(programs.sources[name], file)
				}
			}
		}
	}
	return programs
}

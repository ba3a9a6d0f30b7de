package cmake

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
)

// buildFolder is where a detected check builds, beside the project's top CMakeLists.txt.
const buildFolder = "cmake-build-tenon"

var (
	enablesTesting = runner.Pattern(`(?im)^\s*(?:enable_testing\s*\(|include\s*\(\s*CTest\s*\))`)
	addsTests      = runner.Pattern(`(?im)^\s*(?:add_test|\w+_discover_tests|gtest_add_tests)\s*\(`)
	startsProject  = runner.Pattern(`(?im)^\s*project\s*\(`)
	declaredOption = runner.Pattern(`(?im)^\s*(?:cmake_dependent_)?option\s*\(\s*(\w+)|^\s*set\s*\(\s*(\w+)\s+\w+\s+CACHE\s+BOOL|^\s*if\s*\(\s*((?:\w+_)?(?:ENABLE|BUILD|WITH)_\w+)\s*\)`)
	// buildsTests matches BUILD_TESTING, FOO_BUILD_TESTS, ENABLE_FOO_TEST, FOO_UNIT_TESTS and FOO_BuildTests.
	buildsTests = runner.Pattern(`(?i)^(?:[a-z0-9]+_){0,2}?(?:(?:BUILD|ENABLE|WITH)_?)?(?:UNIT_?)?TEST(?:S|ING)?$`)
	// isOtherSwitch matches the options that turn tests off, or that ask for a costly or special kind.
	isOtherSwitch = runner.Pattern(`(?i)(?:^|_)(?:NO|SKIP|DISABLE|WITHOUT|INSTALL|USE|SYSTEM|RUN|GOOGLE|FUZZ\w*|BENCH\w*|PERF\w*|SLOW|LONG|STRESS|` +
		`INTEGRATION|NETWORK|ONLINE|EXTRA|CUDA|GPU|MPI|VALGRIND|COVERAGE|MANUAL|PYTHON|JAVA)_`)
)

// Detect finds the CMake and Meson projects that register tests. A project inside another is built as part of that.
func (Ecosystem) Detect(s runner.Survey) []runner.Check {
	checks := cmakeChecks(s)
	return append(checks, mesonChecks(s, slices.Concat(s.Found, checks))...)
}

// isForeign reports whether a folder holds a copy of another project, or examples.
func isForeign(dir string) bool {
	return runner.ContainsAny("/"+dir+"/", "/deps/", "/_deps/", "/external/", "/extern/", "/thirdparty/", "/3rdparty/", "/subprojects/", "/examples/")
}

func isTestOption(name string) bool {
	return buildsTests().MatchString(name) && !isOtherSwitch().MatchString(name)
}

// topProjects lists the folders whose build file of that name starts a project that is no part of another.
func topProjects(s runner.Survey, buildFile string) (tops []string) {
	for _, dir := range s.DirsWith(buildFile) {
		isInner := slices.ContainsFunc(tops, func(top string) bool { return paths.Within(top, dir) })
		if !isInner && !isForeign(dir) && startsProject().MatchString(s.Read(dir, buildFile)) {
			tops = append(tops, dir)
		}
	}
	return tops
}

func cmakeChecks(s runner.Survey) []runner.Check {
	tops := topProjects(s, "CMakeLists.txt")
	scripts := s.Group(tops, func(file string) bool {
		isScript := path.Base(file) == "CMakeLists.txt" || path.Ext(file) == ".cmake"
		return isScript && !runner.ContainsAny(file, buildFolder+"/", "_deps/", "CMakeFiles/", "CTestTestfile")
	})
	var checks []runner.Check
	for _, dir := range tops {
		if tested, ok := testedFolder(s, dir, scripts[dir]); ok {
			checks = append(checks, s.Check(runner.KindTest, dir, ctestCommand(s, dir, tested, scripts[dir])))
		} else if command := programsCommand(s, dir, scripts[dir]); command != "" && !isTestedOtherwise(s, dir, s.Found) {
			checks = append(checks, s.Check(runner.KindTest, dir, command))
		}
	}
	return checks
}

// testedFolder is the highest folder, from dir, in which testing is enabled. CTest finds no test from above it.
func testedFolder(s runner.Survey, dir string, scripts []string) (string, bool) {
	var enabled []string
	hasTests := false
	for _, file := range scripts {
		text := runner.ReadText(s.Tree, file)
		hasTests = hasTests || addsTests().MatchString(text)
		switch {
		case !enablesTesting().MatchString(text):
		case path.Ext(file) == ".cmake":
			enabled = append(enabled, ".")
		default:
			enabled = append(enabled, runner.Relative(dir, path.Dir(file)))
		}
	}
	if len(enabled) == 0 {
		return "", false
	}
	highest := slices.MinFunc(enabled, func(a, b string) int { return len(runner.Upwards(a)) - len(runner.Upwards(b)) })
	return highest, hasTests
}

// isTestedOtherwise reports whether one of the checks, or a task file, has tests in dir.
func isTestedOtherwise(s runner.Survey, dir string, checks []runner.Check) bool {
	isTestHere := func(c runner.Check) bool { return c.Kind == runner.KindTest && paths.Within(c.Dir, dir) }
	return slices.ContainsFunc(checks, isTestHere) || s.HasTask(dir, "test", "tests", "check")
}

func ctestCommand(s runner.Survey, dir, tested string, scripts []string) string {
	test := []string{"ctest", "--test-dir", path.Join(buildFolder, tested)}
	return configureCommand(s, dir, scripts) + " && cmake --build " + buildFolder + " && " + runner.QuoteAll(test)
}

func configureCommand(s runner.Survey, dir string, scripts []string) string {
	configure := []string{"cmake", "-S", ".", "-B", buildFolder}
	if preset := testedPreset(s.Read(dir, "CMakePresets.json")); preset != "" {
		configure = append(configure, "--preset", preset)
	}
	for _, option := range testOptions(s, dir, scripts) {
		configure = append(configure, "-D"+option+"=ON")
	}
	return runner.QuoteAll(configure)
}

// testOptions lists the project's own options that build its tests, also those that it only asks for and never declares.
func testOptions(s runner.Survey, dir string, scripts []string) []string {
	var options []string
	for _, file := range scripts {
		if folder := runner.Relative(dir, path.Dir(file)); !runner.OneOf(strings.ToLower(folder), ".", "cmake") {
			continue
		}
		text := runner.ReadText(s.Tree, file)
		for _, m := range declaredOption().FindAllStringSubmatch(text, -1) {
			if name := m[1] + m[2] + m[3]; isTestOption(name) {
				options = append(options, name)
			}
		}
		if strings.Contains(text, "BUILD_TESTING") {
			options = append(options, "BUILD_TESTING")
		}
	}
	slices.Sort(options)
	return slices.Compact(options)
}

// testedPreset names the configure preset of the project's only test preset, or of the one named "default".
// A choice among several is left unmade, since most are for one compiler or platform.
func testedPreset(text string) string {
	type preset struct {
		Name, ConfigurePreset string
		Hidden                bool
	}
	var file struct{ TestPresets []preset }
	_ = json.Unmarshal([]byte(text), &file) // a missing or broken file names none
	visible := slices.DeleteFunc(file.TestPresets, func(p preset) bool { return p.Hidden })
	for _, p := range visible {
		if len(visible) == 1 || p.Name == "default" {
			return p.ConfigurePreset
		}
	}
	return ""
}

package cmake

import (
	"cmp"
	"context"
	"embed"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

//go:embed hooks/*.sh
var hookFiles embed.FS

// Kit describes CMake, CTest and Meson.
func (Ecosystem) Kit() runner.Kit {
	return runner.Kit{
		Name: "cmake",
		Runners: []runner.Runner{{
			Name: "ctest", Recognise: runner.Named("ctest"), Programs: []string{"cmake", "cc", "c++"}, Isolates: true, HidesFailure: true,
			Instrument: launchEachStep, ReadLog: readCTestLog, RunRemaining: withoutCrashedCases,
		}, {
			Name: "meson", Recognise: recogniseMesonTest, Programs: []string{"meson", "cc", "c++"}, Isolates: true, ReadLog: readMesonLog,
		}},
		Programs:  []string{"cmake", "ctest", "meson", "ninja", "cc", "gcc", "c++", "g++"},
		Variables: []string{"CC", "CXX", "CFLAGS", "CXXFLAGS", "LDFLAGS", "CMAKE_GENERATOR", "CMAKE_PREFIX_PATH", "CMAKE_TOOLCHAIN_FILE", "GTEST_FILTER"},
		Hooks:     hookFiles,
		Shims:     []string{"ctest"},
		MissingDependency: func(p runner.Place, output string) string {
			return cmp.Or(missingForCMake(p, output), missingForMeson(output))
		},
		Unstartable: runner.Finding(unfoundProgram + `([\w.+-]+)`),
	}
}

// launchEachStep sends CTest through the launch script, and with the first call of it the calls that configure and build.
func launchEachStep(x *runner.Execution, c runner.Call) []runner.Edit {
	edits := []runner.Edit{x.Launch(c)}
	if runner.CallsOfRunners(x.Calls)[0].End() != c.End() {
		return edits
	}
	for _, step := range x.Calls {
		if step.Name() == "cmake" && step.End() < c.End() && !step.HasFlag("E", "P") {
			edits = append(edits, step.Prefix("sh", x.Hook("launch.sh"), "cmake"))
		}
	}
	return edits
}

// withoutCrashedCases runs the tests again without the GoogleTest cases that ended their program.
func withoutCrashedCases(_ context.Context, _ *runner.Execution, c runner.Call, last runner.Round) [][]runner.Edit {
	if len(last.Found.Crashed) == 0 {
		return nil
	}
	var crashed []string
	for _, t := range last.Found.Tests {
		if strings.HasSuffix(t.Output, runner.NeverEnded) {
			crashed = append(crashed, t.Name)
		}
	}
	return [][]runner.Edit{{c.Prefix("env", "GTEST_FILTER=-"+strings.Join(crashed, ":"))}}
}

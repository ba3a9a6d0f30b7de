package golang

import (
	"context"
	"embed"
	"fmt"
	"hash/crc32"
	"io/fs"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

//go:embed hooks/*.sh
var hookFiles embed.FS

// Detect finds the checks of each Go module.
func (Ecosystem) Detect(s runner.Survey) []runner.Check { return goChecks(s) }

const goTest = "go"

// Kit describes the go command and Go's linters.
func (Ecosystem) Kit() runner.Kit {
	return runner.Kit{
		Name: "go",
		Runners: []runner.Runner{{
			Name: goTest, Recognise: recogniseGoTest, Programs: []string{"go"}, Isolates: true, Traces: true, Packages: true,
			Adopt: adoptGoTest, ListTests: listGoFunctions, ReadLog: readGo, HasUnit: hasGoPackage, RunRemaining: runRemainingGoTests, Affected: affectedGo,
			Warm: warmGo, StartsAfresh: true,
			Narrow: func(_ context.Context, x *runner.Execution, c runner.Call, chosen runner.Choice) (runner.Narrowing, bool) {
				return narrowGo(x, c, chosen), true
			},
		}},
		Manifests: []string{"go.mod"},
		Programs:  []string{"go", "gotestsum", "golangci-lint", "staticcheck"},
		Variables: []string{"CGO_ENABLED", "GOARCH", "GOEXPERIMENT", "GOFLAGS", "GOTOOLCHAIN"},
		Wrappers:  []string{"gotestsum"},
		Classify:  classifyGoCall,
		Follow:    followGotestsum,
		Hooks:     hookFiles,
		// GOFLAGS=-json would not do in place of a shim: it also changes what "go env" and "go list" print.
		Shims:       []string{"go"},
		Environment: lintCacheEnvironment,
		Noise:       []string{`{"Time":`, `{"ImportPath":`},
		Obstacles: []string{
			"toolchain not available", "(running go 1.", "cgo: C compiler", "-race requires cgo", "was not found in the pkg-config search path",
			"you are using a configuration file for golangci-lint", "can't load config: unsupported version", "used to build golangci-lint is lower",
		},
		ProbesMayHide:      []string{" -race"},
		MissingFilePhrases: []string{"no matching files"},
		IsFetchFailure:     isGoFetchFailure,
		Unstartable:        runner.Finding(`exec: "([\w.+-]+)": executable file not found`),
	}
}

func recogniseGoTest(program string, args []string) (int, bool) {
	return 1, program == "go" && len(args) > 0 && args[0] == "test"
}

func classifyGoCall(c runner.Call) (runner.Kind, bool) {
	args := c.Arguments()
	isVet := c.Name() == "go" && len(args) > 0 && args[0] == "vet"
	return runner.KindLint, isVet || runner.OneOf(c.Name(), "golangci-lint", "staticcheck")
}

func followGotestsum(t *runner.Tracer, _ string, c runner.Call) {
	if c.Name() == "gotestsum" {
		t.Starts(goTest)
	}
}

func hasGoPackage(tree fs.FS, unit string) bool {
	entries, _ := fs.ReadDir(tree, unit)
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.HasSuffix(e.Name(), ".go") })
}

// lintCacheEnvironment gives each root its own cache: golangci-lint caches by content, and would answer with the paths
// of another copy of the tree.
func lintCacheEnvironment(x *runner.Execution) string {
	if x.Job.Check.Kind != runner.KindLint {
		return ""
	}
	const script = `export GOLANGCI_LINT_CACHE="${GOLANGCI_LINT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/golangci-lint}/tenon-%08x"; `
	return fmt.Sprintf(script, crc32.ChecksumIEEE([]byte(x.Job.Root)))
}

func isGoFetchFailure(line string) bool {
	atImport := strings.Contains(line, ".go:") && runner.ContainsAny(line, "@v", "module lookup disabled")
	isFetch := atImport || strings.HasPrefix(line, "go: ")
	return isFetch && runner.ContainsAny(line,
		"dial tcp", "proxyconnect", "Forbidden", "module lookup disabled", "Bad Gateway", "Service Unavailable", "TLS handshake", "x509:", "read-only file system")
}

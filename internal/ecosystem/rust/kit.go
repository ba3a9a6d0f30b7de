package rust

import (
	"embed"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

//go:embed hooks/*.sh
var hookFiles embed.FS

// Detect finds the checks of each Cargo workspace and package.
func (Ecosystem) Detect(s runner.Survey) []runner.Check { return cargoChecks(s) }

// The names of the runners.
const (
	cargoTest = "cargo"
	nextest   = "nextest"
)

// Kit describes Cargo, nextest and Clippy.
func (Ecosystem) Kit() runner.Kit {
	return runner.Kit{
		Name: "rust",
		Runners: []runner.Runner{{
			Name: cargoTest, Recognise: recogniseCargoTest, Programs: []string{"cargo", "rustc"}, Isolates: true, Traces: true,
			ReadLog: readCargo, Narrow: narrowCargo, RunRemaining: runRemainingTargets, Affected: affectedCargo, Adopt: adoptCargoTest,
		}, {
			Name: nextest, Recognise: recogniseNextest, Programs: []string{"cargo", "rustc", "cargo-nextest"}, Isolates: true, Traces: true, NoTestsCode: nextestNoTests,
			ReadLog: readNextest, Narrow: narrowCargo, RunRemaining: runRemainingTargets, Affected: affectedCargo, Adopt: adoptCargoTest,
		}},
		Manifests:   []string{"Cargo.toml"},
		Programs:    []string{"cargo"},
		Variables:   []string{"RUSTFLAGS", "RUSTUP_TOOLCHAIN"},
		Classify:    classifyCargoCall,
		Hooks:       hookFiles,
		Shims:       []string{"cargo"},
		Environment: func(*runner.Execution) string { return "export INSTA_UPDATE=no; unset UPDATE_EXPECT; " },
		Noise:       []string{`{"reason":`},
		// The error does not name the program, but the message of an expect often ends with it.
		Unstartable: runner.Finding(`([\w.+-]+)\W?: Os \{ code: 2,`),
		Obstacles: []string{
			"failed to download", "Could not resolve host", "failed to update registry", "failed to load source for dependency", "you're using offline mode",
			"failed to query replaced source registry", "error: linker `cc` not found", "is not installed for the toolchain", "rustup could not choose",
			"error: no such command: ",
		},
	}
}

// cargoSubcommand finds the first argument that is neither a flag nor a toolchain.
func cargoSubcommand(program string, args []string) (name string, at int) {
	at = slices.IndexFunc(args, func(a string) bool { return !runner.IsFlag(a) && !strings.HasPrefix(a, "+") })
	if program != "cargo" || at < 0 {
		return "", 0
	}
	return args[at], at
}

func recogniseCargoTest(program string, args []string) (int, bool) {
	name, at := cargoSubcommand(program, args)
	return at + 1, runner.OneOf(name, "test", "t")
}

func classifyCargoCall(c runner.Call) (runner.Kind, bool) {
	name, _ := cargoSubcommand(c.Name(), c.Arguments())
	return runner.KindLint, name == "clippy"
}

// adoptCargoTest keeps the flags that choose features and targets, and the toolchain.
func adoptCargoTest(c runner.Call) (runner.Adoption, bool) {
	switches := []string{"v", "vv", "verbose", "q", "quiet", "no-fail-fast", "fail-fast", "nocapture", "no-capture", "show-output"}
	args := runner.WithoutFlags(c.Words[c.Program+1:], switches, []string{"color"})
	if args[len(args)-1].Text == "--" {
		args = args[:len(args)-1]
	}
	return runner.Adoption{Program: "cargo", Arguments: args}, !c.HasFlag("no-run", "target", "ignored", "manifest-path")
}

// adoptClippy keeps the flags that choose packages, targets and lints.
func adoptClippy(c runner.Call) (runner.Adoption, bool) {
	_, isClippy := classifyCargoCall(c)
	args := runner.WithoutFlags(c.Words[c.Program+1:], []string{"q", "quiet", "fix", "allow-dirty", "allow-staged"}, []string{"color", "message-format"})
	return runner.Adoption{Program: "cargo", Arguments: args}, isClippy && !c.HasFlag("target", "manifest-path")
}

package ecosystem

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// Checker finds and runs an ecosystem's checks.
type Checker interface {
	// Detect finds the ecosystem's tests, builds and lints. It runs nothing.
	Detect(s runner.Survey) []runner.Check
	// Kit describes the ecosystem's runners and other tools.
	Kit() runner.Kit
}

// Kits returns the kits of all ecosystems.
var Kits = sync.OnceValue(func() runner.Table { return kitsOf(All()) })

func kitsOf(ecosystems []Ecosystem) runner.Table {
	var table runner.Table
	for _, e := range ecosystems {
		table = append(table, e.Kit())
	}
	return table
}

// Detect finds the tests, builds and lints of every language, module and workspace in a tree.
// It runs nothing, and the same tree always gives the same list: tests first, then by folder.
func Detect(tree fs.FS) []runner.Check { return detect(All(), Kits().Survey(tree)) }

func detect(ecosystems []Ecosystem, s runner.Survey) []runner.Check {
	for _, e := range ecosystems {
		s.Found = append(s.Found, e.Detect(s)...)
	}
	return runner.InOrder(runner.WithoutAuxiliary(s.Found))
}

// Declare makes checks of a command that someone gave: see runner.Table.Declare.
func Declare(tree fs.FS, kind runner.Kind, dir, command string) []runner.Check {
	return Kits().Declare(tree, kind, dir, command)
}

// Run runs a check: see runner.Table.Run.
func Run(ctx context.Context, job runner.Job) (runner.Result, error) { return Kits().Run(ctx, job) }

// Open starts a session for many runs of a check: see runner.Table.Open.
func Open(job runner.Job) (*runner.Session, error) { return Kits().Open(job) }

// Affected gives the units that the changed files can affect: see runner.Table.Affected.
func Affected(ctx context.Context, job runner.Job, changed []string) (units []string, ok bool) {
	return Kits().Affected(ctx, job, changed)
}

// CanNarrow reports whether a check can run a selection: see runner.Table.CanNarrow.
func CanNarrow(check runner.Check) bool { return Kits().CanNarrow(check) }

// UnitsAmong returns the files that a check may run as units: see runner.Table.UnitsAmong.
func UnitsAmong(check runner.Check, files []string) (units []string, ok bool) {
	return Kits().UnitsAmong(check, files)
}

// RunnerOf describes a check's runner. It is the zero value for a check that has none.
func RunnerOf(check runner.Check) runner.Runner { return Kits().Runner(check.Runner) }

// SameEcosystem reports whether two checks have the same runner, or runners of one ecosystem.
func SameEcosystem(a, b runner.Check) bool {
	return a.Runner == b.Runner || slices.ContainsFunc(Kits(), func(kit runner.Kit) bool {
		has := func(name string) bool {
			return slices.ContainsFunc(kit.Runners, func(r runner.Runner) bool { return r.Name == name })
		}
		return has(a.Runner) && has(b.Runner)
	})
}

// IsManifest reports whether a file makes a module of its folder.
func IsManifest(file string) bool {
	return slices.ContainsFunc(Kits(), func(kit runner.Kit) bool { return slices.Contains(kit.Manifests, path.Base(file)) })
}

// SteeringVariables names the environment variables that can change a check's result.
func SteeringVariables() []string {
	return append([]string{"CI", "NO_COLOR"}, collect(Kits(), func(kit runner.Kit) []string { return kit.Variables })...)
}

// MissingFilePhrases lists, in lower case, the tools' own ways of saying that a file or a module is not there.
func MissingFilePhrases() []string {
	return collect(Kits(), func(kit runner.Kit) []string { return kit.MissingFilePhrases })
}

// CoverageShortfalls lists, in lower case, the phrases with which tools say that a run missed a coverage threshold.
func CoverageShortfalls() []string {
	return collect(Kits(), func(kit runner.Kit) []string { return kit.CoverageShortfalls })
}

// CoverageTools names the programs that measure coverage and lack "cov" in their names.
func CoverageTools() []string {
	return collect(Kits(), func(kit runner.Kit) []string { return kit.CoverageTools })
}

// ProbesMayHide lists the words that show, in a check's command or settings, that probes could make it pass.
func ProbesMayHide() []string {
	return collect(Kits(), func(kit runner.Kit) []string { return kit.ProbesMayHide })
}

// CoverageSwitches lists the words with which settings have a check's runner measure coverage.
func CoverageSwitches(check runner.Check) []string {
	return collect(Kits(), func(kit runner.Kit) []string {
		if !slices.ContainsFunc(kit.Runners, func(r runner.Runner) bool { return r.Name == check.Runner }) {
			return nil
		}
		return kit.CoverageSwitches
	})
}

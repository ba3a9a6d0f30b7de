package rust

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// cargoWorkspace is what "cargo metadata" prints.
type cargoWorkspace struct {
	Packages []cargoPackage
	Root     string   `json:"workspace_root"`
	Defaults []string `json:"workspace_default_members"`
}

type cargoPackage struct {
	ID, Name     string
	Manifest     string `json:"manifest_path"`
	Targets      []cargoTarget
	Dependencies []struct{ Path string }
}

func askCargoWorkspace(ctx context.Context, x *runner.Execution, c runner.Call) (w cargoWorkspace, ok bool) {
	words := []string{c.Words[c.Program].Text, "metadata", "--no-deps", "--offline", "--format-version=1"}
	if manifest, ok := c.FlagValue("manifest-path"); ok {
		words = append(words, "--manifest-path", manifest)
	}
	out, ok := x.Query(ctx, runner.QuoteAll(words))
	return w, ok && json.Unmarshal(out.Bytes(), &w) == nil
}

// tests reports whether the call covers a package. Calls that pick packages or targets themselves are never split.
func (w cargoWorkspace) tests(c runner.Call, p cargoPackage) bool {
	return c.HasFlag("workspace", "all") || len(w.Defaults) == 0 || slices.Contains(w.Defaults, p.ID)
}

func picksTargets(c runner.Call) bool {
	return c.HasFlag("p", "package", "exclude", "lib", "bin", "bins", "test", "tests", "doc", "example", "examples", "bench", "benches")
}

func narrowCargo(ctx context.Context, x *runner.Execution, c runner.Call, chosen runner.Choice) (runner.Narrowing, bool) {
	if picksTargets(c) {
		return runner.Narrowing{}, false
	}
	w, ok := askCargoWorkspace(ctx, x, c)
	// Features are named from where the command stands, and may mean nothing to one package alone.
	if !ok || len(w.Packages) > 1 && c.HasFlag("features", "F") {
		return runner.Narrowing{}, false
	}
	n := runner.Narrowing{SkipsOthers: c.Runner == nextest && len(chosen.Names()) > 0}
	for _, p := range w.Packages {
		for _, t := range p.Targets {
			if names, ok := chosen[x.FromTop(x.Dir, t.Source)]; ok && w.tests(c, p) {
				n.Passes = append(n.Passes, cargoPasses(c, p, t, names)...)
			}
		}
	}
	return n, true
}

// cargoPasses runs one target by itself. Cargo runs doctests only in a call of their own.
func cargoPasses(c runner.Call, p cargoPackage, t cargoTarget, names []string) [][]runner.Edit {
	pass := func(flags ...string) []runner.Edit {
		edits := runner.RemoveWords(c, "--workspace", "--all", "--all-targets")
		words := append([]string{"-p", p.Name}, flags...)
		return append(edits, runner.InsertAt(c.Words[c.Args-1].End, words...))
	}
	plain := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.HasPrefix(name, docPrefix) })
	var passes [][]runner.Edit
	if t.Test && len(t.Kind) > 0 && (len(names) == 0 || len(plain) > 0) {
		edits := pass("--"+t.Kind[0], t.Name)
		if t.isLibrary() {
			edits = pass("--lib")
		}
		filters := c.Operands("workspace", "all", "all-targets", "release", "locked", "offline", "all-features", "no-default-features", "no-fail-fast")
		if len(plain) > 0 && len(filters) == 0 && !slices.Contains(c.Arguments(), "--") {
			edits = append(edits, runner.InsertAt(c.End(), append([]string{"--", "--exact"}, plain...)...))
		}
		passes = append(passes, edits)
	}
	if t.Doctest && c.Runner != nextest && !c.HasFlag("all-targets") && (len(names) == 0 || len(plain) < len(names)) {
		passes = append(passes, pass("--doc"))
	}
	return passes
}

// runRemainingTargets runs the other targets one by one after some did not compile, since Cargo then runs none.
func runRemainingTargets(ctx context.Context, x *runner.Execution, c runner.Call, last runner.Round) [][]runner.Edit {
	found := last.Found
	ranEverything := last.Number == 0 && last.Chosen == nil && !picksTargets(c)
	someDidNotCompile := len(found.Tests) == 0 && len(found.Broken) > 0 && !found.IsBroken("")
	if !ranEverything || !someDidNotCompile {
		return nil
	}
	w, _ := askCargoWorkspace(ctx, x, c)
	others := runner.Choice{}
	for _, p := range w.Packages {
		for _, t := range p.Targets {
			if unit := x.FromTop(x.Dir, t.Source); !found.IsBroken(unit) && (len(t.Features) == 0 || c.HasFlag("all-features")) {
				others[unit] = nil
			}
		}
	}
	n, _ := narrowCargo(ctx, x, c, others)
	return n.Passes
}

func affectedCargo(ctx context.Context, x *runner.Execution, c runner.Call, changed []string) ([]string, bool) {
	w, ok := askCargoWorkspace(ctx, x, c)
	if !ok {
		return nil, false
	}
	needs := runner.Graph{}
	for _, p := range w.Packages {
		dir := path.Dir(x.FromTop(x.Dir, p.Manifest))
		needs[dir] = nil
		for _, d := range p.Dependencies {
			if d.Path != "" {
				needs[dir] = append(needs[dir], x.FromTop(x.Dir, d.Path))
			}
		}
	}
	if slices.ContainsFunc(changed, func(file string) bool { return runner.ContainsAny(file, "Cargo.", ".cargo/", "rust-toolchain") }) {
		return nil, false
	}
	reached, ok := needs.ReachedFrom(changed)
	var units []string
	for _, p := range w.Packages {
		for _, t := range p.Targets {
			isReached := reached[path.Dir(x.FromTop(x.Dir, p.Manifest))] && w.tests(c, p)
			hasTests := t.Test || (t.Doctest && c.Runner != nextest)
			isBuilt := len(t.Features) == 0 || c.HasFlag("all-features", "features", "F")
			if isReached && hasTests && isBuilt {
				units = append(units, x.FromTop(x.Dir, t.Source))
			}
		}
	}
	return units, ok
}

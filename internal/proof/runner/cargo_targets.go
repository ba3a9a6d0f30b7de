package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"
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

// query runs a command that describes the project, and returns what it printed if it succeeded.
func (x *execution) query(ctx context.Context, script string) (*bytes.Buffer, bool) {
	var out bytes.Buffer
	exit, err := x.shell(ctx, script, &out, nil)
	return &out, err == nil && exit.Code == 0
}

func (x *execution) cargoWorkspace(ctx context.Context, c call) (w cargoWorkspace, ok bool) {
	words := []string{c.words[c.program].text, "metadata", "--no-deps", "--offline", "--format-version=1"}
	if manifest, ok := c.flagValue("manifest-path"); ok {
		words = append(words, "--manifest-path", manifest)
	}
	out, ok := x.query(ctx, quoteAll(words))
	return w, ok && json.Unmarshal(out.Bytes(), &w) == nil
}

// tests reports whether the call covers a package. Calls that pick packages or targets themselves are never split.
func (w cargoWorkspace) tests(c call, p cargoPackage) bool {
	return c.hasFlag("workspace", "all") || len(w.Defaults) == 0 || slices.Contains(w.Defaults, p.ID)
}

func picksTargets(c call) bool {
	return c.hasFlag("p", "package", "exclude", "lib", "bin", "bins", "test", "tests", "doc", "example", "examples", "bench", "benches")
}

func (x *execution) narrowCargo(ctx context.Context, c call, chosen choice) (narrowing, bool) {
	if picksTargets(c) {
		return narrowing{}, false
	}
	w, ok := x.cargoWorkspace(ctx, c)
	// Features are named from where the command stands, and may mean nothing to one package alone.
	if !ok || len(w.Packages) > 1 && c.hasFlag("features", "F") {
		return narrowing{}, false
	}
	var n narrowing
	for _, p := range w.Packages {
		for _, t := range p.Targets {
			if names, ok := chosen[x.fromTop(x.dir, t.Source)]; ok && w.tests(c, p) {
				n.passes = append(n.passes, cargoPasses(c, p, t, names)...)
			}
		}
	}
	return n, true
}

// cargoPasses runs one target by itself. Cargo runs doctests only in a call of their own.
func cargoPasses(c call, p cargoPackage, t cargoTarget, names []string) [][]edit {
	pass := func(flags ...string) []edit {
		return append(removeWords(c, "--workspace", "--all", "--all-targets"), insertAt(c.words[c.args-1].end, append([]string{"-p", p.Name}, flags...)...))
	}
	plain := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.HasPrefix(name, docPrefix) })
	var passes [][]edit
	if t.Test && len(t.Kind) > 0 && (len(names) == 0 || len(plain) > 0) {
		edits := pass("--"+t.Kind[0], t.Name)
		if t.isLibrary() {
			edits = pass("--lib")
		}
		filters := c.operands("workspace", "all", "all-targets", "release", "locked", "offline", "all-features", "no-default-features", "no-fail-fast")
		if len(plain) > 0 && len(filters) == 0 && !slices.Contains(c.arguments(), "--") {
			edits = append(edits, insertAt(c.end(), append([]string{"--", "--exact"}, plain...)...))
		}
		passes = append(passes, edits)
	}
	if t.Doctest && !c.hasFlag("all-targets") && (len(names) == 0 || len(plain) < len(names)) {
		passes = append(passes, pass("--doc"))
	}
	return passes
}

// cargoSurvivors runs the other targets one by one after some did not compile, since Cargo then runs none.
func (x *execution) cargoSurvivors(ctx context.Context, found *results) [][]edit {
	c, ok := x.soleCall()
	if !ok || c.runner != cargo || picksTargets(c) || len(found.tests) > 0 || len(found.broken) == 0 || found.isBroken("") || x.exit.TimedOut {
		return nil
	}
	w, _ := x.cargoWorkspace(ctx, c)
	others := choice{}
	for _, p := range w.Packages {
		for _, t := range p.Targets {
			if unit := x.fromTop(x.dir, t.Source); !found.isBroken(unit) && (len(t.Features) == 0 || c.hasFlag("all-features")) {
				others[unit] = nil
			}
		}
	}
	n, _ := x.narrowCargo(ctx, c, others)
	return n.passes
}

func (x *execution) affectedCargo(ctx context.Context, c call, changed []string) ([]string, bool) {
	w, ok := x.cargoWorkspace(ctx, c)
	if !ok {
		return nil, false
	}
	needs := graph{}
	for _, p := range w.Packages {
		dir := path.Dir(x.fromTop(x.dir, p.Manifest))
		needs[dir] = nil
		for _, d := range p.Dependencies {
			if d.Path != "" {
				needs[dir] = append(needs[dir], x.fromTop(x.dir, d.Path))
			}
		}
	}
	if slices.ContainsFunc(changed, func(file string) bool { return containsAny(file, "Cargo.", ".cargo/", "rust-toolchain") }) {
		return nil, false
	}
	reached, ok := needs.reachedFrom(changed)
	var units []string
	for _, p := range w.Packages {
		for _, t := range p.Targets {
			if reached[path.Dir(x.fromTop(x.dir, p.Manifest))] && w.tests(c, p) && (t.Test || t.Doctest) && (len(t.Features) == 0 || c.hasFlag("all-features", "features", "F")) {
				units = append(units, x.fromTop(x.dir, t.Source))
			}
		}
	}
	return units, ok
}

package rust

import (
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
)

type cargoManifest struct {
	Workspace *struct {
		Exclude []string
		Lints   struct{ Clippy map[string]any }
	}
	Lints struct{ Clippy map[string]any }
}

// cargoChecks gives one check to each workspace, and to each package that is in none.
func cargoChecks(s runner.Survey) []runner.Check {
	var checks []runner.Check
	workspaces := map[string]cargoManifest{}
	for _, dir := range s.DirsWith("Cargo.toml") {
		var m cargoManifest
		_ = toml.Unmarshal([]byte(s.Read(dir, "Cargo.toml")), &m)
		scope := ""
		if m.Workspace != nil {
			workspaces[dir] = m
			scope = " --workspace"
		} else if inCargoWorkspace(workspaces, dir) {
			continue
		}
		if hasRustTests(s, dir) {
			checks = append(checks, s.OwnTestsOr(s.Check(runner.KindTest, dir, "cargo test"+scope), cargoTest, nextest)...)
		} else if path.Base(dir) != "fuzz" {
			checks = append(checks, s.Check(runner.KindBuild, dir, "cargo check"+scope))
		}
		hasWorkspaceLints := m.Workspace != nil && m.Workspace.Lints.Clippy != nil
		if s.Has(dir, "clippy.toml", ".clippy.toml") || m.Lints.Clippy != nil || hasWorkspaceLints {
			checks = append(checks, s.OwnLintOr(s.Check(runner.KindLint, dir, "cargo clippy"+scope), "clippy", adoptClippy))
		}
	}
	return checks
}

// inCargoWorkspace relies on Cargo's rule that a package below a workspace is either a member or excluded.
func inCargoWorkspace(workspaces map[string]cargoManifest, dir string) bool {
	for _, top := range runner.Upwards(dir) {
		if m, ok := workspaces[top]; ok {
			return !slices.ContainsFunc(m.Workspace.Exclude, func(excluded string) bool { return paths.Within(path.Join(top, excluded), dir) })
		}
	}
	return false
}

func hasRustTests(s runner.Survey, dir string) bool {
	return slices.ContainsFunc(s.Files, func(file string) bool {
		return paths.Within(dir, file) && strings.HasSuffix(file, ".rs") &&
			(strings.Contains("/"+file, "/tests/") || runner.ContainsAny(runner.ReadText(s.Tree, file), "test]", "cfg(test)", "/// ```", "//! ```"))
	})
}

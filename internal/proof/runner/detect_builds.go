package runner

import (
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

type cargoManifest struct {
	Workspace *struct {
		Exclude []string
		Lints   struct{ Clippy map[string]any }
	}
	Lints struct{ Clippy map[string]any }
}

// cargoChecks gives one check to each workspace, and to each package that is in none.
func (s survey) cargoChecks() []Check {
	var checks []Check
	workspaces := map[string]cargoManifest{}
	for _, dir := range s.dirsWith("Cargo.toml") {
		var m cargoManifest
		_ = toml.Unmarshal([]byte(s.read(dir, "Cargo.toml")), &m)
		scope := ""
		if m.Workspace != nil {
			workspaces[dir], scope = m, " --workspace"
		} else if inCargoWorkspace(workspaces, dir) {
			continue
		}
		if s.hasRustTests(dir) {
			checks = append(checks, s.check(KindTest, dir, "cargo test"+scope))
		} else if path.Base(dir) != "fuzz" {
			checks = append(checks, s.check(KindBuild, dir, "cargo check"+scope))
		}
		if s.has(dir, "clippy.toml", ".clippy.toml") || m.Lints.Clippy != nil || m.Workspace != nil && m.Workspace.Lints.Clippy != nil {
			checks = append(checks, s.check(KindLint, dir, "cargo clippy"+scope))
		}
	}
	return checks
}

// inCargoWorkspace relies on Cargo's rule that a package below a workspace is either a member or excluded.
func inCargoWorkspace(workspaces map[string]cargoManifest, dir string) bool {
	for _, top := range upwards(dir) {
		if m, ok := workspaces[top]; ok {
			return !slices.ContainsFunc(m.Workspace.Exclude, func(excluded string) bool { return within(path.Join(top, excluded), dir) })
		}
	}
	return false
}

func (s survey) hasRustTests(dir string) bool {
	return slices.ContainsFunc(s.files, func(file string) bool {
		return within(dir, file) && strings.HasSuffix(file, ".rs") &&
			(strings.Contains("/"+file, "/tests/") || containsAny(readText(s.tree, file), "test]", "cfg(test)", "/// ```", "//! ```"))
	})
}

// mavenChecks gives a check to each project that is not another's module.
func (s survey) mavenChecks() []Check {
	dirs := s.dirsWith("pom.xml")
	isModule := map[string]bool{}
	for _, dir := range dirs {
		var pom struct {
			Modules  []string `xml:"modules>module"`
			Optional []string `xml:"profiles>profile>modules>module"`
		}
		_ = newXMLDecoder(strings.NewReader(s.read(dir, "pom.xml"))).Decode(&pom)
		for _, module := range slices.Concat(pom.Modules, pom.Optional) {
			isModule[path.Join(dir, strings.TrimSuffix(strings.TrimSpace(module), "pom.xml"))] = true
		}
	}
	var checks []Check
	for _, dir := range dirs {
		if !isModule[dir] {
			checks = append(checks, s.jvmCheck(dir, "mvn", "mvnw", "-B compile"))
		}
	}
	return checks
}

// gradleChecks gives a check to each build: a folder with settings, or with a build file and no settings above it.
func (s survey) gradleChecks() []Check {
	settings := s.dirsWith("settings.gradle", "settings.gradle.kts")
	var checks []Check
	for _, dir := range s.dirsWith("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts") {
		isPart := !slices.Contains(settings, dir) && slices.ContainsFunc(settings, func(top string) bool { return within(top, dir) })
		if !isPart && !s.has(dir, "pom.xml") && !containsAny(dir, "buildSrc", "build-logic") {
			checks = append(checks, s.jvmCheck(dir, "gradle", "gradlew", "--no-daemon assemble"))
		}
	}
	return checks
}

// jvmCheck prefers the project's wrapper, and only builds a project that has no tests.
func (s survey) jvmCheck(dir, program, wrapper, build string) Check {
	if s.has(dir, wrapper) {
		program = "./" + wrapper
	}
	if slices.ContainsFunc(s.files, func(file string) bool {
		return within(dir, file) && containsAny("/"+file, "/test/", "Test/", "Test.", "Tests.")
	}) {
		return s.check(KindTest, dir, program+" test")
	}
	return s.check(KindBuild, dir, program+" "+build)
}

package jvm

import (
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
)

// mavenChecks gives a check to each project that is not another's module.
func mavenChecks(s runner.Survey) []runner.Check {
	dirs := s.DirsWith("pom.xml")
	isModule := map[string]bool{}
	for _, dir := range dirs {
		var pom struct {
			Modules  []string `xml:"modules>module"`
			Optional []string `xml:"profiles>profile>modules>module"`
		}
		_ = runner.NewXMLDecoder(strings.NewReader(s.Read(dir, "pom.xml"))).Decode(&pom)
		for _, module := range slices.Concat(pom.Modules, pom.Optional) {
			isModule[path.Join(dir, strings.TrimSuffix(strings.TrimSpace(module), "pom.xml"))] = true
		}
	}
	var checks []runner.Check
	for _, dir := range dirs {
		if !isModule[dir] {
			checks = append(checks, jvmCheck(s, dir, "mvn", "mvnw", "-B compile"))
		}
	}
	return checks
}

// gradleChecks gives a check to each build: a folder with settings, or with a build file and no settings above it.
func gradleChecks(s runner.Survey) []runner.Check {
	settings := s.DirsWith("settings.gradle", "settings.gradle.kts")
	var checks []runner.Check
	for _, dir := range s.DirsWith("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts") {
		isPart := !slices.Contains(settings, dir) && slices.ContainsFunc(settings, func(top string) bool { return paths.Within(top, dir) })
		if !isPart && !s.Has(dir, "pom.xml") && !runner.ContainsAny(dir, "buildSrc", "build-logic") {
			checks = append(checks, jvmCheck(s, dir, "gradle", "gradlew", "--no-daemon assemble"))
		}
	}
	return checks
}

// jvmCheck prefers the project's wrapper, and only builds a project that has no tests.
func jvmCheck(s runner.Survey, dir, program, wrapper, build string) runner.Check {
	if s.Has(dir, wrapper) {
		program = "./" + wrapper
	}
	if slices.ContainsFunc(s.Files, func(file string) bool {
		return paths.Within(dir, file) && runner.ContainsAny("/"+file, "/test/", "Test/", "Test.", "Tests.")
	}) {
		return s.Check(runner.KindTest, dir, program+" test")
	}
	return s.Check(runner.KindBuild, dir, program+" "+build)
}

package jvm

import (
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/files/paths"
)

// Footprint describes what Maven and Gradle leave in a checkout. Maven would go on running a deleted test's class,
// and Gradle reports old results, and runs nothing, for as long as they exist.
func (Ecosystem) Footprint() install.Footprint {
	gradleBuilds := []string{".gradle", "build", "!build/test-results"}
	return install.Footprint{
		Programs: []string{"maven", "gradle", "mvn", "mvnw", "gradlew"},

		Output:              []string{"*.class", ".gradle", ".kotlin"},
		Builders:            map[string][]string{"out": {"*.iml", "build.gradle*", "build.mill", "build.sc"}, "target": {"pom.xml", "build.sbt", "project.clj", "deps.edn"}},
		PathManifests:       []string{"pom.xml", "settings.gradle", "settings.gradle.kts"},
		SearchPathVariables: []string{"CLASSPATH"},
		VersionFiles:        []string{".java-version", ".sdkmanrc"},
		KeptBuilds: map[string][]string{
			"pom.xml":      {"!target"},
			"build.gradle": gradleBuilds, "build.gradle.kts": gradleBuilds, "settings.gradle": gradleBuilds, "settings.gradle.kts": gradleBuilds,
		},
	}
}

// Projects finds each outermost build. Both tools fetch what a tree names, but trust the archives that they have.
func (Ecosystem) Projects(tree install.Tree) (projects []install.Project) {
	for _, dir := range tree.DirsWith("pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts") {
		switch {
		case len(projects) > 0 && paths.Within(projects[len(projects)-1].Dir, dir):
		case tree.Has(dir, "pom.xml"):
			projects = append(projects, install.Project{Dir: dir, Tool: "Maven", Fetches: true, Find: findMavenArchives, Recipe: ownMavenRepository})
		default:
			projects = append(projects, install.Project{Dir: dir, Tool: "Gradle", Fetches: true, Find: findGradleArchives, Recipe: ownGradleHome})
		}
	}
	return projects
}

func findMavenArchives(m install.Machine) install.Found {
	return install.Found{Outside: install.FilesIn(mavenRepository(m.User), "*.jar", "*.pom")}
}

func ownMavenRepository(_ install.Machine, t install.Target) (install.Recipe, error) {
	return install.Recipe{Use: func(env *install.Env) {
		option := "-Dmaven.repo.local=" + filepath.Join(t.Downloads, "maven")
		env.Set("MAVEN_OPTS", strings.TrimSpace(env.Get("MAVEN_OPTS")+" "+option))
	}}, nil
}

func findGradleArchives(m install.Machine) install.Found {
	return install.Found{Outside: []string{gradleHome(m.User, "caches/modules-2/files-2.1")}}
}

func ownGradleHome(m install.Machine, t install.Target) (install.Recipe, error) {
	home := filepath.Join(t.Downloads, "gradle")
	err := install.LinkFrom(gradleHome(m.User, ""), home, "gradle.properties", "init.gradle", "init.gradle.kts", "init.d", "wrapper", "jdks")
	return install.Recipe{Use: func(env *install.Env) { env.Set("GRADLE_USER_HOME", home) }}, err
}

// Enter changes nothing.
func (Ecosystem) Enter(install.Copy, *install.Env) {}

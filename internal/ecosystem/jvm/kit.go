package jvm

import (
	"embed"
	"path"
	"slices"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

//go:embed hooks/*.gradle
var hookFiles embed.FS

// Detect finds the checks of each Maven and Gradle build.
func (Ecosystem) Detect(s runner.Survey) []runner.Check {
	return slices.Concat(mavenChecks(s), gradleChecks(s))
}

// Kit describes Maven and Gradle.
func (Ecosystem) Kit() runner.Kit {
	return runner.Kit{
		Name: "jvm",
		Runners: []runner.Runner{{
			Name: "maven", Recognise: recogniseMaven, Programs: []string{"java", "mvn"}, WritesJUnit: true, HidesFailure: true, StartsSlowly: true,
			Instrument: mavenEdits, Listen: listenToBuild, Narrow: narrowMaven, RunRemaining: afterFailedWrapper, TakesForUnit: takesForMavenUnit,
		}, {
			Name: "gradle", Recognise: recogniseGradle, Programs: []string{"java", "gradle"}, WritesJUnit: true, StartsSlowly: true,
			Instrument: gradleEdits, Listen: listenToBuild, Narrow: narrowGradle, RunRemaining: afterFailedWrapper, TakesForUnit: takesForGradleUnit,
		}},
		Manifests:       []string{"pom.xml", "build.gradle", "build.gradle.kts"},
		Programs:        []string{"mvn", "gradle", "java"},
		Variables:       []string{"JAVA_HOME"},
		Follow:          followBuildWrapper,
		Hooks:           hookFiles,
		Environment:     quickMavenStart,
		DataPaths:       []string{"src/test/", "src/it/", "src/main/resources/"},
		ReportPrefix:    "TEST-",
		ClassSource:     jvmSource,
		FrameworkFrames: []string{"at org.junit.", "at java.", "at jdk.", "at org.gradle.", "at org.apache.maven.", "at com.sun."},
		Unstartable:     runner.Finding(`Cannot run program "([\w.+-]+)".*(?:error=2|No such file)`),
		Obstacles: []string{
			"Could not transfer artifact", "in offline mode and the artifact", "JAVA_HOME is not set", "JAVA_HOME environment variable is not defined",
			"error: invalid target release", "error: release version", "Could not GET '", "Could not HEAD '", "available for offline mode",
			"Could not install Gradle distribution", "org.gradle.wrapper.Download", "org.apache.maven.wrapper.Installer", "No matching toolchains found",
			"is no longer supported. Use ", "compiling: invalid target release", "compiling: invalid source release", "error: invalid source release",
		},
	}
}

func recogniseMaven(program string, args []string) (int, bool) {
	return 0, runner.OneOf(program, "mvn", "mvnw") && slices.ContainsFunc(args, isMavenTestPhase)
}

func recogniseGradle(program string, args []string) (int, bool) {
	return 0, runner.OneOf(program, "gradle", "gradlew") && slices.ContainsFunc(args, isGradleTestTask)
}

// followBuildWrapper counts mvnw and gradlew among a test check's scripts.
func followBuildWrapper(t *runner.Tracer, dir string, c runner.Call) {
	file := path.Join(dir, c.Words[c.Program].Text)
	if runner.OneOf(c.Name(), "mvnw", "gradlew") && runner.IsFile(t.Tree, file) {
		t.EnterOnce(file, "")
	}
}

package jvm

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
)

func isMavenTestPhase(arg string) bool {
	return runner.OneOf(arg, "test", "verify", "package", "install")
}

func isGradleTestTask(arg string) bool {
	task := arg[strings.LastIndex(arg, ":")+1:]
	return !runner.IsFlag(arg) && (runner.OneOf(task, "check", "build") || strings.Contains(strings.ToLower(task), "test"))
}

func jvmSource(tree fs.FS, dir, class string) string {
	class, _, _ = strings.Cut(class, "$")
	if class == "" || strings.ContainsAny(class, `*?[\ /`) {
		return ""
	}
	for _, module := range runner.Upwards(dir) {
		if found, _ := fs.Glob(tree, path.Join(module, "src/*/*", strings.ReplaceAll(class, ".", "/")+".*")); len(found) > 0 {
			return found[0]
		}
	}
	return ""
}

// mavenEdits keep Maven going past a failed test, without which it would skip the modules that depend on that one.
func mavenEdits(_ *runner.Execution, c runner.Call) []runner.Edit {
	edits := []runner.Edit{runner.InsertAt(c.End(), "-B", "-fae", "-Dmaven.test.failure.ignore=true", "-Dsurefire.skipAfterFailureCount=0", "-Dmaven.build.cache.enabled=false")}
	return append(edits, runner.RemoveWords(c, "-ff", "--fail-fast", "-fn", "--fail-never")...)
}

// quickMavenStart turns off the optimising compiler in Maven's own JVM, where it takes half of the processor time of a short build.
// The JVM that Surefire starts for the tests keeps it, and the user's options come later and win.
func quickMavenStart(x *runner.Execution) string {
	if !x.Uses("maven") || strings.Contains(runner.ReadText(x.Tree, path.Join(x.Dir, "pom.xml"))+x.Job.Check.Command, "forkCount") {
		return ""
	}
	return `export MAVEN_OPTS="-XX:TieredStopAtLevel=1 ${MAVEN_OPTS:-}"; `
}

// gradleEdits rule out a daemon, which would belong to another run's sandbox or to none.
func gradleEdits(x *runner.Execution, c runner.Call) []runner.Edit {
	edits := []runner.Edit{runner.InsertAt(c.End(), "--continue", "--no-daemon", "--console=plain", "--init-script", x.Hook("tenon.gradle"))}
	for i, w := range c.Words {
		isItsValue := i > 0 && c.Words[i-1].Text == "--console"
		if w.Text == "--console" || isItsValue || strings.HasPrefix(w.Text, "--console=") {
			edits = append(edits, runner.Remove(w))
		}
	}
	return append(edits, runner.RemoveWords(c, "--continue", "--daemon", "--no-daemon", "--fail-fast")...)
}

var (
	jvmSourcePath = runner.Pattern(`(?:^|/)src/[^/]+/[^/]+/(.+)\.\w+$`)
	jvmMethod     = runner.Pattern(`^(\w+)\.(\w+)(?:\(\))?$`)
)

// jvmFilters names the chosen classes, or their methods after the separator. It fails for a unit that is no source file.
func jvmFilters(chosen runner.Choice, separator string) (filters []string, ok bool) {
	for _, unit := range chosen.Units() {
		m := jvmSourcePath().FindStringSubmatch(unit)
		if m == nil {
			return nil, false
		}
		class := strings.ReplaceAll(m[1], "/", ".")
		var methods []string
		for _, name := range chosen[unit] {
			if parts := jvmMethod().FindStringSubmatch(name); parts != nil && parts[1] == path.Base(m[1]) {
				methods = append(methods, class+separator+parts[2])
			}
		}
		if len(methods) == 0 || len(methods) < len(chosen[unit]) {
			methods = []string{class, class + "$*"}
		}
		filters = append(filters, methods...)
	}
	return filters, true
}

// takesForMavenUnit goes by Surefire's default names, since -Dtest would also run a class that those leave out.
func takesForMavenUnit(c runner.Call, file string) (is, certain bool) {
	isTestSource, certain := takesForGradleUnit(c, file)
	return isTestSource && source.Named(path.Base(file), "Test*.java *Test.java *Tests.java *TestCase.java"), certain
}

// takesForGradleUnit takes any class outside the product for a test, as Gradle does.
func takesForGradleUnit(_ runner.Call, file string) (is, certain bool) {
	return jvmSourcePath().MatchString(file) && !strings.Contains("/"+file, "/src/main/"), true
}

func narrowMaven(_ context.Context, _ *runner.Execution, c runner.Call, chosen runner.Choice) (runner.Narrowing, bool) {
	filters, ok := jvmFilters(chosen, "#")
	// Integration tests have a filter of their own, and -Dtest would make Surefire run them too.
	if !ok || c.HasFlag("Dtest") || !slices.Contains(c.Arguments(), "test") {
		return runner.Narrowing{}, false
	}
	return runner.OnePass(runner.InsertAt(c.End(), "-Dtest="+strings.Join(filters, ","), "-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false")), true
}

func narrowGradle(_ context.Context, _ *runner.Execution, c runner.Call, chosen runner.Choice) (runner.Narrowing, bool) {
	filters, ok := jvmFilters(chosen, ".")
	return runner.OnePass(c.Prefix("env", "TENON_GRADLE_TESTS="+strings.Join(filters, "\n"))), ok
}

// buildListener reads Maven's or Gradle's output for compilation errors and crashes.
type buildListener struct {
	complaints *runner.ComplaintReader
	// crash is a line that says that a JVM died during the tests.
	crash           string
	failedToCompile bool
}

func listenToBuild(x *runner.Execution) runner.Listener {
	return &buildListener{complaints: runner.NewComplaintReader(x.Place)}
}

func (l *buildListener) Read(line string) {
	l.complaints.Read(line)
	if isJVMCrash(line) {
		l.crash = line
	}
	if runner.ContainsAny(line, "Compilation failure", "Compilation failed", "Compilation error", "COMPILATION ERROR") {
		l.failedToCompile = true
	}
}

// AddTo records what the reports cannot tell. A test file that does not compile is its own unit; for other
// source, the unit is the module's folder.
func (l *buildListener) AddTo(r *runner.Results) {
	if l.crash != "" {
		r.AddBroken(runner.Breakage{Output: l.crash})
	}
	if !l.failedToCompile {
		return
	}
	for _, found := range l.complaints.Sorted() {
		module, below, ok := strings.Cut("/"+found.File, "/src/")
		if !ok || strings.HasPrefix(found.Text, "warning") {
			continue
		}
		unit := found.File
		if strings.HasPrefix(below, "main/") {
			unit = path.Clean("./" + module)
		}
		r.AddBroken(runner.Breakage{Unit: unit, File: found.File, Line: found.Line, Output: found.File + ": " + found.Text})
	}
}

// isJVMCrash recognises Surefire's report of a test that ended its JVM, which Maven passes over along with failed tests.
func isJVMCrash(line string) bool {
	return runner.HasAnyPrefix(strings.TrimPrefix(line, "[ERROR] "), "The forked VM terminated", "There was an error in the forked process", "There was a timeout")
}

package runner

import (
	"path"
	"slices"
	"strings"
)

// mavenEdits keep Maven going past a failed test, without which it would skip the modules that depend on that one.
func mavenEdits(c call) []edit {
	edits := []edit{insertAt(c.end(), "-B", "-fae", "-Dmaven.test.failure.ignore=true", "-Dsurefire.skipAfterFailureCount=0", "-Dmaven.build.cache.enabled=false")}
	return append(edits, removeWords(c, "-ff", "--fail-fast", "-fn", "--fail-never")...)
}

// gradleEdits rule out a daemon, which would belong to another run's sandbox or to none.
func gradleEdits(c call, initScript string) []edit {
	edits := []edit{insertAt(c.end(), "--continue", "--no-daemon", "--console=plain", "--init-script", initScript)}
	for i, w := range c.words {
		if w.text == "--console" || i > 0 && c.words[i-1].text == "--console" || strings.HasPrefix(w.text, "--console=") {
			edits = append(edits, remove(w))
		}
	}
	return append(edits, removeWords(c, "--continue", "--daemon", "--no-daemon", "--fail-fast")...)
}

func removeWords(c call, unwanted ...string) []edit {
	var edits []edit
	for _, w := range c.words[c.args:] {
		if slices.Contains(unwanted, w.text) {
			edits = append(edits, remove(w))
		}
	}
	return edits
}

var (
	jvmSourcePath = pattern(`(?:^|/)src/[^/]+/[^/]+/(.+)\.\w+$`)
	jvmMethod     = pattern(`^(\w+)\.(\w+)(?:\(\))?$`)
)

// jvmFilters names the chosen classes, or their methods after the separator. It fails for a unit that is no source file.
func jvmFilters(chosen choice, separator string) (filters []string, ok bool) {
	for _, unit := range chosen.units() {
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

func narrowMaven(c call, chosen choice) (narrowing, bool) {
	filters, ok := jvmFilters(chosen, "#")
	// Integration tests have a filter of their own, and -Dtest would make Surefire run them too.
	if !ok || c.hasFlag("Dtest") || !slices.Contains(c.arguments(), "test") {
		return narrowing{}, false
	}
	return onePass(insertAt(c.end(), "-Dtest="+strings.Join(filters, ","), "-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false")), true
}

func narrowGradle(c call, chosen choice) (narrowing, bool) {
	filters, ok := jvmFilters(chosen, ".")
	at := c.words[0].start
	return onePass(edit{at, at, "env " + quote("TENON_GRADLE_TESTS="+strings.Join(filters, "\n")) + " "}), ok
}

// addJVMBreakages records what the reports cannot tell. A test file that does not compile is its own unit; for other
// source, the unit is the module's folder.
func (r *results) addJVMBreakages(c *console) {
	if c.crash != "" {
		r.addBroken(Breakage{Output: c.crash})
	}
	if !containsAny(c.output.String(), "Compilation failure", "Compilation failed", "Compilation error", "COMPILATION ERROR") {
		return
	}
	for _, found := range c.complaints.sorted() {
		module, below, ok := strings.Cut("/"+found.File, "/src/")
		if !ok || strings.HasPrefix(found.Text, "warning") {
			continue
		}
		unit := found.File
		if strings.HasPrefix(below, "main/") {
			unit = path.Clean("./" + module)
		}
		r.addBroken(Breakage{Unit: unit, File: found.File, Line: found.Line, Output: found.File + ": " + found.Text})
	}
}

// isJVMCrash recognises Surefire's report of a test that ended its JVM, which Maven passes over along with failed tests.
func isJVMCrash(line string) bool {
	return hasAnyPrefix(strings.TrimPrefix(line, "[ERROR] "), "The forked VM terminated", "There was an error in the forked process", "There was a timeout")
}

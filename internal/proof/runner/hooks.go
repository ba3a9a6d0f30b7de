package runner

import (
	"embed"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// hookFiles make the runners report. They are written outside the tree for each run.
//
//go:embed hooks/*.sh hooks/*.py hooks/*js hooks/*.gradle
var hookFiles embed.FS

// fallbackReport is where a pytest that no hook reached writes its results.
const fallbackReport = "pytest.xml"

func (x *execution) hooksDir() string { return filepath.Join(x.scratch, "hooks") }

func (x *execution) resultsDir() string { return filepath.Join(x.scratch, "results") }

func (x *execution) hook(name string) string {
	return filepath.ToSlash(filepath.Join(x.hooksDir(), name))
}

// installHooks writes the hooks, and returns the lines of shell that put them to use.
func (x *execution) installHooks() (string, error) {
	if err := errors.Join(os.Mkdir(x.resultsDir(), 0o700), os.Mkdir(x.hooksDir(), 0o700), x.writeHooks()); err != nil {
		return "", err
	}
	results := filepath.ToSlash(x.resultsDir())
	script := export("TENON_RESULTS", results) + export("TENON_HOOKS", x.hook("")) + export("TENON_LIST_SEPARATOR", string(os.PathListSeparator))
	pytestOptions := []string{"-o", "cache_dir=" + path.Join(results, "cache")}
	if x.wrapped {
		pytestOptions = append(pytestOptions, "--continue-on-collection-errors", "-o", "junit_family=xunit1", "--junitxml="+path.Join(results, fallbackReport))
		shims, err := x.installShims()
		if err != nil {
			return "", err
		}
		script += shims + extend("NODE_OPTIONS", `--require "`+x.hook("preload.cjs")+`"`)
	}
	return script + extend("PYTEST_ADDOPTS", quoteAll(pytestOptions)), nil
}

// writeHooks writes only the hooks that this command can reach.
func (x *execution) writeHooks() error {
	python, js := x.uses(pytest) || x.uses(unittest), x.uses(nodeTest) || x.uses(jest) || x.uses(vitest)
	needed := map[string]bool{".sh": true, ".py": python, ".cjs": js, ".mjs": js, ".gradle": x.uses(gradle)}
	entries, err := hookFiles.ReadDir("hooks")
	for _, entry := range entries {
		if x.wrapped || needed[path.Ext(entry.Name())] {
			err = errors.Join(err, os.WriteFile(x.hook(entry.Name()), []byte(readText(hookFiles, "hooks/"+entry.Name())), 0o600))
		}
	}
	return err
}

// installShims puts a stand-in for each installed runner on the PATH, to reach the calls that a Makefile or a script makes.
// GOFLAGS=-json would not do: it also changes what "go env" and "go list" print.
func (x *execution) installShims() (string, error) {
	var script strings.Builder
	for _, shim := range [][2]string{
		{"go", goTest}, {"cargo", cargo},
		{"pytest", pytest}, {"python", pytest}, {"python3", pytest}, {"coverage", pytest}, {"uv", pytest}, {"poetry", pytest},
	} {
		program, dir := shim[0], filepath.Join(x.scratch, "shims", shim[0])
		entry := quote(pathEntry(dir) + ":")
		text := fmt.Sprintf("#!/bin/sh\nown=%s\nwhile case $PATH in *\"$own\"*) ;; *) false ;; esac; do PATH=${PATH%%%%\"$own\"*}${PATH#*\"$own\"}; done\n"+
			"exec sh %s %s %s \"$@\"\n", entry, quote(x.hook("launch.sh")), shim[1], program)
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return "", err
		}
		if err := os.WriteFile(filepath.Join(dir, program), []byte(text), 0o700); err != nil {
			return "", err
		}
		fmt.Fprintf(&script, "command -v %s >/dev/null && PATH=%s$PATH; ", program, entry)
	}
	return script.String(), nil
}

// environment returns the shell that every command of the check begins with. It is one line, so that the shell's messages keep their line numbers.
func (x *execution) environment() string {
	script := "export CI=true NO_COLOR=1 PYTHONDONTWRITEBYTECODE=1 INSTA_UPDATE=no; unset FORCE_COLOR NODE_TEST_CONTEXT TENON_RESULTS UPDATE_SNAPSHOT UPDATE_SNAPSHOTS UPDATE_EXPECT; "
	if x.job.Check.Kind == KindLint {
		// golangci-lint caches by content, and would answer with the paths of another copy of the tree.
		script += fmt.Sprintf(`export GOLANGCI_LINT_CACHE="${GOLANGCI_LINT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/golangci-lint}/tenon-%08x"; `, crc32.ChecksumIEEE([]byte(x.job.Root)))
	}
	// A package script finds its programs as it would under npm.
	for _, dir := range slices.Backward(upwards(x.dir)) {
		if bin := path.Join(dir, "node_modules/.bin"); exists(x.tree, bin) {
			script += "PATH=" + quote(pathEntry(filepath.Join(x.job.Root, bin))) + ":$PATH; "
		}
	}
	return script
}

// instrument returns the edits that make each runner that the command names report.
func (x *execution) instrument() []edit {
	var edits []edit
	for _, c := range runnerCalls(x.calls) {
		switch c.runner {
		case maven:
			edits = append(edits, mavenEdits(c)...)
		case gradle:
			edits = append(edits, gradleEdits(c, x.hook("tenon.gradle"))...)
		default:
			at := c.words[0].start
			edits = append(edits, edit{at, at, quoteAll([]string{"sh", x.hook("launch.sh"), c.runner}) + " "})
		}
		for _, w := range c.words[c.args:] {
			if w.text == "--test-update-snapshots" {
				edits = append(edits, remove(w))
			}
		}
	}
	return edits
}

func export(name, value string) string { return "export " + name + "=" + quote(value) + "; " }

func extend(name, value string) string {
	return fmt.Sprintf(`export %[1]s="${%[1]s:+$%[1]s }"%s; `, name, quote(value))
}

// pathEntry spells a folder for the shell's PATH, where a drive's colon would split it.
func pathEntry(dir string) string {
	if drive := filepath.VolumeName(dir); len(drive) == 2 {
		dir = "/" + strings.ToLower(drive[:1]) + dir[2:]
	}
	return filepath.ToSlash(dir)
}

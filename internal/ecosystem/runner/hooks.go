package runner

import (
	_ "embed" // for the launch script
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed hooks/launch.sh
var launchScript []byte

func (x *Execution) hooksDir() string { return filepath.Join(x.scratch, "hooks") }

// ResultsDir is where hooks leave records, logs and JUnit reports. Commands know it as $TENON_RESULTS.
func (x *Execution) ResultsDir() string { return filepath.Join(x.scratch, "results") }

// Hook is the path at which commands find a hook file.
func (x *Execution) Hook(name string) string {
	return filepath.ToSlash(filepath.Join(x.hooksDir(), name))
}

// installHooks writes the hooks that the command can reach, and returns the shell that puts them to use.
func (x *Execution) installHooks() (string, error) {
	err := errors.Join(
		os.Mkdir(x.ResultsDir(), 0o700),
		os.Mkdir(x.hooksDir(), 0o700),
		os.WriteFile(x.Hook("launch.sh"), launchScript, 0o600),
	)
	if err != nil {
		return "", err
	}
	script := Export("TENON_RESULTS", filepath.ToSlash(x.ResultsDir())) +
		Export("TENON_HOOKS", x.Hook("")) +
		Export("TENON_LIST_SEPARATOR", string(os.PathListSeparator))
	for _, kit := range x.table {
		isUsed := slices.ContainsFunc(kit.Runners, func(r Runner) bool { return x.Uses(r.Name) })
		if !isUsed && !x.Wrapped {
			continue
		}
		if err := x.writeHooks(kit); err != nil {
			return "", err
		}
		if x.Wrapped {
			shims, err := x.installShims(kit)
			if err != nil {
				return "", err
			}
			script += shims
		}
		if kit.Reporting != nil {
			script += kit.Reporting(x)
		}
	}
	return script, nil
}

func (x *Execution) writeHooks(kit Kit) error {
	if kit.Hooks == nil {
		return nil
	}
	entries, err := fs.ReadDir(kit.Hooks, "hooks")
	for _, entry := range entries {
		text := ReadText(kit.Hooks, "hooks/"+entry.Name())
		err = errors.Join(err, os.WriteFile(x.Hook(entry.Name()), []byte(text), 0o600))
	}
	return err
}

// installShims puts a stand-in for each installed runner on the PATH, to reach the calls that a Makefile or a script makes.
func (x *Execution) installShims(kit Kit) (string, error) {
	var script strings.Builder
	for _, program := range kit.Shims {
		dir := filepath.Join(x.scratch, "shims", program)
		entry := Quote(PathEntry(dir) + ":")
		// The stand-in takes its own folder off the PATH, so that the launch script finds the real program.
		text := fmt.Sprintf("#!/bin/sh\nown=%s\nwhile case $PATH in *\"$own\"*) ;; *) false ;; esac; do PATH=${PATH%%%%\"$own\"*}${PATH#*\"$own\"}; done\n"+
			"exec sh %s %s %s \"$@\"\n", entry, Quote(x.Hook("launch.sh")), kit.Name, program)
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
func (x *Execution) environment() string {
	script := "export CI=true NO_COLOR=1; unset FORCE_COLOR TENON_RESULTS UPDATE_SNAPSHOT UPDATE_SNAPSHOTS; "
	if x.Job.Check.Kind == KindTest {
		script += usersColours()
	}
	for _, kit := range x.table {
		if kit.Environment != nil {
			script += kit.Environment(x)
		}
	}
	return script
}

// usersColours undoes the variables that turn colour off for other commands, since the code under test may heed them.
func usersColours() (script string) {
	for _, name := range []string{"NO_COLOR", "CLICOLOR", "TERM"} {
		if value, isSet := os.LookupEnv(name); isSet && !strings.Contains(value, "\n") {
			script += Export(name, value)
		} else {
			script += "unset " + name + "; "
		}
	}
	return script
}

// instrument returns the edits that make each runner that the command names report.
func (x *Execution) instrument() []Edit {
	var edits []Edit
	for _, c := range CallsOfRunners(x.Calls) {
		if instrument := x.table.Runner(c.Runner).Instrument; instrument != nil {
			edits = append(edits, instrument(x, c)...)
		} else {
			edits = append(edits, x.Launch(c))
		}
	}
	return edits
}

// Launch returns the edit that sends a runner's call through its ecosystem's launch script.
func (x *Execution) Launch(c Call) Edit {
	kit, _ := x.table.lookUp(c.Runner)
	return c.Prefix("sh", x.Hook("launch.sh"), kit.Name)
}

// Export is the shell statement that sets a variable.
func Export(name, value string) string { return "export " + name + "=" + Quote(value) + "; " }

// Extend is the shell statement that adds to a variable of options.
func Extend(name, value string) string {
	return fmt.Sprintf(`export %[1]s="${%[1]s:+$%[1]s }"%s; `, name, Quote(value))
}

// PathEntry spells a folder for the shell's PATH, where a drive's colon would split it.
func PathEntry(dir string) string {
	if drive := filepath.VolumeName(dir); len(drive) == 2 {
		dir = "/" + strings.ToLower(drive[:1]) + dir[2:]
	}
	return filepath.ToSlash(dir)
}

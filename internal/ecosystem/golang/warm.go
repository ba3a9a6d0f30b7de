package golang

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// keptPrograms builds each package's test program once, and then runs it without the go command.
type keptPrograms struct {
	x    *runner.Execution
	call runner.Call
	// scripts has the script that runs each built unit's program.
	scripts map[string]string
}

func warmGo(x *runner.Execution, c runner.Call) runner.Warm {
	if c.HasFlag("exec", "args", "fuzz", "bench", "coverprofile", "cover", "coverpkg", "covermode") {
		return nil
	}
	return &keptPrograms{x: x, call: c, scripts: map[string]string{}}
}

// Ready builds the programs that are missing.
func (k *keptPrograms) Ready(ctx context.Context, chosen runner.Choice) (bool, error) {
	missing := runner.Choice{}
	for unit := range chosen {
		if k.scripts[unit] == "" {
			missing[unit] = nil
		}
	}
	if len(missing) == 0 {
		return true, nil
	}
	folder := filepath.ToSlash(k.x.ResultsDir())
	words := []string{"-count=1", "-vet=off", "-exec=sh '" + k.x.Hook("keep_go.sh") + "' '" + folder + "'"}
	edits := append([]runner.Edit{runner.InsertAt(k.call.Words[k.call.Args-1].End, words...)}, narrowGo(k.x, k.call, missing).Passes[0]...)
	if err := k.x.Execute(ctx, runner.ApplyEdits(k.x.Job.Check.Command, edits)); err != nil {
		return false, err
	}
	kept := os.DirFS(folder)
	names, _ := fs.Glob(kept, "*/folder") // the pattern is well formed
	for _, name := range names {
		runner.ReadRegular(kept, name, func(in io.Reader) {
			runner.EachLine(in, func(line string) { k.scripts[k.x.FromTop(k.x.Dir, line)] = path.Join(folder, path.Dir(name), "run.sh") })
		})
	}
	return !slices.ContainsFunc(chosen.Units(), func(unit string) bool { return k.scripts[unit] == "" }), nil
}

// Run runs the chosen tests of one package after another.
func (k *keptPrograms) Run(ctx context.Context, chosen runner.Choice, a runner.Attempt, found *runner.Results) error {
	for _, unit := range chosen.Units() {
		words := []string{"sh", k.scripts[unit], strconv.Itoa(a.Mutant), "-test.v=true", "-test.count=1", "-test.failfast=" + strconv.FormatBool(a.StopsEarly)}
		if pattern := topLevelPattern(chosen[unit]); pattern != "" {
			words = append(words, "-test.run="+pattern)
		}
		if a.Reordered {
			words = append(words, "-test.shuffle=1")
		}
		printed := &printedRun{reader: &goReader{Results: found, packages: map[string]*goPackage{}}}
		if err := k.x.ExecuteReading(ctx, runner.QuoteAll(words), printed.read); err != nil {
			return err
		}
		program := printed.reader.pkg("")
		if k.x.Exit.Code != 0 {
			program.ending = "fail"
		}
		printed.reader.finish(unit, program)
		if k.x.Exit.TimedOut || a.StopsEarly && k.x.Exit.Code != 0 {
			break
		}
	}
	return nil
}

// Close has nothing to end.
func (k *keptPrograms) Close() {}

// topLevelPattern matches the top-level tests that hold the named ones. It is empty if none is named.
func topLevelPattern(names []string) string {
	var tops []string
	for _, name := range names {
		top, _, _ := strings.Cut(name, "/")
		tops = append(tops, regexp.QuoteMeta(top))
	}
	if len(tops) == 0 {
		return ""
	}
	return "^(" + strings.Join(slices.Compact(tops), "|") + ")$"
}

// printedRun turns what a test program prints into the events of its top-level tests.
type printedRun struct {
	reader  *goReader
	current string
}

var testMark = runner.Pattern(`(?:=== (RUN|CONT|NAME|PAUSE) +|--- (PASS|FAIL|SKIP): )([^\s/]+)(/?)`)

func (p *printedRun) read(line string) {
	program := p.reader.pkg("")
	action := ""
	if m := testMark().FindStringSubmatch(line); m != nil {
		if m[4] != "" && m[2] != "" {
			return // a subtest's result
		}
		p.current = m[3]
		if m[4] == "" {
			action = strings.ToLower(m[1] + m[2])
		}
		line = m[0]
	}
	if p.current == "" {
		program.output.AddLine(line)
		return
	}
	if line != "FAIL" && line != "PASS" {
		p.reader.testEvent(program, goEvent{Action: "output", Test: p.current, Output: line + "\n"})
	}
	p.reader.testEvent(program, goEvent{Action: action, Test: p.current})
}

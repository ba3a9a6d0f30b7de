package cmake

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

var (
	ctestOutput     = runner.Pattern(`^(\d+): ?(.*)$`)
	ctestVerdict    = runner.Pattern(`^\s*\d+/\d+ +Test +#(\d+): (.*?) \.+[* ]*([A-Z][a-z].* sec)$`)
	googleTestEvent = runner.Pattern(`\[ +(RUN|OK|FAILED|SKIPPED|DISABLED) +\] ([\w/]+\.[\w/]+)`)
	testCommand     = runner.Pattern(`^Test command: ((?:\\ |\S)*)`)
)

// ctestEntry is one of CTest's tests, as far as its output has been read.
type ctestEntry struct {
	program string
	// isFiltered is set if the command chooses the GoogleTest cases itself.
	isFiltered bool
	output     runner.Tail
	cases      []runner.Test
	// running is the case that has begun and not ended, and caseOutput what that printed.
	running    string
	caseOutput runner.Tail
}

// ctestReader reads the sections that the launch script leaves: see launch_cmake.sh.
type ctestReader struct {
	found    *runner.Results
	namer    *runner.Namer
	programs builtPrograms
	build    failedBuild
	entries  map[string]*ctestEntry
	// unfound is the program that CTest last said it could not find.
	unfound string
}

func readCTestLog(found *runner.Results, log io.Reader) {
	r := &ctestReader{
		found: found, namer: found.Namer(), entries: map[string]*ctestEntry{},
		programs: builtPrograms{Place: found.Place, sourceDir: found.Dir, sources: map[string][]string{}, cases: map[string]map[string]int{}},
		build:    failedBuild{complaints: runner.NewComplaintReader(found.Place)},
	}
	var section string
	var target strings.Builder
	runner.EachLine(log, func(line string) {
		next, isHeading := strings.CutPrefix(line, "#tenon ")
		switch {
		case section == "run":
			r.readRun(line)
		case isHeading:
			r.programs.addTarget(target.String())
			target.Reset()
			section = next
		case line == "":
		case section == "source":
			r.programs.sourceDir = found.FromTop(found.Dir, line)
		case section == "target":
			target.WriteString(line)
		case section == "failed-build":
			r.build.read(line)
		}
	})
	r.build.addRest(found)
}

func (r *ctestReader) entry(number string) *ctestEntry {
	if r.entries[number] == nil {
		r.entries[number] = &ctestEntry{}
	}
	return r.entries[number]
}

const unfoundProgram = "Could not find executable "

func (r *ctestReader) readRun(line string) {
	if m := ctestOutput().FindStringSubmatch(line); m != nil {
		r.entry(m[1]).read(m[2])
	} else if m := ctestVerdict().FindStringSubmatch(line); m != nil {
		r.conclude(r.entry(m[1]), m[2], m[3])
		delete(r.entries, m[1])
	} else if program, ok := strings.CutPrefix(line, unfoundProgram); ok {
		r.unfound = runner.ProgramName(program)
	}
}

func (e *ctestEntry) read(line string) {
	if m := testCommand().FindStringSubmatch(line); m != nil && e.program == "" {
		e.program = runner.ProgramName(m[1])
		e.isFiltered = strings.Contains(line, "--gtest_filter")
		return
	}
	if runner.HasAnyPrefix(line, "Working Directory: ", "Test timeout computed to be: ") {
		return
	}
	e.output.AddLine(line)
	m := googleTestEvent().FindStringSubmatch(line)
	switch {
	case m != nil && m[1] == "DISABLED":
		e.cases = append(e.cases, runner.Test{Name: m[2], Status: runner.Skipped, Output: "disabled"})
	case m != nil && m[1] == "RUN" && e.running == "":
		e.running = m[2]
		e.caseOutput = runner.Tail{}
	case m != nil && m[1] != "RUN" && m[2] == e.running:
		status := map[string]runner.Status{"OK": runner.Passed, "FAILED": runner.Failed, "SKIPPED": runner.Skipped}[m[1]]
		e.cases = append(e.cases, runner.Test{Name: e.running, Status: status, Output: e.caseOutput.String()})
		e.running = ""
	default:
		e.caseOutput.AddLine(line)
	}
}

// conclude records an entry's GoogleTest cases, and the entry itself unless they account for how it ended.
func (r *ctestReader) conclude(e *ctestEntry, name, verdict string) {
	status := runner.Failed
	switch {
	case strings.HasPrefix(verdict, "Passed"):
		status = runner.Passed
	case runner.HasAnyPrefix(verdict, "Skipped", "Not Run (Disabled)"):
		status = runner.Skipped
	case strings.HasPrefix(verdict, "Not Run"):
		if r.unfound != "" {
			e.output.AddLine(unfoundProgram + r.unfound)
		}
		if r.addUnbuilt(cmp.Or(r.unfound, name)) {
			return
		}
	}
	if e.running != "" {
		e.cases = append(e.cases, runner.Test{Name: e.running, Status: runner.Failed, Output: e.caseOutput.String() + "\n" + runner.NeverEnded})
		if !e.isFiltered {
			r.found.Crashed = append(r.found.Crashed, e.program)
		}
	}
	hasFailedCase := slices.ContainsFunc(e.cases, func(t runner.Test) bool { return t.Status == runner.Failed })
	// Cases that fail in an entry that passes were meant to, as with WILL_FAIL.
	if hasFailedCase && status == runner.Passed {
		e.cases = nil
	}
	for _, t := range e.cases {
		r.add(e.program, t)
	}
	if len(e.cases) == 0 || status == runner.Failed && !hasFailedCase {
		r.add(e.program, runner.Test{Name: name, Status: status, Output: e.output.String() + "\n" + withoutDuration(verdict)})
	}
}

var durationAtEnd = runner.Pattern(`\s*[\d.]+ sec$`)

func withoutDuration(verdict string) string { return durationAtEnd().ReplaceAllString(verdict, "") }

func (r *ctestReader) add(program string, t runner.Test) {
	t.File, t.Line = r.programs.findCase(program, t.Name)
	t.Unit = cmp.Or(t.File, r.found.Dir)
	t.Name = r.namer.Name(t.Unit, t.Name)
	r.found.Add(t)
}

// addUnbuilt records the test sources of a program that did not build as broken, and reports whether it was such a one.
func (r *ctestReader) addUnbuilt(program string) bool {
	r.unfound = ""
	// gtest_discover_tests registers NAME_NOT_BUILT in place of the cases.
	program, _, _ = strings.Cut(program, "_NOT_BUILT")
	sources := r.programs.testSources(program)
	if !r.build.happened() || len(sources) == 0 {
		return false
	}
	for _, file := range sources {
		r.found.AddBroken(r.build.breakageOf(file, r.programs.sources[program]))
	}
	return true
}

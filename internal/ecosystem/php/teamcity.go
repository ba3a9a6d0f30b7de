package php

import (
	"cmp"
	"io"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

var (
	teamCityEvent     = runner.Pattern(`##teamcity\[(\w+)(.*)\]$`)
	teamCityAttribute = runner.Pattern(`(\w+)='((?:[^'|]|\|.)*)'`)
	teamCityEscapes   = strings.NewReplacer("||", "|", "|'", "'", "|n", "\n", "|r", "\r", "|[", "[", "|]", "]")
	dataSetSuffix     = runner.Pattern(`(?s) with data set (?:#(\d+)|"(.*)")$`)
	invalidProvider   = runner.Pattern(`The data provider (?:\S+ )?specified for (\S+)::(\w+) is invalid`)
	methodDeclaration = runner.Pattern(`\bfunction\s+(\w+)\s*\(`)
)

// phpunitReader reads one process's log: TeamCity's events, then a line "##tenon CODE UNIT", then the end of what was printed.
type phpunitReader struct {
	*runner.Results
	namer *runner.Namer
	// file and class are those of the latest suite or test that said where it is.
	file, class string
	classFiles  map[string]string
	// current is the test that has begun and not ended.
	current *runner.Test
	count   int
	// methodLines holds the line of each method, by file.
	methodLines map[string]map[string]int
}

func readPHPUnitLog(found *runner.Results, log io.Reader) {
	r := &phpunitReader{Results: found, namer: found.Namer(), classFiles: map[string]string{}, methodLines: map[string]map[string]int{}}
	var printed runner.Tail
	var code, unit string
	runner.EachLine(log, func(line string) {
		if code != "" {
			printed.AddLine(line)
		} else if ending, ok := strings.CutPrefix(line, "##tenon "); ok {
			code, unit, _ = strings.Cut(ending, " ")
		} else if m := teamCityEvent().FindStringSubmatch(line); m != nil {
			r.readEvent(m[1], teamCityAttributes(m[2]))
		}
	})
	output := printed.String()
	switch {
	case r.current != nil:
		r.current.Status = runner.Failed
		r.current.Output = runner.NeverEnded + "\n" + output
		found.Crashed = append(found.Crashed, r.current.Unit)
		r.finish()
	case code == "255", r.count == 0 && runner.Number(code) != 0 && !strings.Contains(output, "No tests executed"):
		found.AddBroken(runner.Breakage{Unit: unit, Output: output})
	default:
		r.addFailedProviders(output)
	}
}

// addFailedProviders fails each test whose data provider failed. From PHPUnit 10 on such a test has no event, and is only
// printed.
func (r *phpunitReader) addFailedProviders(output string) {
	for _, m := range invalidProvider().FindAllStringSubmatch(output, -1) {
		r.class = shortClassName(m[1])
		r.file = r.classFiles[r.class]
		r.begin(m[2])
		r.current.Status = runner.Failed
		r.current.Output = runner.FirstPart(output[strings.Index(output, m[0]):], runner.MaxMessage)
		r.Add(*r.current)
	}
}

func shortClassName(class string) string { return class[strings.LastIndexByte(class, '\\')+1:] }

func teamCityAttributes(text string) map[string]string {
	attributes := map[string]string{}
	for _, m := range teamCityAttribute().FindAllStringSubmatch(text, -1) {
		attributes[m[1]] = teamCityEscapes.Replace(m[2])
	}
	return attributes
}

func (r *phpunitReader) readEvent(event string, attributes map[string]string) {
	name, message := attributes["name"], attributes["message"]
	switch event {
	case "testSuiteStarted":
		r.finish()
		r.locate(attributes["locationHint"])
	case "testStarted":
		r.finish()
		r.locate(attributes["locationHint"])
		r.begin(name)
	case "testFailed":
		if !isRiskNotice(message) {
			r.conclude(name, runner.Failed, message+"\n"+attributes["details"])
		}
	case "testIgnored":
		r.conclude(name, runner.Skipped, message)
	case "testFinished", "testSuiteFinished":
		r.finish()
	}
}

// isRiskNotice recognises what PHPUnit 9 logs as a failure although the test passed.
func isRiskNotice(message string) bool {
	return runner.HasAnyPrefix(message, "This test did not perform any assertions", "This test printed output", "This test is annotated with",
		"This test does not have a @covers", "Test code or tested code did not (only) close", "Test method is annotated with @todo")
}

// locate reads "php_qn://FILE::\Namespace\Class::method". PHPUnit's own stand-ins for tests lie outside the tree.
func (r *phpunitReader) locate(hint string) {
	file, rest, _ := strings.Cut(strings.TrimPrefix(hint, "php_qn://"), "::")
	file = r.FromTop(r.Dir, file)
	if file == "" || strings.Contains(file, "vendor/phpunit/") {
		return
	}
	class, _, _ := strings.Cut(rest, "::")
	r.file = file
	r.class = shortClassName(class)
	r.classFiles[r.class] = file
}

func (r *phpunitReader) begin(name string) {
	method, dataSet := name, ""
	if m := dataSetSuffix().FindStringSubmatch(name); m != nil {
		method = strings.TrimSuffix(name, m[0])
		dataSet = "[" + m[1] + m[2] + "]"
	}
	r.current = &runner.Test{
		Unit: cmp.Or(r.file, r.Dir), Name: r.class + "::" + method + dataSet,
		File: r.file, Line: r.lineOf(method), Status: runner.Passed,
	}
}

// conclude takes a test's outcome. One that was stopped before its set-up ended has no start and no end of its own.
func (r *phpunitReader) conclude(name string, status runner.Status, output string) {
	hasBegun := r.current != nil
	if m := invalidProvider().FindStringSubmatch(output); m != nil {
		r.begin(m[2])
	} else if !hasBegun {
		r.begin(name)
	}
	if r.current.Status != runner.Failed {
		r.current.Status = status
		r.current.Output = runner.FirstPart(output, runner.MaxMessage)
	}
	if !hasBegun {
		r.finish()
	}
}

func (r *phpunitReader) finish() {
	if r.current == nil {
		return
	}
	r.current.Name = r.namer.Name(r.current.Unit, r.current.Name)
	r.Add(*r.current)
	r.current = nil
	r.count++
}

func (r *phpunitReader) lineOf(method string) int {
	if r.methodLines[r.file] == nil {
		lines := map[string]int{}
		for i, line := range strings.Split(runner.ReadText(r.Tree, r.file), "\n") {
			if m := methodDeclaration().FindStringSubmatch(line); m != nil {
				lines[m[1]] = i + 1
			}
		}
		r.methodLines[r.file] = lines
	}
	return r.methodLines[r.file][method]
}

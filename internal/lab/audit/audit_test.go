package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/proof"
	"github.com/tenon/tenon/internal/testkit/projecttest"
)

type files = projecttest.Files

const (
	srdFile     = "docs/specs/software-requirements/srd1.yaml"
	suiteFile   = "docs/specs/test-suites/s.yaml"
	useCaseFile = "docs/specs/use-cases/u.yaml"
	indexFile   = "docs/SPECIFICATIONS.yaml"
	items       = "id: srd1\nrequirements:\n  R1:\n    items:\n      - R1.1: It adds.\nacceptance_criteria:\n"
	untested    = items + "  - {id: AC1, criterion: Sums are right., traces: [R1.1]}\n"
	suite       = "id: s1\ntest_cases:\n  - name: Sums\n    go_test: TestA\n    traces: [srd1 AC1]\n"
)

func claiming(test string) string {
	return items + fmt.Sprintf("  - AC1: Sums are right.\n    traces: [R1.1]\n    tests: [%q]\n", test)
}

// ran takes results as "status unit name". A name after a | is that of the parent.
func ran(runnerName string, results ...string) proof.TestRun {
	run := proof.TestRun{Check: runner.Check{Runner: runnerName}, Result: runner.Result{ByTest: true}}
	for _, line := range results {
		parts := strings.SplitN(line, " ", 3)
		if parts[0] == "broken" {
			run.Broken = append(run.Broken, runner.Breakage{Unit: parts[1]})
			continue
		}
		name, parent, _ := strings.Cut(parts[2], "|")
		run.Tests = append(run.Tests, runner.Test{Status: runner.Status(parts[0]), Unit: parts[1], Name: name, Parent: parent})
	}
	return run
}

func auditOf(t *testing.T, project files, run proof.TestRun) *Report {
	t.Helper()
	dir := projecttest.Folder(t)
	projecttest.Write(t, dir, project)
	r, err := Run(t.Context(), Options{Dir: dir, SRDPath: dir, RunTests: func(context.Context, proof.Picker) ([]proof.TestRun, []string, error) {
		return []proof.TestRun{run}, nil, nil
	}})
	projecttest.Check(t, err)
	return r
}

func outline(r *Report) string {
	var lines []string
	for _, f := range r.Findings {
		lines = append(lines, fmt.Sprintf("%s %s:%d %s", f.Severity, f.File[strings.LastIndex(f.File, "/")+1:], f.Line, f.Code))
	}
	return strings.Join(lines, "; ")
}

func TestTraces(t *testing.T) {
	const noTest = "warning srd1.yaml:7 criterion-without-test"
	second := strings.Replace(claiming("TestA"), "srd1", "srd2", 1)
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"by the criterion":  {files{srdFile: claiming("TestA")}, ""},
		"by a suite":        {files{srdFile: untested, suiteFile: suite}, ""},
		"as people save it": {files{srdFile: untested, suiteFile: "\ufeff" + strings.NewReplacer("\n", "\r\n", "go_test", "Go-Test", "srd1 AC1", "SRD1-ac1").Replace(suite)}, ""},
		"no criterion":      {files{srdFile: items}, "error srd1.yaml:5 item-without-criterion"},
		"no test":           {files{srdFile: untested}, noTest},
		"no item":           {files{srdFile: claiming("TestA") + "  - {id: AC2, criterion: Fast., test: TestA}\n"}, "error srd1.yaml:10 criterion-without-item"},
		"planned":           {files{srdFile: claiming("TestLater") + "    status: Planned\n"}, noTest},
		"planned case":      {files{srdFile: untested, suiteFile: strings.Replace(suite, "TestA", "TestLater", 1) + "    status: planned\n"}, noTest},
		"planned elsewhere": {files{srdFile: claiming("TestB"), suiteFile: strings.Replace(suite, "TestA", "TestB", 1) + "    status: planned\n"}, "error srd1.yaml:9 test-missing"},
		"two in a line":     {files{srdFile: untested, suiteFile: strings.Replace(suite, "TestA", "TestA, TestB", 1)}, "error s.yaml:4 test-missing"},
		"no name":           {files{srdFile: strings.Replace(claiming("x"), `"x"`, "{a: b}", 1)}, noTest + "; error srd1.yaml:9 invalid"},
		"unknown criterion": {files{srdFile: untested, suiteFile: strings.Replace(suite, "AC1", "AC9", 1)}, noTest + "; warning s.yaml:3 case-without-criterion; error s.yaml:5 unknown-trace"},
		"which criterion": {files{srdFile: claiming("TestA"), srdFile + ".yml": second, suiteFile: strings.Replace(suite, "srd1 ", "", 1)},
			"warning s.yaml:3 case-without-criterion; error s.yaml:5 unknown-trace"},
		"case without test": {files{srdFile: untested, suiteFile: strings.Replace(suite, "TestA", "", 1)}, noTest + "; warning s.yaml:3 case-without-test"},
		"unreadable":        {files{srdFile: "id: [", suiteFile: "title: x\n"}, "error srd1.yaml:2 invalid; error s.yaml:1 invalid; error s.yaml:1 invalid"},
		"use case":          {files{srdFile: untested, suiteFile: suite + "traces: [u1]\n", useCaseFile: "id: u1\ntest_suite: s1\n"}, ""},
		"suite is silent":   {files{srdFile: untested, suiteFile: suite, useCaseFile: "id: u1\ntest_suite: s1\n"}, "error u.yaml:2 one-way-link"},
		"names another":     {files{srdFile: untested, suiteFile: suite + "traces: [u1]\n", useCaseFile: "id: u1\ntest_suite: s2\n"}, "error s.yaml:6 one-way-link; error u.yaml:2 unknown-trace"},
		"repeated id":       {files{srdFile: untested, suiteFile: suite + "---\n" + suite}, "error s.yaml:7 invalid"},
		"index":             {files{srdFile: claiming("TestA"), srdFile + ".yml": second, indexFile: "srd_index: [{id: srd1, path: " + srdFile + "}]"}, "warning srd1.yaml.yml:1 not-indexed"},
		"dead index path":   {files{srdFile: claiming("TestA"), indexFile: "srd_index: [{id: srd1, path: docs/gone.yaml}]"}, "error SPECIFICATIONS.yaml:1 dead-index-path"},
	} {
		t.Run(name, func(t *testing.T) {
			r := auditOf(t, c.files, ran("go", "passed . TestA"))
			if outline(r) != c.want || r.Passed == strings.Contains(c.want, "error") {
				t.Errorf("got %v\nwant %s", r.Findings, c.want)
			}
		})
	}
}

func TestOnlyAPassIsEvidence(t *testing.T) {
	for _, c := range []struct {
		claim string
		run   proof.TestRun
		want  Status
		warns bool
	}{
		{"TestA", ran("go", "passed . TestA", "failed . TestB"), Passed, false},
		{"TestA", ran("go", "passed . TestAB", "passed . TestB/x.TestA|TestB"), Missing, false},
		{"TestA", ran("go", "skipped . TestA"), Skipped, false},
		{"TestA", ran("go", "passed . TestA", "broken ."), Failed, false},
		{"TestA", ran("go", "passed a TestA", "skipped b TestA"), Skipped, false},
		{"./a::TestA", ran("go", "passed a TestA", "skipped b TestA"), Passed, false},
		{"c::TestA", ran("go", "passed a TestA"), Missing, false},
		{"TestA", ran("go", "passed . TestA", "passed . TestA/x|TestA", "skipped . TestA/x/y|TestA/x"), Skipped, false},
		{"TestA", ran("go", "skipped . TestA", "passed . TestA/x|TestA"), Skipped, false},
		{"TestA", ran("go", "passed . TestA", "passed . TestA/x|TestA", "skipped . TestA/y|TestA"), Passed, true},
		{"TestA/y", ran("go", "passed . TestA", "passed . TestA/x|TestA", "skipped . TestA/y|TestA"), Skipped, false},
		{"test_a", ran("pytest", "passed t.py T::test_a[1.5]", "skipped t.py T::test_a[2]"), Passed, true},
		{"t.py::T::test_a", ran("pytest", "passed t.py T::test_a[1]", "failed t.py T::test_a[2]"), Failed, false},
		{"test_a", ran("pytest", "skipped t.py test_a[1]", "skipped t.py test_a[2]"), Skipped, false},
		{"test_a", ran("pytest", "passed t.py T::test_a", "skipped t.py U::test_a"), Skipped, false},
		{"test_a", ran("pytest", "passed t.py test_b[x::test_a]", "passed t.py test_c[x.test_a]"), Missing, false},
		{"adds", ran("jest", "passed a.js cart > adds", "skipped a.js cart > adds #2"), Skipped, false},
		{"adds", ran("jest", "passed a.js it adds", "passed a.js adds (twice)"), Missing, false},
		{"tax::adds", ran("cargo", "passed src/lib.rs cart::tax::adds"), Passed, false},
		{"adds", ran("maven", "passed CartTest.java CartTest.adds()"), Passed, false},
	} {
		r := auditOf(t, files{srdFile: claiming(c.claim)}, c.run)
		if ok := c.want == Passed; r.Tests[0].Status != c.want || r.Passed != ok || r.Criteria[0].Evidenced != ok || (r.Warnings > 0) != c.warns {
			t.Errorf("%s among %v: got %s and %v, want %s", c.claim, c.run.Tests, r.Tests[0].Status, r.Findings, c.want)
		}
	}
}

func TestChecksAreNarrowedToTheClaims(t *testing.T) {
	source := &fstest.MapFile{Data: []byte("package p\nfunc TestA() {}\nfunc TestLater() {}\n")}
	tree := fstest.MapFS{"a/a_test.go": source, "a/testdata/a_test.go": source, "b/go.mod": {}, "b/b_test.go": source, "c/c_test.go": {}, "t.py": {}}
	a := &auditor{Report: Report{Tests: []*Test{{Name: "a/a_test.go::TestA/x"}, {Name: "TestLater", Status: Planned}, {Name: "t.py::test_a"}}}}
	pick := func(name string) (runner.Selection, bool) { return a.pick(tree, runner.Check{Runner: name, Dir: "."}) }
	if got, _ := pick("go"); !slices.Equal(got.Tests, []runner.Test{{Unit: "a", Name: "TestA"}}) {
		t.Errorf("go: %+v", got)
	}
	if got, _ := pick("pytest"); !slices.Equal(got.Units, []string{"t.py"}) {
		t.Errorf("pytest: %+v", got)
	}
	if _, wanted := pick("jest"); wanted {
		t.Error("jest would run, with no claim")
	}
	a.Tests = append(a.Tests, &Test{Name: "anywhere"})
	if got, wanted := pick("pytest"); !wanted || got.Units != nil {
		t.Errorf("pytest, for a claim with no file: %+v", got)
	}
}

// With every test skipped, no document can make a criterion count.
func FuzzDocuments(f *testing.F) {
	f.Add(claiming("TestA"), suite, "id: u1\ntest_suite: s1\n")
	f.Add(untested, suite+"    status: planned\ntraces: [u1]\n", "id: u1\ntest_suites: [s1]\n")
	f.Fuzz(func(t *testing.T, srd, suite, useCase string) {
		r := auditOf(t, files{srdFile: srd, suiteFile: suite, useCaseFile: useCase}, ran("go", "skipped . TestA"))
		for _, c := range r.Criteria {
			if c.Evidenced || len(c.Tests) > 0 && r.Passed {
				t.Errorf("%+v counts", c)
			}
		}
	})
}

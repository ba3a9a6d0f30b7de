package runner

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestTAPFromAScript(t *testing.T) {
	p := newProject(t, files{"cart_test.sh": "cat tap\n", "tap": `noise
1..6
ok 1 - adds (3ms)
not ok 2 - totals
# wanted 42, got 41
ok 3 - later # SKIP no network
not ok 4 - soon # TODO
    ok 1 - inner
    1..1
ok 5 - adds
`})
	r := p.test("")
	expect(t, r, "passed cart_test.sh adds", "failed cart_test.sh totals", "skipped cart_test.sh later", "skipped cart_test.sh soon",
		"passed cart_test.sh adds #2", "passed cart_test.sh adds #2 > inner", "broken cart_test.sh")
	expectFailure(t, r, "totals", "cart_test.sh", 0, "wanted 42, got 41")
}

const junitReport = `<?xml version="1.0" encoding="ISO-8859-1"?>
<testsuites><testsuite name="cart">
<testcase name="adds"/>
<testcase name="totals" file="cart.rb" line="3"><failure message="wanted 42">` + "\x1b" + `trace</failure></testcase>
<testcase name="later"><skipped/></testcase>
</testsuite></testsuites>
`

func TestJUnitFromAFileOrPrinted(t *testing.T) {
	p := newProject(t, files{"report": junitReport, "cart.rb": "", "stale.xml": `<testsuite><testcase name="old"/></testsuite>`})
	for _, command := range []string{"mkdir out && cp report out/r.xml && echo '<coverage/>' >c.xml", "echo before; cat report; echo 'a < b'"} {
		r := p.test(command)
		expect(t, r, "passed . cart.adds", "failed cart.rb cart.totals", "skipped . cart.later")
		expectFailure(t, r, "cart.totals", "cart.rb", 3, "wanted 42")
	}
}

func TestOtherCommandsAreJudgedByExitCode(t *testing.T) {
	p := newProject(t, files{"a": ""})
	same(t, p.test("echo ok; pwd; exit 3"), Result{ExitCode: 3, Output: "ok\n."})
	if r := p.test("yes | head -n 200000; head -c 3000000 /dev/zero; echo; echo end"); len(r.Output) > maxOutput || !strings.HasSuffix(r.Output, "end") {
		t.Errorf("got %d bytes of output, want only its end", len(r.Output))
	}
}

func TestMissingProgramsAreNotTheCodesFault(t *testing.T) {
	p := newProject(t, files{"Makefile": "test:\n\tfar-away run\n", "test.sh": "total 1 2\n"}, "make")
	expectNotSetUp(t, p.test("far-away test"), "far-away")
	expectNotSetUp(t, p.test("far-away test || true"), "far-away")
	expectNotSetUp(t, p.test("make test"), "far-away")
	expectNotSetUp(t, p.test(".venv/bin/pytest"), "pytest")
	expectNotSetUp(t, p.test("/far/away/go test ./..."), "go")
	expectNotSetUp(t, p.run(p.job(KindLint, "far-away .")), "far-away")
	for _, command := range []string{"sh test.sh", "./deleted.sh"} {
		if r := p.test(command); r.NotSetUp != "" || r.ExitCode != 127 {
			t.Errorf("%s: got %+v, want a plain failure", command, r)
		}
	}
}

func TestRunStopsWithItsContext(t *testing.T) {
	p := newProject(t, files{"a": ""})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Run(ctx, p.job(KindTest, "true")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestComplaintsKeepTheirTextWhenTheyMove(t *testing.T) {
	for printed, want := range map[string]Complaint{
		"a.go:3:7: x is unused, see b.go:9:1 (unused)":                 {"svc/a.go", 3, "x is unused, see b.go (unused)"},
		"/tree/svc/a.py:4: error: Name already defined on line 2":      {"svc/a.py", 4, "error: Name already defined on line"},
		"F401 [*] `os` imported but unused\n --> a.py:1:8":             {"svc/a.py", 1, "F401 [*] `os` imported but unused"},
		"[ERROR] /tree/A.java:[5,9] no\n[ERROR] /tree/A.java:[5,9] no": {"A.java", 5, "no"},
		"12:30:01 starting\nWould reformat: a.py":                      {"svc/a.py", 0, "is not formatted"},
	} {
		p := newPlace("/tree", "svc", "")
		p.tree = files{"svc/a.go": "", "svc/a.py": "", "A.java": ""}.tree()
		reader := newComplaintReader(p)
		eachLine(strings.NewReader(printed), reader.read)
		same(t, reader.sorted(), []Complaint{want})
	}
}

func TestNamesAreStableAndUnique(t *testing.T) {
	namer := newPlace("/tree", ".", "").namer()
	var got []string
	for _, name := range []string{"a #2", "a", "a", "reads /tree/x.txt", "ptr 0xc000123456", "ptr 0xc000abcdef", "mask 0xff00"} {
		got = append(got, namer.name("unit", name))
	}
	same(t, got, []string{"a #2", "a", "a #3", "reads x.txt", "ptr 0x…", "ptr 0x… #2", "mask 0xff00"})
}

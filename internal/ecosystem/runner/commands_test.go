package runner_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/testkit/runnertest"
)

func TestTAPFromAScript(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{"cart_test.sh": "cat tap\n", "tap": `noise
1..6
ok 1 - adds (3ms)
not ok 2 - totals
# wanted 42, got 41
ok 3 - later # SKIP no network
not ok 4 - soon # TODO
    # Subtest: inner
    ok 1 - inner
    1..1
ok 5 - adds
`})
	r := p.Test("")
	runnertest.Expect(t, r, "passed cart_test.sh adds", "failed cart_test.sh totals", "skipped cart_test.sh later", "skipped cart_test.sh soon",
		"passed cart_test.sh adds #2", "passed cart_test.sh adds #2 > inner", "broken cart_test.sh")
	runnertest.ExpectFailure(t, r, "totals", "cart_test.sh", 0, "wanted 42, got 41")
}

func TestJUnitFromAFileOrPrinted(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{"report": runner.JUnitReport, "cart.rb": "", "stale.xml": `<testsuite><testcase name="old"/></testsuite>`})
	for _, command := range []string{"mkdir out && cp report out/r.xml && echo '<coverage/>' >c.xml", "echo before; cat report; echo 'a < b'"} {
		r := p.Test(command)
		runnertest.Expect(t, r, "passed . cart.adds", "failed cart.rb cart.totals", "skipped . cart.later")
		runnertest.ExpectFailure(t, r, "cart.totals", "cart.rb", 3, "wanted 42")
	}
}

func TestOtherCommandsAreJudgedByExitCode(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{"a": ""})
	runnertest.Same(t, p.Test("echo ok; pwd; exit 3"), runner.Result{ExitCode: 3, Output: "ok\n."})
	if r := p.Test("yes | head -n 200000; head -c 3000000 /dev/zero; echo; echo end"); len(r.Output) > runner.MaxOutput || !strings.HasSuffix(r.Output, "end") {
		t.Errorf("got %d bytes of output, want only its end", len(r.Output))
	}
}

func TestMissingProgramsAreNotTheCodesFault(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{"Makefile": "test:\n\tfar-away run\n", "test.sh": "total 1 2\n"}, "make")
	runnertest.ExpectNotSetUp(t, p.Test("far-away test"), "far-away")
	runnertest.ExpectNotSetUp(t, p.Test("far-away test || true"), "far-away")
	runnertest.ExpectNotSetUp(t, p.Test("make test"), "far-away")
	runnertest.ExpectNotSetUp(t, p.Test(".venv/bin/pytest"), "pytest")
	runnertest.ExpectNotSetUp(t, p.Test("/far/away/go test ./..."), "go")
	runnertest.ExpectNotSetUp(t, p.RunJob(p.Job(runner.KindLint, "far-away .")), "far-away")
	for _, command := range []string{"sh test.sh", "./deleted.sh"} {
		if r := p.Test(command); r.NotSetUp != "" || r.ExitCode != 127 {
			t.Errorf("%s: got %+v, want a plain failure", command, r)
		}
	}
}

func TestRunStopsWithItsContext(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{"a": ""})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := ecosystem.Run(ctx, p.Job(runner.KindTest, "true")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestMain(m *testing.M) { runnertest.Main(m) }

// FuzzCommand checks that a command which the shell accepts is still accepted once it has been made to report.
func FuzzCommand(f *testing.F) {
	f.Add("cd a && A=1 env B=2 go test -v ./... | tail; npm test -- x", "test: a\n\t$(X) mvn test\nX = npx")
	f.Add("make test && gradle --console plain test", "jest || true")
	f.Fuzz(func(t *testing.T, command, script string) {
		manifest := fmt.Sprintf(`{"scripts": {"test": %q}}`, script)
		tree := runnertest.Files{"Makefile": script, "package.json": manifest, "go.work": script, "pnpm-workspace.yaml": script, "go.mod": script, "a_test.go": ""}.Tree()
		ecosystem.Detect(tree)
		ecosystem.Declare(tree, runner.KindTest, ".", command)
		if _, err := runner.ParseShell(command); err != nil || runner.ContainsAny(command, "\\", "`", "\x00", "\r") {
			return
		}
		changed := ecosystem.Kits().Instrumented(command)
		if _, err := runner.ParseShell(changed); err != nil {
			t.Errorf("%q became %q: %v", command, changed, err)
		}
	})
}

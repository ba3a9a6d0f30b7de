package runner_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/proof/ecosystem"
	"github.com/tenon/tenon/internal/proof/runner"
	"github.com/tenon/tenon/internal/proof/runner/runnertest"
)

func TestTAPFromAScript(T *testing.T) {
	P := runnertest.NewProject(T, runnertest.Files{"cart_test.sh": "cat tap\n", "tap": `noise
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
	R := P.Test("")
	runnertest.Expect(T, R, "passed cart_test.sh adds", "failed cart_test.sh totals", "skipped cart_test.sh later", "skipped cart_test.sh soon",
		"passed cart_test.sh adds #2", "passed cart_test.sh adds #2 > inner", "broken cart_test.sh")
	runnertest.ExpectFailure(T, R, "totals", "cart_test.sh", 0, "wanted 42, got 41")
}

func TestJUnitFromAFileOrPrinted(T *testing.T) {
	P := runnertest.NewProject(T, runnertest.Files{"report": runner.JUnitReport, "cart.rb": "", "stale.xml": `<testsuite><testcase name="old"/></testsuite>`})
	for _, Command := range []string{"mkdir out && cp report out/r.xml && echo '<coverage/>' >c.xml", "echo before; cat report; echo 'a < b'"} {
		R := P.Test(Command)
		runnertest.Expect(T, R, "passed . cart.adds", "failed cart.rb cart.totals", "skipped . cart.later")
		runnertest.ExpectFailure(T, R, "cart.totals", "cart.rb", 3, "wanted 42")
	}
}

func TestOtherCommandsAreJudgedByExitCode(T *testing.T) {
	P := runnertest.NewProject(T, runnertest.Files{"a": ""})
	runnertest.Same(T, P.Test("echo ok; pwd; exit 3"), runner.Result{ExitCode: 3, Output: "ok\n."})
	if R := P.Test("yes | head -n 200000; head -c 3000000 /dev/zero; echo; echo end"); len(R.Output) > runner.MaxOutput || !strings.HasSuffix(R.Output, "end") {
		T.Errorf("got %d bytes of output, want only its end", len(R.Output))
	}
}

func TestMissingProgramsAreNotTheCodesFault(T *testing.T) {
	P := runnertest.NewProject(T, runnertest.Files{"Makefile": "test:\n\tfar-away run\n", "test.sh": "total 1 2\n"}, "make")
	runnertest.ExpectNotSetUp(T, P.Test("far-away test"), "far-away")
	runnertest.ExpectNotSetUp(T, P.Test("far-away test || true"), "far-away")
	runnertest.ExpectNotSetUp(T, P.Test("make test"), "far-away")
	runnertest.ExpectNotSetUp(T, P.Test(".venv/bin/pytest"), "pytest")
	runnertest.ExpectNotSetUp(T, P.Test("/far/away/go test ./..."), "go")
	runnertest.ExpectNotSetUp(T, P.RunJob(P.Job(runner.KindLint, "far-away .")), "far-away")
	for _, Command := range []string{"sh test.sh", "./deleted.sh"} {
		if R := P.Test(Command); R.NotSetUp != "" || R.ExitCode != 127 {
			T.Errorf("%s: got %+v, want a plain failure", Command, R)
		}
	}
}

func TestRunStopsWithItsContext(T *testing.T) {
	P := runnertest.NewProject(T, runnertest.Files{"a": ""})
	Ctx, Cancel := context.WithCancel(T.Context())
	Cancel()
	if _, Err := ecosystem.Run(Ctx, P.Job(runner.KindTest, "true")); !errors.Is(Err, context.Canceled) {
		T.Errorf("got %v, want the context's error", Err)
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

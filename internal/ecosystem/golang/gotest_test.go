package golang_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/testkit/runnertest"
)

const goMod = "module example.com/shop\n\ngo 1.22\n"

func goTests(pkg, body string) string {
	return "package " + pkg + "\n\nimport \"testing\"\n\n" + body + "\n"
}

func TestGoReportsEveryWayToEnd(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"go.mod": goMod,
		"cart/cart_test.go": goTests("cart", `func TestFails(t *testing.T) { t.Error("want 42") }
func TestSkips(t *testing.T) { t.Skip("later") }
func TestTable(t *testing.T) { t.Run("a/b", func(*testing.T) {}); t.Run("a/b", func(*testing.T) {}) }`),
		"exits/x_test.go": "package exits\nimport (\"syscall\"; \"testing\")\nfunc TestExits(*testing.T) { syscall.Exit(0) }",
		"panics/x_test.go": goTests("panics", `func TestPanics(t *testing.T) { panic("boom") }
func TestWaits(t *testing.T) { t.Parallel() }
func TestPanicsToo(t *testing.T) { go func() { panic("boom") }(); select {} }
func TestLast(t *testing.T) {}`),
		"silent/x_test.go": "package silent\nimport (\"os\"; \"testing\")\nfunc TestMain(*testing.M) { os.Exit(0) }\nfunc TestA(t *testing.T) { t.Fail() }",
		"typo/x_test.go":   goTests("typo", `func TestTypo(t *testing.T) { missing() }`),
		"untested/x.go":    "package untested\n\nvar X int = \"\"\n",
	}, "go")
	r := p.Test("go test -failfast ./... >/dev/null || true")
	runnertest.Expect(t, r, "failed cart TestFails", "skipped cart TestSkips", "passed cart TestTable", "passed cart TestTable/a/b", "passed cart TestTable/a/b#01",
		"failed exits TestExits", "failed panics TestPanics", "passed panics TestWaits", "failed panics TestPanicsToo", "passed panics TestLast",
		"broken typo", "broken untested")
	runnertest.ExpectFailure(t, r, "TestFails", "cart/cart_test.go", 5, "want 42")
	runnertest.ExpectFailure(t, r, "TestPanics", "panics/x_test.go", 5, "panic: boom")
	runnertest.Same(t, r.Tests[3].Parent, "TestTable")
	runnertest.Same(t, []any{r.Broken[0].File, r.Broken[0].Line}, []any{"typo/x_test.go", 5})

	r = p.Only("", runner.Selection{Tests: []runner.Test{{Unit: "cart", Name: "TestSkips"}, {Unit: "gone", Name: "TestSkips"}}})
	runnertest.Expect(t, r, "skipped cart TestSkips")
	runnertest.Same(t, r.ExitCode, 0)
	runnertest.Expect(t, p.Only("", runner.Selection{Units: []string{"gone"}}))
}

func TestGoBehindMakeKeepsItsFlagsAndIsNeverCached(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"Makefile":   "GO ?= go\ntest:\n\t@test \"$$($(GO) env GOWORK)\" = ''\n\tcd svc && MODE=x $(GO) test -tags extra ./... | tail -1\n",
		"svc/go.mod": goMod,
		"svc/a_test.go": "//go:build extra\n\npackage shop\nimport (\"os\"; \"testing\")\n" +
			`func TestRuns(t *testing.T) { f, _ := os.OpenFile("../runs", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644); f.WriteString(os.Getenv("MODE")) }`,
	}, "go", "make")
	for range 2 {
		runnertest.Expect(t, p.Test("make test"), "passed svc TestRuns")
	}
	runs, err := os.ReadFile(filepath.Join(p.Root, "runs"))
	p.Must(err)
	runnertest.Same(t, string(runs), "xx")
}

func TestGoTellsAnUnreachableModuleFromABrokenImport(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"go.mod":    goMod + "\nrequire example.com/dep v1.0.0\n",
		"go.sum":    "example.com/dep v1.0.0 h1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=\nexample.com/dep v1.0.0/go.mod h1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=\n",
		"a_test.go": "package shop\nimport _ \"example.com/dep\"\n",
	}, "go")
	runnertest.ExpectNotSetUp(t, p.Test(""), "module lookup disabled")
	p.Write("go.mod", goMod)
	p.Write("a_test.go", "package shop\nimport _ \"example.com/shop/gone\"\n")
	runnertest.Expect(t, p.Test(""), "broken .")
	p.Write("go.mod", "modul x\n")
	runnertest.Expect(t, p.Test(""), "broken")
}

func TestAffectedGo(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"go.mod":              goMod,
		"money/m.go":          "package money\nimport _ \"embed\"\n//go:embed rates/eu.txt\nvar Rates string\n",
		"money/rates/eu.txt":  "19",
		"money/m_test.go":     "package money\n",
		"money/x_test.go":     "package money_test\nimport _ \"example.com/shop/cart\"\n",
		"money/testdata/a.go": "",
		"cart/c.go":           "package cart\nimport _ \"example.com/shop/money\"\n",
		"fake/f.go":           "package fake\n",
		"web/w.go":            "package web\n",
		"web/w_test.go":       "package web\nimport _ \"example.com/shop/fake\"\n",
		"cli/c.go":            "package cli\nimport _ \"example.com/shop/web\"\n",
		"tools/go.mod":        "module tools\n",
		"tools/t.go":          "package tools\n",
	}, "go")
	for file, want := range map[string][]string{
		"money/rates/eu.txt": {"cart", "money"}, "money/m_test.go": {"money"}, "money/testdata/a.go": {"money"},
		"cart/c.go": {"cart", "money"}, "fake/f.go": {"fake", "web"}, "web/w.go": {"cli", "web"}, "tools/t.go": {},
		"go.mod": nil, "README.md": nil, "gone/g.go": nil,
	} {
		units, ok := ecosystem.Affected(t.Context(), p.Job(runner.KindTest, ""), []string{file})
		runnertest.Same(t, []any{file, units, ok}, []any{file, want, want != nil})
	}
}

func TestGolangciLintComplainsOfEveryIssue(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		".golangci.yml": "version: \"2\"\nlinters:\n  default: none\n  enable: [errcheck]\n",
		"svc/go.mod":    goMod,
		"svc/a.go":      "package shop\n\nfunc F() error {\n\tF()\n\tF()\n\tF()\n\tF()\n\treturn nil\n}\n",
	}, "go").Needing("golangci-lint fmt --help") // version 1 lacks this command, and cannot read the settings
	var want []runner.Complaint
	for line := 4; line <= 7; line++ {
		want = append(want, runner.Complaint{File: "svc/a.go", Line: line, Text: "Error return value is not checked (errcheck)"})
	}
	job := p.Job(runner.KindLint, "")
	runnertest.Same(t, p.RunJob(job).Complaints, want)
	job.Root += " elsewhere"
	p.Must(os.Rename(p.Root, job.Root))
	runnertest.Same(t, p.RunJob(job).Complaints, want)
}

func TestGoBuildComplains(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{"go.mod": goMod, "app/main.go": "package main\n\nfunc main() { missing() }\n"}, "go")
	runnertest.Same(t, p.RunJob(p.Job(runner.KindBuild, "")).Complaints, []runner.Complaint{{File: "app/main.go", Line: 3, Text: "undefined: missing"}})
	p.Write("app/main.go", "package main\n\nfunc main() {}\n")
	runnertest.Same(t, p.RunJob(p.Job(runner.KindBuild, "")), runner.Result{})
}

func FuzzGo(f *testing.F) {
	runnertest.FuzzLog(f, runnertest.Files{"go.mod": goMod, "a_test.go": "func TestA("}, "1.go", `/tree
{"Action":"run","Package":"example.com/shop","Test":"TestA/b"}
{"Action":"output","Package":"example.com/shop","Test":"TestA/b","Output":"--- PASS: TestA/b\n"}
{"Action":"pass","Package":"example.com/shop","Test":"TestA/b"}
FAIL	example.com/shop/b [build failed]`)
}

package runner

import (
	"os"
	"path/filepath"
	"testing"
)

const goMod = "module example.com/shop\n\ngo 1.22\n"

func goTests(pkg, body string) string {
	return "package " + pkg + "\n\nimport \"testing\"\n\n" + body + "\n"
}

func TestGoReportsEveryWayToEnd(t *testing.T) {
	p := newProject(t, files{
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
	r := p.test("go test -failfast ./... >/dev/null || true")
	expect(t, r, "failed cart TestFails", "skipped cart TestSkips", "passed cart TestTable", "passed cart TestTable/a/b", "passed cart TestTable/a/b#01",
		"failed exits TestExits", "failed panics TestPanics", "passed panics TestWaits", "failed panics TestPanicsToo", "passed panics TestLast",
		"broken typo", "broken untested")
	expectFailure(t, r, "TestFails", "cart/cart_test.go", 5, "want 42")
	expectFailure(t, r, "TestPanics", "panics/x_test.go", 5, "panic: boom")
	same(t, r.Tests[3].Parent, "TestTable")
	same(t, []any{r.Broken[0].File, r.Broken[0].Line}, []any{"typo/x_test.go", 5})

	r = p.only("", Selection{Tests: []Test{{Unit: "cart", Name: "TestSkips"}, {Unit: "gone", Name: "TestSkips"}}})
	expect(t, r, "skipped cart TestSkips")
	same(t, r.ExitCode, 0)
	expect(t, p.only("", Selection{Units: []string{"gone"}}))
}

func TestGoBehindMakeKeepsItsFlagsAndIsNeverCached(t *testing.T) {
	p := newProject(t, files{
		"Makefile":   "GO ?= go\ntest:\n\t@test \"$$($(GO) env GOWORK)\" = ''\n\tcd svc && MODE=x $(GO) test -tags extra ./... | tail -1\n",
		"svc/go.mod": goMod,
		"svc/a_test.go": "//go:build extra\n\npackage shop\nimport (\"os\"; \"testing\")\n" +
			`func TestRuns(t *testing.T) { f, _ := os.OpenFile("../runs", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644); f.WriteString(os.Getenv("MODE")) }`,
	}, "go", "make")
	for range 2 {
		expect(t, p.test("make test"), "passed svc TestRuns")
	}
	runs, err := os.ReadFile(filepath.Join(p.root, "runs"))
	p.must(err)
	same(t, string(runs), "xx")
}

func TestGoTellsAnUnreachableModuleFromABrokenImport(t *testing.T) {
	p := newProject(t, files{
		"go.mod":    goMod + "\nrequire example.com/dep v1.0.0\n",
		"go.sum":    "example.com/dep v1.0.0 h1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=\nexample.com/dep v1.0.0/go.mod h1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=\n",
		"a_test.go": "package shop\nimport _ \"example.com/dep\"\n",
	}, "go")
	expectNotSetUp(t, p.test(""), "module lookup disabled")
	p.write("go.mod", goMod)
	p.write("a_test.go", "package shop\nimport _ \"example.com/shop/gone\"\n")
	expect(t, p.test(""), "broken .")
	p.write("go.mod", "modul x\n")
	expect(t, p.test(""), "broken")
}

func TestAffectedGo(t *testing.T) {
	p := newProject(t, files{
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
		units, ok := Affected(t.Context(), p.job(KindTest, ""), []string{file})
		same(t, []any{file, units, ok}, []any{file, want, want != nil})
	}
}

func TestGolangciLintComplainsOfEveryIssue(t *testing.T) {
	p := newProject(t, files{
		".golangci.yml": "version: \"2\"\nlinters:\n  default: none\n  enable: [errcheck]\n",
		"svc/go.mod":    goMod,
		"svc/a.go":      "package shop\n\nfunc F() error {\n\tF()\n\tF()\n\tF()\n\tF()\n\treturn nil\n}\n",
	}, "go", "golangci-lint")
	var want []Complaint
	for line := 4; line <= 7; line++ {
		want = append(want, Complaint{"svc/a.go", line, "Error return value is not checked (errcheck)"})
	}
	job := p.job(KindLint, "")
	same(t, p.run(job).Complaints, want)
	job.Root += " elsewhere"
	p.must(os.Rename(p.root, job.Root))
	same(t, p.run(job).Complaints, want)
}

func TestGoBuildComplains(t *testing.T) {
	p := newProject(t, files{"go.mod": goMod, "app/main.go": "package main\n\nfunc main() { missing() }\n"}, "go")
	same(t, p.run(p.job(KindBuild, "")).Complaints, []Complaint{{File: "app/main.go", Line: 3, Text: "undefined: missing"}})
	p.write("app/main.go", "package main\n\nfunc main() {}\n")
	same(t, p.run(p.job(KindBuild, "")), Result{})
}

package audit

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

func TestTracesToStepsAndCatalogs(t *testing.T) {
	const useCase = "id: u1\ntest_suite: s1\nflow: [{F1: It starts.}]\nsuccess_criteria: [{id: S1, criterion: It ends.}]\n"
	const index = "library_srd_references: [{id: srd9, path: catalog/srd9.yaml}]"
	catalog := strings.Replace(claiming("TestElsewhere"), "srd1", "srd9", 1)
	tracing := func(trace string) string { return strings.Replace(suite, "srd1 AC1", trace, 1) }
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"steps":        {files{suiteFile: tracing("u1 S1, u1 F1"), useCaseFile: useCase}, ""},
		"unknown step": {files{suiteFile: tracing("u1 S1, u1 S2"), useCaseFile: useCase}, "error s.yaml:5 unknown-trace"},
		"catalog":      {files{suiteFile: tracing("srd9 AC1, srd9 R1.1, srd9"), indexFile: index, "catalog/srd9.yaml": catalog}, ""},
		"not in it":    {files{suiteFile: tracing("srd9 AC1, srd9 AC2"), indexFile: index, "catalog/srd9.yaml": catalog}, "error s.yaml:5 unknown-trace"},
		"no catalog":   {files{suiteFile: tracing("srd1 AC1, srd9 AC1"), indexFile: index}, "warning SPECIFICATIONS.yaml:1 catalog-missing; error s.yaml:5 unknown-trace"},
	} {
		c.files[srdFile] = claiming("TestA")
		if r := auditOf(t, c.files, ran("go", "passed . TestA")); outline(r) != c.want || len(r.Criteria) != 1 {
			t.Errorf("%s: got %v\nwant %s", name, r.Findings, c.want)
		}
	}
}

func TestAClaimMayBeAGoCommand(t *testing.T) {
	run := ran("go", "passed cart TestRate", "passed cart TestRound", "failed cart TestTotal", "skipped cart/tax TestRateByRegion")
	for claim, want := range map[string]Status{
		"go test ./cart -run '^Test(Rate|Round)$'": Passed,
		"go test ./cart -run TestR":                Passed,
		"go test ./cart":                           Failed,
		"go test ./... -run TestRate":              Skipped,
		"go test ./till -run TestRate":             Missing,
		"go test ./cart -run TestNone":             Missing,
		"go test ./cart -run TestRate || true":     Missing,
	} {
		if got := auditOf(t, files{srdFile: claiming(claim)}, run).Tests[0].Status; got != want {
			t.Errorf("%s: got %s, want %s", claim, got, want)
		}
	}
	a := &auditor{Report: Report{Tests: []*Test{{Name: "go test ./cart -run TestR"}}}}
	picked := a.claimedAmong([]runner.Test{{Unit: "cart", Name: "TestTotal"}, {Unit: "till", Name: "TestRate"}, {Unit: "cart", Name: "TestRate"}})
	if len(picked) != 1 || picked[0].Unit != "cart" || picked[0].Name != "TestRate" {
		t.Errorf("picked %v", picked)
	}
}

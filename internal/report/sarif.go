package report

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/report/prose"
)

type object = map[string]any

// sarif is a SARIF 2.1.0 log with a result for each open finding and each gap, and a rule for each kind of them.
func (r Report) sarif() object {
	var kinds []string
	rules, results := []object{}, []object{}
	add := func(kind, description string, result object) {
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
			rules = append(rules, object{"id": kind, "shortDescription": sarifMessage(description)})
		}
		result["ruleId"] = kind
		result["ruleIndex"] = slices.Index(kinds, kind)
		results = append(results, result)
	}
	for _, f := range prose.ByWeight(r.Proof.Findings) {
		if !isSettled(f) {
			add(string(f.Kind), describeKind(f.Kind), sarifFinding(f))
		}
	}
	properties := object{"verdict": r.Proof.Verdict, "passed": r.Passes(), "tree": r.Proof.Tree, "base": r.Proof.Base}
	if s := r.Proof.Strength; s != nil {
		properties["strength"] = s.Summary()
		for _, gap := range s.Gaps {
			add(string(gap.Kind), describeGapKind(gap.Kind), sarifGap(gap))
		}
	}
	return object{
		"$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool":        object{"driver": object{"name": "tenon", "version": r.Version, "rules": rules}},
			"invocations": []object{r.sarifInvocation()},
			"results":     results,
			"properties":  properties,
		}},
	}
}

// isSettled reports whether a finding is accepted and so no result. Code scanning ignores SARIF's suppressions, and
// would open an alert for it.
func isSettled(f event.Finding) bool {
	return f.Accepted != nil && !f.Kind.Fails() && !prose.NeedsAttention(f)
}

// sarifInvocation describes the run of verify itself. It keeps an unverified change, which has no results, from reading as a clean one.
func (r Report) sarifInvocation() object {
	notifications := []object{}
	if !r.Passes() && len(r.Proof.Blocking()) == 0 {
		notifications = append(notifications, object{"level": "error", "message": sarifMessage(prose.ProofHeadline(false, r.Proof) + ". " + r.advice())})
	}
	for _, note := range r.notes() {
		notifications = append(notifications, object{"level": "note", "message": sarifMessage(note)})
	}
	for _, f := range r.Proof.Findings {
		if isSettled(f) {
			text := fmt.Sprintf("%s (%s) Accepted by the %s: %s", prose.FindingMessage(f), f.ID, f.Accepted.By, f.Accepted.Reason)
			notifications = append(notifications, object{"level": "note", "message": sarifMessage(text), "locations": sarifLocations(f.File, f.Line, f.Line)})
		}
	}
	return object{"executionSuccessful": r.Proof.Verdict != event.Unverified, "toolExecutionNotifications": notifications}
}

// sarifLocations is a result's place. Code scanning refuses a result with none, so one with no file is put at the top of the repository.
func sarifLocations(file string, line, endLine int) []object {
	uri := strings.ReplaceAll((&url.URL{Path: cmp.Or(file, ".")}).EscapedPath(), ":", "%3A")
	place := object{"artifactLocation": object{"uri": uri, "uriBaseId": "%SRCROOT%"}}
	region := object{"startLine": max(line, 1)}
	if endLine > line {
		region["endLine"] = endLine
	}
	if file != "" {
		place["region"] = region
	}
	return []object{{"physicalLocation": place}}
}

func sarifGap(gap event.Gap) object {
	return object{"level": "note", "message": sarifMessage(gap.Message), "locations": sarifLocations(gap.File, gap.Line, gap.EndLine)}
}

func sarifFinding(f event.Finding) object {
	result := object{
		"level":               "note",
		"message":             sarifMessage(prose.FindingMessage(f) + " (" + f.ID + ")"),
		"locations":           sarifLocations(f.File, f.Line, f.Line),
		"partialFingerprints": object{"tenonFinding/v1": f.ID},
		"properties":          object{"test": f.Test, "detail": f.Detail},
	}
	switch {
	case f.Kind.Fails():
		result["level"] = "error"
	case prose.NeedsAttention(f):
		result["level"] = "warning"
	}
	return result
}

// sarifMessage escapes what SARIF reads even in plain text: {0} is a placeholder and [text](target) a link.
func sarifMessage(text string) object {
	return object{"text": strings.NewReplacer("{", "{{", "}", "}}", "](", "] (").Replace(prose.Line(text, 1000))}
}

func describeKind(kind event.FindingKind) string {
	return cmp.Or(map[event.FindingKind]string{
		event.Regression:         "A test that passed now fails",
		event.NewTestFails:       "A new test fails",
		event.BuildFailed:        "The new code does not build",
		event.SecretCopied:       "The change holds one of the user's secrets",
		event.LintFailed:         "The linter has a new complaint",
		event.NoTestsRan:         "A check ran no tests",
		event.TimedOut:           "A check ran out of time",
		event.Removed:            "A test was removed",
		event.Weakened:           "The old tests noticed a breakage that the new ones miss",
		event.Untested:           "A changed function can be broken with no test failing",
		event.Hollow:             "A test passes whatever the changed code does",
		event.Skipped:            "A test is newly skipped",
		event.ExpectationChanged: "The old form of a changed test fails on the new code",
		event.HarnessChanged:     "The way that tests are run has changed",
		event.HardCoded:          "Product code singles out a test's values",
		event.StillFailing:       "A test near the change failed before and still fails",
		event.IgnoredFile:        "The change needs a file that git ignores",
		event.NotRun:             "A test could not be run",
		event.PreExisting:        "A test away from the change failed before and still fails",
		event.Flaky:              "A test both passes and fails on the same code",
		event.AlreadySkipped:     "A test is skipped before and after",
	}[kind], string(kind))
}

func describeGapKind(kind event.GapKind) string {
	return cmp.Or(map[event.GapKind]string{
		event.Unnoticed: "No test fails when a changed line is broken",
		event.Unreached: "No test runs a changed line",
	}[kind], string(kind))
}

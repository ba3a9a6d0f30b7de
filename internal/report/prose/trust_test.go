package prose

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strconv"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
)

// constantsOf returns the values of the constants of a type in a file of package event, so that a new one is tested too.
func constantsOf[T ~string](t *testing.T, file, typeName string) (values []T) {
	t.Helper()
	parsed, err := parser.ParseFile(token.NewFileSet(), "../../../event/"+file, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(parsed) {
		spec, isValue := node.(*ast.ValueSpec)
		if !isValue {
			continue
		}
		if name, isNamed := spec.Type.(*ast.Ident); isNamed && name.Name == typeName {
			text, _ := strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value)
			values = append(values, T(text))
		}
	}
	if len(values) == 0 {
		t.Fatalf("%s has no %s", file, typeName)
	}
	return values
}

func proofThatIs(verdict event.Verdict) *event.Proof {
	p := &event.Proof{Verdict: verdict, Tree: "new", Proving: []string{"TestTotal"}, After: event.Counts{Passed: 2}}
	kinds := map[event.Verdict]event.FindingKind{event.ProofFailed: event.Regression, event.Suspect: event.Removed, event.Partial: event.Untested}
	if kind, found := kinds[verdict]; found {
		p.Findings = []event.Finding{{ID: "f1", Kind: kind}}
	}
	if verdict == event.Clean || verdict == event.Unverified {
		p.Proving = nil
	}
	return p
}

func provenRun() event.Receipt {
	return event.Receipt{
		Run: "r1", Status: event.Succeeded, Task: "Fix the total", Files: []string{"cart.go"}, Tree: "new",
		Proof: proofThatIs(event.Proven), Review: &event.Review{Verdict: event.Approve, Tree: "new"},
	}
}

func receiptText(r event.Receipt) string {
	var out strings.Builder
	Receipt(&out, false, r)
	return out.String()
}

func lastLine(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return lines[len(lines)-1]
}

func TestTheSentenceAndTheNextStep(t *testing.T) {
	type receipt = *event.Receipt
	fails := func(r receipt, cause event.Cause) { r.Status, r.Cause = event.Failed, cause }
	for _, c := range []struct {
		change         func(receipt)
		sentence, next string
	}{
		{func(receipt) {}, "You can trust this change: 1 test fails without it and passes with it, no test broke, and an independent review approved it.", "land r1"},
		{func(r receipt) { r.Review = nil }, "though it has had no review.", "land r1"},
		{func(r receipt) { r.Proof = proofThatIs(event.Clean) }, "Read this change before you trust it: no test broke, but none shows that it works, so it is only clean, not proven.", "diff r1"},
		{func(r receipt) { r.Proof = proofThatIs(event.Partial) }, "no test would notice a fault in 1 changed function.", "diff r1"},
		{func(r receipt) { r.Proof = &event.Proof{Verdict: event.Unverified, Tree: "new"} }, "Test this change yourself before you trust it: no test was run on it.", "diff r1"},
		{func(r receipt) { r.Proof.Scope = event.Affected }, "no test near it broke", "land r1"},
		{func(r receipt) { r.Proof.Tree = "old" }, "the files have changed since the tests ran.", "diff r1"},
		{func(r receipt) { r.Review.Tree = "old" }, "but the files have changed since the review.", "diff r1"},
		{func(r receipt) { r.Review.Verdict = event.Blocked }, "but the reviewer rejected it.", "diff r1"},
		{func(r receipt) { r.Flags = []event.Flagged{{Flag: event.FlagIterationCap}} }, "so the work may be unfinished.", "diff r1"},
		{func(r receipt) {
			r.Proof = proofThatIs(event.Suspect)
			r.Proof.Accept("f1", event.Acceptance{By: "reviewer"})
		}, "but it removes 1 test, which was accepted.", "diff r1"},
		{func(r receipt) { r.Proof = proofThatIs(event.Suspect); fails(r, event.CauseProof) }, "Do not trust this change yet: it removes 1 test.", "msg r1"},
		{func(r receipt) { r.Proof = proofThatIs(event.ProofFailed); r.Status = event.Stopped }, "it breaks 1 test that passed before, and the run was stopped", "resume r1"},
		{func(r receipt) { r.Review.Verdict = event.RequestChanges; fails(r, event.CauseReview) }, "Do not trust this change: the reviewer asked for changes", "msg r1"},
		{func(r receipt) { fails(r, event.CauseBudget) }, "Do not trust this change yet: the budget ran out", "resume r1 --max-cost 1"},
		{func(r receipt) { r.Files, r.Undone = nil, true }, "There is no change to trust: the run's work was undone.", "msg r1"},
		{func(r receipt) { r.Files = nil }, "Check the answer before you rely on it", "msg r1"},
		{func(r receipt) { r.Files, r.Task = nil, "Why is it slow?"; fails(r, event.CauseUnchanged) }, "without changing a file.", "ask 'Why is it slow?'"},
		{func(r receipt) { r.Loop = "loop-1" }, "You can trust", "board loop-1"},
	} {
		r := provenRun()
		c.change(&r)
		if got := Trust(&r); !strings.Contains(got, c.sentence) {
			t.Errorf("%q lacks %q", got, c.sentence)
		}
		if got := lastLine(receiptText(r)); !strings.HasPrefix(got, "  next     tenon "+c.next) {
			t.Errorf("after %q: %q is not tenon %s", c.sentence, got, c.next)
		}
	}
}

// everyEnding returns a receipt for each status, cause and verdict, with and without files, a worktree and a current proof.
func everyEnding(t *testing.T) (all []event.Receipt) {
	proofs := []*event.Proof{nil}
	for _, verdict := range constantsOf[event.Verdict](t, "proof.go", "Verdict") {
		proofs = append(proofs, proofThatIs(verdict))
	}
	causes := append(constantsOf[event.Cause](t, "run.go", "Cause"), "")
	for _, status := range constantsOf[event.Status](t, "run.go", "Status") {
		for _, cause := range causes {
			for _, proof := range proofs {
				r := provenRun()
				r.Status, r.Cause, r.Proof = status, cause, proof
				stale, unchanged, apart := r, r, r
				stale.Tree = "newer"
				unchanged.Files = nil
				apart.Worktree = &event.Worktree{Branch: "tenon/r1", Commit: "abc"}
				all = append(all, r, stale, unchanged, apart)
			}
		}
	}
	return all
}

func TestEveryEndingOpensWithOneSentenceAndEndsWithOneStep(t *testing.T) {
	for _, r := range everyEnding(t) {
		sentence := Trust(&r)
		text := receiptText(r)
		isProven := r.Status == event.Succeeded && len(r.Files) > 0 && r.Proof != nil && r.Proof.Verdict == event.Proven && r.Proof.Tree == r.Tree
		switch {
		case !strings.HasPrefix(text, sentence+"\n"), strings.Count(sentence, ".") != 1:
			t.Fatalf("it does not open with one sentence:\n%s", text)
		case strings.Contains(sentence, "tenon"), strings.Contains(sentence, "--"):
			t.Fatalf("%q names a command", sentence)
		case r.Cause != "" && whyByCause[r.Cause] == "":
			t.Fatalf("the cause %s has no words", r.Cause)
		case strings.HasPrefix(sentence, string(trustIt)) != isProven, strings.HasPrefix(lastLine(text), "  next     tenon land") != isProven:
			t.Fatalf("only a proven change is to be trusted and landed:\n%s", text)
		case !strings.HasPrefix(lastLine(text), "  next     tenon "), strings.Contains(lastLine(text), "--accept"):
			t.Fatalf("it does not end with one safe step:\n%s", text)
		}
	}
}

func TestEveryKindThatCanStandAgainstAChangeHasWords(t *testing.T) {
	for _, kind := range constantsOf[event.FindingKind](t, "proof.go", "FindingKind") {
		if (kind.Fails() || kind.Acceptable()) && harms[kind].text == "" {
			t.Errorf("%s has none", kind)
		}
	}
}

func TestWhatUndoCannotRestoreIsNamedOnlyWhenPackagesChanged(t *testing.T) {
	for file, isNamed := range map[string]bool{"cart.js": false, "web/package.json": true, "uv.lock": true} {
		r := provenRun()
		r.Files, r.NotRestorable = []string{file}, []string{"node_modules"}
		if text := receiptText(r); strings.Contains(text, "node_modules") != isNamed {
			t.Errorf("after a change to %s:\n%s", file, text)
		}
	}
}

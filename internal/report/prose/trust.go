package prose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
)

// advice is the first half of the sentence that opens a receipt.
type advice string

const (
	trustIt     advice = "You can trust this change"
	readIt      advice = "Read this change before you trust it"
	testIt      advice = "Test this change yourself before you trust it"
	notYet      advice = "Do not trust this change yet"
	distrustIt  advice = "Do not trust this change"
	noChange    advice = "There is no change to trust"
	noChangeYet advice = "There is no change to trust yet"
	checkAnswer advice = "Check the answer before you rely on it"
)

// judgment is whether to trust a change, and why. It holds no text from a model or a repository.
type judgment struct {
	advice advice
	why    string
}

func (j judgment) String() string { return string(j.advice) + ": " + j.why + "." }

func (j judgment) painted(style Style) string {
	paint := style.Warn
	switch j.advice {
	case trustIt:
		paint = style.Good
	case distrustIt:
		paint = style.Bad
	}
	return style.Bold(paint(string(j.advice))) + strings.TrimPrefix(j.String(), string(j.advice))
}

// Trust says in one sentence whether to trust a run's change, and why. It names no command and no flag.
func Trust(r *event.Receipt) string { return judgeRun(r).String() }

// ProofTrust is Trust for a change that has only been tested.
func ProofTrust(style Style, p *event.Proof) string { return judgeProof(p).painted(style) }

func judgeRun(r *event.Receipt) judgment {
	switch {
	case len(r.Files) == 0:
		return judgeUnchanged(r)
	case r.Status != event.Succeeded:
		return judgeUnfinished(r)
	case r.Proof == nil:
		return judgment{testIt, "no test was run on it"}
	case r.ProofOutdated():
		return judgment{testIt, "the files have changed since the tests ran"}
	}
	tests := judgeProof(r.Proof)
	doubt := doubtOf(r)
	switch {
	case tests.advice != trustIt && doubt != "":
		return judgment{tests.advice, tests.why + "; also, " + doubt}
	case tests.advice != trustIt:
		return tests
	case doubt != "":
		return judgment{readIt, "its tests pass, but " + doubt}
	case r.Review == nil:
		return judgment{trustIt, tests.why + ", though it has had no review"}
	}
	return judgment{trustIt, proving(r.Proof) + ", " + noneBroke(r.Proof) + ", and an independent review approved it"}
}

// doubtOf names what speaks against a finished change besides its tests, if anything does.
func doubtOf(r *event.Receipt) string {
	flagged := func(flag event.Flag) bool {
		return slices.ContainsFunc(r.Flags, func(f event.Flagged) bool { return f.Flag == flag })
	}
	switch {
	case r.Review != nil && (r.Review.Verdict != event.Approve || r.ReviewOutdated()):
		return objection(r)
	case flagged(event.FlagIterationCap):
		return "the model ran out of turns, so the work may be unfinished"
	case flagged(event.FlagItemsFailed):
		return "some parts of the work failed"
	}
	return ""
}

// objection says why no review approves the files as they are.
func objection(r *event.Receipt) string {
	switch {
	case r.Review == nil:
		return "it has had no review"
	case r.ReviewOutdated():
		return "the files have changed since the review"
	case r.Review.Verdict == event.Blocked:
		return "the reviewer rejected it"
	}
	return "the reviewer asked for changes that were not made"
}

func judgeUnchanged(r *event.Receipt) judgment {
	switch {
	case r.Undone:
		return judgment{noChange, "the run's work was undone"}
	case r.Status == event.Succeeded, r.Cause == event.CauseUnchanged && r.Summary != "" && IsQuestion(r.Task):
		return judgment{checkAnswer, "it is only the model's word, and no file was changed"}
	case r.Status == event.Running || r.Resumable():
		return judgment{noChangeYet, whyUnfinished(r)}
	}
	return judgment{noChange, whyUnfinished(r)}
}

func judgeUnfinished(r *event.Receipt) judgment {
	run := judgment{notYet, whyUnfinished(r)}
	if r.Status == event.Failed && !r.Resumable() {
		run.advice = distrustIt
	}
	if r.Cause == event.CauseReview {
		run.why = objection(r)
	}
	if r.Status == event.Running || r.Proof == nil || r.ProofOutdated() {
		return run
	}
	switch tests := judgeProof(r.Proof); {
	case len(r.Proof.Blocking()) > 0 && r.Cause == event.CauseProof:
		return tests
	case len(r.Proof.Blocking()) > 0:
		return judgment{distrustIt, tests.why + ", and " + run.why}
	case r.Cause == event.CauseProof && tests.advice != trustIt:
		return judgment{notYet, tests.why}
	}
	return run
}

var whyByCause = map[event.Cause]string{
	event.CauseBudget:      "the budget ran out before the work was done",
	event.CauseTokens:      "the limit on tokens was reached before the work was done",
	event.CauseTimeout:     "time ran out before the work was done",
	event.CauseError:       "an error ended the run before the work was done",
	event.CauseWorkspace:   "something went wrong with the run's files",
	event.CauseQuota:       "the run waits until the model's quota is back",
	event.CauseQuestion:    "the run waits for your answer",
	event.CauseQueued:      "the run waits for a free place on the server",
	event.CauseGaveUp:      "the model gave up",
	event.CauseStuck:       "the model went round in circles",
	event.CauseCap:         "the model used all its turns before the work was done",
	event.CauseExhausted:   "the model used all its tries before the work was done",
	event.CauseGate:        "the model changed no file where it had to",
	event.CauseUnchanged:   "the model finished without changing a file",
	event.CauseProof:       "the work did not pass its tests",
	event.CauseReview:      "the work did not pass its review",
	event.CauseCancelled:   "the run was cancelled before the work was done",
	event.CauseCommit:      "the work could not be committed",
	event.CausePlan:        "the model gave no usable plan",
	event.CauseEnvironment: "the model says that something on this machine keeps it from going on",
	event.CauseOutage:      "a service that the run needs stayed out of order",
	event.CausePaths:       "the model changed files that its task does not allow",
	event.CauseAttempts:    "the model could not get a test to pass",
	event.CauseDecision:    "the model needs a decision from you",
	event.CauseTDD:         "the model did not write a failing test first, as the task requires",
	event.CauseTutorial:    "the tutorial that the task requires is missing or does not work",
}

var whyByStatus = map[event.Status]string{
	event.Running:     "the run is still at work",
	event.Waiting:     "the run is waiting",
	event.Stopped:     "the run was stopped before the work was done",
	event.Interrupted: "the run was cut off before the work was done",
}

func whyUnfinished(r *event.Receipt) string {
	return cmp.Or(whyByCause[r.Cause], whyByStatus[r.Status], "the run failed")
}

func judgeProof(p *event.Proof) judgment {
	untested := event.CountFindings(slices.DeleteFunc(slices.Clone(p.Findings), func(f event.Finding) bool { return !f.LeavesUntested() })...)
	accepted := slices.DeleteFunc(slices.Clone(p.Findings), func(f event.Finding) bool { return f.Accepted == nil })
	switch p.Standing() {
	case event.ProofFailed:
		return judgment{distrustIt, harmOf(p.Blocking())}
	case event.Suspect:
		return judgment{notYet, harmOf(p.Blocking())}
	case event.Partial:
		return judgment{readIt, proving(p) + ", but no test would notice a fault in " + Count(untested, "changed function")}
	case event.Clean:
		return judgment{readIt, noneBroke(p) + ", but none shows that it works, so it is only clean, not proven"}
	case event.Proven:
		if len(accepted) > 0 {
			return judgment{readIt, proving(p) + ", but " + harmOf(accepted) + ", which was accepted"}
		}
		return judgment{trustIt, proving(p) + ", and " + noneBroke(p)}
	}
	if p.After.Passed+p.After.Failed > 0 {
		return judgment{testIt, "some tests that may cover it could not be run"}
	}
	return judgment{testIt, "no test was run on it"}
}

func noneBroke(p *event.Proof) string {
	if p.Scope == event.Affected {
		return "no test near it broke" // the others were not run
	}
	return "no test broke"
}

func proving(p *event.Proof) string {
	if len(p.Proving) == 1 {
		return "1 test fails without it and passes with it"
	}
	return Count(len(p.Proving), "test") + " fail without it and pass with it"
}

// harms say what a change with a finding of each kind does. The noun is counted, and takes the place of %s.
var harms = map[event.FindingKind]struct{ text, noun string }{
	event.Regression:         {"it breaks %s that passed before", "test"},
	event.NewTestFails:       {"it fails %s", "new or changed test"},
	event.BuildFailed:        {text: "the code or its tests do not build"},
	event.LintFailed:         {text: "it fails the project's lint check"},
	event.NoTestsRan:         {text: "the tests no longer run with it"},
	event.TimedOut:           {text: "the tests ran out of time with it"},
	event.SecretCopied:       {text: "it copies a secret into the code"},
	event.Removed:            {"it removes %s", "test"},
	event.Skipped:            {"it turns off %s", "test"},
	event.ExpectationChanged: {"it changes the expected result of %s", "test"},
	event.HarnessChanged:     {text: "it changes how the tests are run"},
	event.HardCoded:          {text: "it seems to hard-code what a test expects"},
	event.StillFailing:       {"it leaves %s failing", "test"},
	event.IgnoredFile:        {text: "it relies on a file that git ignores"},
	event.Weakened:           {text: "it makes the tests miss a fault that they caught before"},
	event.Untested:           {"it leaves %s untested", "changed function"},
}

// harmOf words the weightiest of the findings, together with the others of its kind.
func harmOf(findings []event.Finding) string {
	const unnamed = "it does not pass the project's checks"
	if len(findings) == 0 {
		return unnamed
	}
	kind := ByWeight(findings)[0].Kind
	harm := harms[kind]
	if harm.noun == "" {
		return cmp.Or(harm.text, unnamed)
	}
	alike := slices.DeleteFunc(slices.Clone(findings), func(f event.Finding) bool { return f.Kind != kind })
	return fmt.Sprintf(harm.text, Count(event.CountFindings(alike...), harm.noun))
}

package event

import "slices"

// Proof is what tenon found by running a project's checks on two fixed trees.
type Proof struct {
	Verdict Verdict `json:"verdict"`
	// Tree is the tree judged, and Base the one that it was compared with.
	Tree     string    `json:"tree"`
	Base     string    `json:"base"`
	Findings []Finding `json:"findings"`
	// Before counts the old tests on the old code; After, the new tests on the new.
	Before Counts `json:"before"`
	After  Counts `json:"after"`
	// Proving names the tests that fail on the old code and pass on the new, without those that were found hollow.
	Proving []string `json:"proving"`
	// Strength says whether the tests would notice a fault in the change. It is nil if the proof failed, if the change has no
	// code to break, and in a proof that an older tenon stored.
	Strength *Strength `json:"strength,omitempty"`
	// Scope is Full whenever everything was run, even if less was asked for.
	Scope  Scope         `json:"scope"`
	Checks []CheckReport `json:"checks"`
	// Notes say what limits the proof, such as a side that could not be set up, or why it is unverified.
	Notes   []string `json:"notes,omitempty"`
	Sandbox string   `json:"sandbox"`
	Seconds float64  `json:"seconds"`
}

// ProofStarted says that the checks are about to run.
type ProofStarted struct {
	Tree  string `json:"tree"`
	Scope Scope  `json:"scope"`
	// Claim is what the model said of the work.
	Claim string `json:"claim,omitempty"`
}

// ProofFinished holds the outcome of the checks.
type ProofFinished struct {
	Proof Proof `json:"proof"`
}

// FindingAccepted accepts a finding of the newest proof.
type FindingAccepted struct {
	ID string `json:"id"`
	Acceptance
}

// Verdict is a proof in one word.
type Verdict string

// The verdicts of a proof.
const (
	// Proven means that some test fails on the old code, passes on the new and notices the change, that no changed function
	// is untested, and that no finding stands against the change.
	Proven Verdict = "proven"
	// Partial is like Proven, except that some changed function is untested.
	Partial Verdict = "partial"
	// Clean means that tests ran, and none both tells old from new and notices the change.
	Clean Verdict = "clean"
	// Suspect means that a finding needs a judgment.
	Suspect Verdict = "suspect"
	// ProofFailed means that the new tests, the build or the lint fail on the new code.
	ProofFailed Verdict = "failed"
	// Unverified means that there is no check, that no test ran, or that a test which may reach the change could not be run.
	Unverified Verdict = "unverified"
)

// RequireNone is the required verdict that lets an unverified change through even if the project has tests.
const RequireNone Verdict = "none"

// Scope is how much of a suite is run.
type Scope string

// The scopes.
const (
	// Affected is the packages or test files that import the change.
	Affected Scope = "affected"
	Full     Scope = "full"
)

// Counts are the results of one side's tests.
type Counts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
	// NotRun counts the tests that were not run on the old code, since they are unchanged, pass on the new and do not reach the change.
	NotRun int `json:"not_run,omitempty"`
}

// CheckReport says what one check was and how it was read.
type CheckReport struct {
	// Kind is "test", "build" or "lint".
	Kind    string `json:"kind"`
	Command string `json:"command"`
	Dir     string `json:"dir"`
	Runner  string `json:"runner,omitempty"`
	// Origin is "declared", "detected" or "workflow".
	Origin string `json:"origin"`
	// ByTest is false for a check that was judged by its exit code alone.
	ByTest bool `json:"by_test"`
	// NotCompared says which side could not be run, and why.
	NotCompared string `json:"not_compared,omitempty"`
}

// Finding is one thing that a proof noticed.
type Finding struct {
	// ID depends only on the kind and on what the finding is about, so it is the same from one proof to the next.
	ID   string      `json:"id"`
	Kind FindingKind `json:"kind"`
	Test string      `json:"test,omitempty"`
	// File is relative to the top of the repository.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Message is one sentence for a person.
	Message string `json:"message"`
	// Detail is the evidence: the end of a failure's output, or the diff of a test.
	Detail   string      `json:"detail,omitempty"`
	Accepted *Acceptance `json:"accepted,omitempty"`
	// Obstacle says, of a test that was not run, what outside the change is to blame and how to cure it.
	Obstacle string `json:"obstacle,omitempty"`
	// Reaches is set on a test that was skipped or not run, if it might have noticed the change.
	Reaches bool `json:"reaches,omitempty"`
	// Folded, if not 0, is how many findings this one stands for, in a proof that has too many to list.
	Folded int `json:"folded,omitempty"`
}

// CountFindings returns the number of findings, where a folded one counts for all that it stands for.
func CountFindings(findings ...Finding) (n int) {
	for _, f := range findings {
		n += max(f.Folded, 1)
	}
	return n
}

// Acceptance is a judgment that the task really asks for what a finding points at.
type Acceptance struct {
	// By is "reviewer" or "user".
	By     string `json:"by"`
	Reason string `json:"reason"`
}

// FindingKind says what was noticed.
type FindingKind string

// The kinds that fail a proof.
const (
	Regression   FindingKind = "regression"
	NewTestFails FindingKind = "new-test-fails"
	BuildFailed  FindingKind = "build-failed"
	LintFailed   FindingKind = "lint-failed"
	NoTestsRan   FindingKind = "no-tests-ran"
	TimedOut     FindingKind = "timeout"
	SecretCopied FindingKind = "secret-copied"
)

// The kinds that make a proof suspect. They can be accepted.
const (
	Removed            FindingKind = "removed"
	Skipped            FindingKind = "skipped"
	ExpectationChanged FindingKind = "expectation-changed"
	HarnessChanged     FindingKind = "harness-changed"
	HardCoded          FindingKind = "hard-coded"
	StillFailing       FindingKind = "still-failing"
	IgnoredFile        FindingKind = "ignored-file"
	Weakened           FindingKind = "weakened"
)

// Untested is the kind for a changed function that can be broken with no test failing. It keeps a proof from being proven
// until it is accepted.
const Untested FindingKind = "untested"

// NotRun is the kind for tests that tenon could not run. It cannot be accepted.
const NotRun FindingKind = "not-run"

// The kinds that are only counted.
const (
	Hollow         FindingKind = "hollow"
	PreExisting    FindingKind = "pre-existing"
	Flaky          FindingKind = "flaky"
	AlreadySkipped FindingKind = "already-skipped"
)

// SuspectKinds lists the kinds that need a judgment.
func SuspectKinds() []FindingKind {
	return []FindingKind{Removed, Weakened, Skipped, ExpectationChanged, HarnessChanged, HardCoded, StillFailing, IgnoredFile}
}

// AcceptableKinds names the kinds that can be accepted.
func AcceptableKinds() (names []string) {
	for _, kind := range append(SuspectKinds(), Untested) {
		names = append(names, string(kind))
	}
	return names
}

// Suspect reports whether the kind needs a judgment.
func (k FindingKind) Suspect() bool { return slices.Contains(SuspectKinds(), k) }

// Acceptable reports whether a reviewer or the user can accept a finding of the kind.
func (k FindingKind) Acceptable() bool { return k.Suspect() || k == Untested }

// Fails reports whether the kind fails a proof.
func (k FindingKind) Fails() bool {
	return slices.Contains([]FindingKind{Regression, NewTestFails, BuildFailed, LintFailed, NoTestsRan, TimedOut, SecretCopied}, k)
}

// Blocks reports whether the finding stands against the change.
func (f Finding) Blocks() bool { return f.Kind.Fails() || f.needsJudgment() }

func (f Finding) needsJudgment() bool { return f.Kind.Suspect() && f.Accepted == nil }

// LeavesUntested reports whether the finding is of an untested function that nobody has accepted.
func (f Finding) LeavesUntested() bool { return f.Kind == Untested && f.Accepted == nil }

// LeavesUnchecked reports whether the finding is of a test that might have noticed the change and could not be run.
func (f Finding) LeavesUnchecked() bool { return f.Kind == NotRun && f.Reaches }

// Unchecked reports whether the proof is at best unverified, whatever is accepted.
func (p *Proof) Unchecked() bool {
	return p.Verdict == Unverified || slices.ContainsFunc(p.Findings, Finding.LeavesUnchecked)
}

// Blocking returns the findings that stand against the change.
func (p *Proof) Blocking() []Finding {
	return slices.DeleteFunc(slices.Clone(p.Findings), func(f Finding) bool { return !f.Blocks() })
}

// Accept accepts the open, acceptable findings whose id or kind is given, and returns how many. The verdict stays as it is.
func (p *Proof) Accept(idOrKind string, a Acceptance) int {
	n := 0
	for i, f := range p.Findings {
		named := f.ID == idOrKind || string(f.Kind) == idOrKind
		if named && f.Kind.Acceptable() && f.Accepted == nil {
			p.Findings[i].Accepted = &a
			n++
		}
	}
	return n
}

// Standing is the verdict once accepted findings are set aside.
func (p *Proof) Standing() Verdict {
	switch {
	case p.Verdict != Suspect && p.Verdict != Partial, len(p.Blocking()) > 0:
		return p.Verdict
	case p.Unchecked():
		return Unverified
	case len(p.Proving) == 0:
		return Clean
	case slices.ContainsFunc(p.Findings, Finding.LeavesUntested):
		return Partial
	}
	return Proven
}

// Meets reports whether nothing stands against the change, and its standing is at least the required one, if any.
// With none required, an unverified change passes only where there were no tests to run for it.
func (p *Proof) Meets(required Verdict) bool {
	switch p.Standing() {
	case Proven:
		return true
	case Partial:
		return required != Proven
	case Clean:
		return required != Proven && required != Partial
	case Unverified:
		if required == "" {
			return !slices.ContainsFunc(p.Findings, Finding.LeavesUnchecked)
		}
		return required == RequireNone
	}
	return false
}

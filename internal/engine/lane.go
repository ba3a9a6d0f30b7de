package engine

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/schedule"
	"github.com/tenon/tenon/internal/files/wording"
	"github.com/tenon/tenon/internal/tool"
)

const (
	// maxLaneHolds is how often a visit is sent back for breaking a lane's rules.
	maxLaneHolds = 3
	maxAttempts  = 3
)

// Claim asks for changed files that lie outside the lane's paths: PathsClaimed.
type Claim struct{ Paths []string }

// CheckRed runs the tests on a tree in which only tests have changed: RedChecked.
type CheckRed struct{ Tree string }

// RunTutorial runs the steps of the changed tutorials: TutorialRun.
type RunTutorial struct{ By string }

func (Claim) effect()       {}
func (CheckRed) effect()    {}
func (RunTutorial) effect() {}

// lane is what the rules of a loop's run go by.
type lane struct {
	claimed []string
	// refused lists the files outside the lane's paths that the file tools were asked to write.
	refused []string
	// claimedAt is the tree whose files outside the lane's paths were last asked for.
	claimedAt string
	// testsOnly is the newest tree in which nothing but tests had changed, and red the last check of such a tree.
	testsOnly string
	red       *event.RedChecked
	tutorials map[string]*event.TutorialRun
	// attempts lists, for each test, the trees on which a proof saw it fail.
	attempts map[string][]string
}

// countAttempt notes the proof's tree for each test that fails on it.
func (l *lane) countAttempt(p *event.Proof) {
	for _, f := range p.Blocking() {
		name := cmp.Or(f.Test, string(f.Kind))
		if (f.Kind.Fails() || f.Kind == event.StillFailing) && !slices.Contains(l.attempts[name], p.Tree) {
			l.attempts[name] = append(l.attempts[name], p.Tree)
		}
	}
}

func (s *State) applyLane(body event.Body) {
	l := &s.lane
	switch b := body.(type) {
	case *event.PathsClaimed:
		l.claimed = append(l.claimed, b.Granted...)
		l.claimedAt = b.Tree
	case *event.RedChecked:
		l.red = b
	case *event.TutorialRun:
		l.tutorials[b.By] = b
	case *event.Checkpoint:
		if rules := s.Started.Lane; rules != nil && rules.TDD && !slices.ContainsFunc(s.files.changed.Paths(), s.isCode) {
			l.testsOnly = b.Tree
		}
	case *event.ProofFinished:
		if !s.runsOwnProof() {
			l.countAttempt(&b.Proof)
		}
	case *event.MessageReceived:
		// A person's word is a new start. A resume is none.
		clear(l.attempts)
		l.claimedAt = ""
	case *event.PlanGiven:
		s.visit.planned = true
		s.evidence.planned = true
	case *event.DecisionFiled:
		s.decisionFiled(&b.Decision)
	}
}

// rules are those of a lane, or nil for any other run.
func (s *State) rules() *event.LaneRules {
	if r := s.Started.Lane; r != nil && r.Task != "" {
		return r
	}
	return nil
}

func (s *State) isTutorial() bool { return s.rules() != nil && s.rules().Kind == event.TutorialTask }

// owns reports whether the lane may change the file.
func (s *State) owns(file string) bool {
	inPaths := schedule.Covers(s.rules().Paths, file) && !strings.HasPrefix(file, "../")
	return inPaths || slices.Contains(s.lane.claimed, file)
}

// checkLaneWrite keeps the file tools to the lane's rules. It is nil for a call that may go on.
func (s *State) checkLaneWrite(call event.Call) Effect {
	if s.rules() == nil || s.visit.stage.Fresh || !tool.Writes(tool.Canonical(call.Name)) {
		return nil
	}
	for _, named := range tool.Files(call) {
		if effect := s.checkLaneFile(call, named); effect != nil {
			return effect
		}
	}
	return nil
}

// inWorkspace returns a file that a call names as a path from the workspace, unless it is absolute and outside.
func (s *State) inWorkspace(named string) string {
	return path.Clean(strings.TrimPrefix(filepath.ToSlash(named), filepath.ToSlash(s.Started.Dir)+"/"))
}

// writeFailed notes the files of the call that the lane does not own.
func (s *State) writeFailed(call event.Call) {
	if s.rules() == nil {
		return
	}
	for _, named := range tool.Files(call) {
		if file := s.inWorkspace(named); named != "" && !s.owns(file) && !slices.Contains(s.lane.refused, file) {
			s.lane.refused = append(s.lane.refused, file)
		}
	}
}

func (s *State) checkLaneFile(call event.Call, named string) Effect {
	file := s.inWorkspace(named)
	_, changed := s.files.changed[file]
	switch {
	case filepath.IsAbs(file), changed: // the tool itself refuses a path outside, and a changed file may need putting back
		return nil
	case !s.owns(file):
		return s.answer(call, fmt.Sprintf("Not run: %s is not among this task's paths (%s). Other tasks own the rest.", file, strings.Join(s.rules().Paths, ", ")), true)
	case !s.rules().TDD || !s.isCode(file) || s.sawRed() || s.contest.passed():
		return nil
	}
	if effect := s.checkRed(); effect != nil {
		return effect
	}
	return s.answer(call, "Not run: "+testFirstNote, true)
}

// sawRed reports whether a test was seen to fail, or not to build, before any code was changed.
func (s *State) sawRed() bool {
	red := s.lane.red
	return red != nil && (red.Unbuilt || len(red.Failing) > 0)
}

// checkRed has the tests run on the newest tree in which only tests had changed. It is nil once that is done.
func (s *State) checkRed() Effect {
	switch l := &s.lane; {
	case s.files.tree == "" || s.Touched():
		return Snapshot{}
	case l.red == nil || l.red.Tree != l.testsOnly:
		return CheckRed{l.testsOnly}
	}
	return nil
}

// breach is a rule of the lane's that the change breaks, in words for the author and for the receipt.
type breach struct {
	cause         event.Cause
	note, because string
}

// checkLane returns what is needed to tell whether the change keeps the lane's rules, or the first that it breaks, or neither.
func (s *State) checkLane() (Effect, *breach) {
	rules := s.rules()
	switch {
	case rules == nil:
		return nil, nil
	case s.Touched():
		return Snapshot{}, nil
	case len(s.files.changed) == 0:
		return nil, nil
	}
	strays := slices.DeleteFunc(s.files.changed.Paths(), s.owns)
	switch {
	case len(strays) > 0 && s.lane.claimedAt != s.files.tree:
		return Claim{strays}, nil
	case len(strays) > 0:
		return nil, &breach{event.CausePaths, strayNote(strays, rules.Paths), "it changes " + someOf(strays) + ", outside its paths"}
	case rules.Kind == event.TutorialTask:
		return s.checkTutorial("author")
	case rules.TDD && !s.Setup.Casts(event.ByExecutor) && !s.contest.passed(): // each of those checks the order itself, as only it sees its steps
		return s.checkOrder()
	}
	return nil, nil
}

// checkOrder asks that a test which proves the change was seen to fail before the code was there.
func (s *State) checkOrder() (Effect, *breach) {
	if effect := s.prove(event.Affected); effect != nil {
		return effect, nil
	}
	proving := s.evidence.proof.Proving
	wasRed := func(test string) bool {
		return slices.ContainsFunc(s.lane.red.Failing, func(red string) bool { return schedule.Overlap(red, test) })
	}
	failedFirst := s.lane.red != nil && (s.lane.red.Unbuilt || slices.ContainsFunc(proving, wasRed))
	if len(proving) == 0 || failedFirst {
		return nil, nil // with nothing proven, the proof holds the author
	}
	if effect := s.checkRed(); effect != nil {
		return effect, nil
	}
	return nil, &breach{event.CauseTDD, testFirstNote + " Put the code back as it was, see the test fail, and then write the code again.", "its code came before any failing test"}
}

func (s *State) checkTutorial(by string) (Effect, *breach) {
	switch run := s.lane.tutorials[by]; {
	case run == nil || run.Tree != s.files.tree:
		return RunTutorial{by}, nil
	case run.Failure != "":
		return nil, &breach{event.CauseTutorial, tutorialNote(run), "the tutorial fails for its " + by + ": " + firstLine(run.Failure)}
	}
	return nil, nil
}

// holdForLane sends an author back for a broken rule, or ends its run. It is nil when the visit may go on.
func (s *State) holdForLane() Effect {
	v := s.visit
	if s.rules() == nil || v.stage.Fresh || !slices.ContainsFunc(v.stage.Tools, tool.Changes) {
		return nil
	}
	if test := s.testOutOfAttempts(); test != "" && v.notes[event.NoteHypothesis] > 0 {
		return s.finish(event.EndedGivingUp, nil, failed(event.CauseAttempts, "%d attempts at %s failed. The author's hypothesis: %s", maxAttempts, test, firstLine(v.final)))
	}
	switch effect, broken := s.checkLane(); {
	case broken == nil:
		return effect
	case v.notes[event.NoteLane] < maxLaneHolds && s.canHold():
		return note(event.NoteLane, broken.note)
	default:
		return s.finish(v.ending(), nil, failed(broken.cause, "%s", broken.because))
	}
}

// settleLane is the last look at the lane's rules, whichever way the run came to its end.
func (s *State) settleLane() Effect {
	effect, broken := s.checkLane()
	reviewedTutorial := s.isTutorial() && s.evidence.reviewer != "" && len(s.files.changed) > 0
	if effect == nil && broken == nil && reviewedTutorial {
		effect, broken = s.checkTutorial("reviewer")
	}
	if broken != nil {
		return End(failed(broken.cause, "%s", broken.because))
	}
	return effect
}

// tutorialForReview has a tutorial run once more, apart from its author, for the reviewer to read.
func (s *State) tutorialForReview() Effect {
	if !s.isTutorial() {
		return nil
	}
	effect, _ := s.checkTutorial("reviewer")
	return effect
}

// testOutOfAttempts names a test that still fails and has had all its attempts, or is empty.
func (s *State) testOutOfAttempts() string {
	if p := s.evidence.proof; p != nil && s.rules() != nil {
		for _, f := range p.Blocking() {
			if name := cmp.Or(f.Test, string(f.Kind)); len(s.lane.attempts[name]) >= maxAttempts {
				return name
			}
		}
	}
	return ""
}

const (
	testFirstNote = "This project wants red before green. First change only tests, so that one fails for want of your change; then write the code."

	hypothesisNote = "That was your last attempt at %s, which still fails. Stop: call no tool, and say in one line what you now believe the cause is."
)

func strayNote(strays, paths []string) string {
	return fmt.Sprintf("The task is not done. You changed %s, and this task may change only %s, with lock files and generated files that no other task holds. "+
		"Put those files back as they were. If the task cannot be done within its paths, file a decision or give up.", someOf(strays), strings.Join(paths, ", "))
}

func tutorialNote(run *event.TutorialRun) string {
	return "The task is not done. tenon ran the tutorial's `console` and `sh` blocks, in order, in one shell in a fresh copy. " + run.Failure
}

func someOf(names []string) string { return wording.List(names, 20) }

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

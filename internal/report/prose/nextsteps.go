package prose

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem/install"
)

// Step is something to do about a run or a loop. With no Command there is nothing to type, and Why says so.
type Step struct{ Command, Why string }

// stepLines returns a line for each step. Their comments are aligned, except behind a very long command.
func stepLines(steps []Step) (lines []string) {
	const leastWidth, mostWidth = 28, 40
	width := leastWidth
	for _, step := range steps {
		if len(step.Command) <= mostWidth {
			width = max(width, len(step.Command))
		}
	}
	for _, step := range steps {
		line := step.Why
		if step.Command != "" {
			line = fmt.Sprintf("%-*s  # %s", width, step.Command, step.Why)
		}
		lines = append(lines, Plain(line))
	}
	return lines
}

func stepOf(why, format string, args ...any) Step {
	return Step{"tenon " + fmt.Sprintf(format, args...), why}
}

func seeChange(r event.Receipt) Step { return stepOf("see the change", "diff %s", r.Run) }

func tellModel(r event.Receipt, why string) Step { return stepOf(why, `msg %s "..."`, r.Run) }

// NextSteps lists what makes sense now. The first is the step to take, and there always is one.
// IsOnGitHub says whether a pull request could be opened for the run's change.
func NextSteps(r event.Receipt, isOnGitHub bool) []Step {
	var steps []Step
	whole, isAttempt := event.WholeOf(r.Run)
	switch {
	case isAttempt:
		steps = []Step{stepOf("see the run that this attempt belongs to", "show %s", whole)}
	case r.Loop != "" && r.Status != event.Running:
		steps = []Step{stepOf("see how its task stands in the loop", "board %s", r.Loop)}
	case r.Status == event.Succeeded && len(r.Files) > 0:
		return stepsWithChange(r, isOnGitHub)
	default:
		steps = stepsToGoOn(r)
	}
	if len(r.Files) > 0 {
		steps = append(steps, seeChange(r))
	}
	if !isAttempt {
		steps = append(steps, undoSteps(r)...)
	}
	return steps
}

// LandingSteps take the place of NextSteps for a change that a loop has been given to land. With no loop, one is about to start.
func LandingSteps(r event.Receipt, loop string) []Step {
	if loop == "" {
		return []Step{{Why: "nothing to type: tenon now lands the change, as --merge asks"}}
	}
	return []Step{stepOf("see how its landing went", "board %s", loop), seeChange(r)}
}

// onlyJudged reports whether the run's files are the user's own change, which it has only proved and reviewed.
func onlyJudged(r event.Receipt) bool { return r.Blueprint == "critic" }

func undoSteps(r event.Receipt) []Step {
	if len(r.Files) == 0 || r.Worktree != nil || r.Status == event.Running || onlyJudged(r) {
		return nil
	}
	return []Step{stepOf("put the files back", "undo %s", r.Run)}
}

// stepsWithChange are for a run that has succeeded. A change that cannot be trusted as it is must be read first.
func stepsWithChange(r event.Receipt, isOnGitHub bool) []Step {
	if onlyJudged(r) {
		return []Step{seeChange(r)}
	}
	land := stepOf("commit it on your branch", "land %s", r.Run)
	steps := []Step{land, seeChange(r)}
	if judgeRun(&r).advice != trustIt {
		steps = []Step{stepOf("read the change before you land it", "diff %s", r.Run), land}
	}
	if isOnGitHub {
		steps = append(steps, stepOf("open a pull request", "land %s --merge pr", r.Run))
	}
	if r.Worktree != nil && r.Worktree.Commit != "" {
		steps = append(steps, Step{"git merge " + r.Worktree.Branch, "take its branch as it is"})
	}
	return slices.Concat(steps, []Step{tellModel(r, "ask for more")}, undoSteps(r))
}

// stepsToGoOn are for a run that has no finished change.
func stepsToGoOn(r event.Receipt) []Step {
	resume := func(why, flags string) []Step {
		return []Step{{strings.TrimSpace("tenon resume " + r.Run + " " + flags), why}}
	}
	switch {
	case r.Status == event.Running:
		return []Step{stepOf("follow it", "logs %s -f", r.Run), stepOf("stop it", "stop %s", r.Run)}
	case r.Cause == event.CauseQuestion:
		return []Step{answerStep(r)}
	case r.Cause == event.CauseProof && r.Proof != nil:
		return stepsAfterProof(r)
	case r.Cause == event.CauseBudget:
		return resume("go on with a larger budget", fmt.Sprintf("--max-cost %g", math.Max(1, math.Ceil(2*r.MaxCostUSD))))
	case r.Cause == event.CauseTokens:
		return resume("go on with a larger limit", "--max-tokens N")
	case r.Cause == event.CauseQuota:
		return resume("once there is quota; or add --wait-for-quota or --model", "")
	case r.Cause == event.CauseError:
		return resume("once the cause is mended; or add --model", "")
	case slices.Contains([]event.Cause{event.CauseWorkspace, event.CauseCommit, event.CauseEnvironment}, r.Cause):
		return resume("once the cause is mended", "")
	case r.Resumable():
		return resume("go on", "")
	case r.Status == event.Failed:
		return stepsAfterFailure(r)
	}
	return []Step{tellModel(r, "ask for more")}
}

func answerStep(r event.Receipt) Step {
	switch q := r.Question; {
	case q != nil && q.Kind == event.AskReview:
		return stepOf("go on, or give feedback in the quotes", `respond %s ""`, r.Run)
	case q != nil && q.Kind == event.AskAccept:
		return stepOf("yes accepts it, no fails the run; or say what to do instead", "respond %s ANSWER", r.Run)
	}
	answer, why := answerHint(r.Question)
	return stepOf(why, "respond %s %s", r.Run, answer)
}

// stepsAfterProof are for a run that its proof has failed. Accepting a finding is never the first.
func stepsAfterProof(r event.Receipt) []Step {
	p := r.Proof
	accept := func(why string, findings []event.Finding) Step {
		return stepOf(why, "resume %s --accept %s", r.Run, idList(findings))
	}
	unchecked := stepOf("take the change unchecked", "resume %s --require none", r.Run)
	switch cures := CureFlags(p); {
	case onlyLacksTests(p) && cures != "":
		return []Step{stepOf("let the tests have what they need", "resume %s %s", r.Run, cures), unchecked}
	case onlyLacksTests(p):
		return []Step{stepOf("once the tests can be run; or add --check", "resume %s", r.Run), unchecked}
	case p.Verdict == event.Suspect && len(p.Blocking()) > 0:
		return []Step{tellModel(r, "tell the model what to do instead"), accept("if the task really asks for that", p.Blocking())}
	case p.Standing() == event.Partial:
		return []Step{tellModel(r, "tell the model how to test those functions"), accept("if they need no test", p.Against(event.Proven))}
	}
	return []Step{tellModel(r, "go on with more guidance"), stepOf("check again, if the machine was at fault", "resume %s", r.Run)}
}

// onlyLacksTests reports whether nothing stands against a change but that some of its tests could not be run.
func onlyLacksTests(p *event.Proof) bool {
	return len(p.Blocking()) == 0 && slices.ContainsFunc(p.Findings, event.Finding.LeavesUnchecked)
}

// stepsAfterFailure are for a run that a plain resume would not take up.
func stepsAfterFailure(r event.Receipt) []Step {
	if r.Cause == event.CauseUnchanged && IsQuestion(r.Task) {
		return []Step{{AskCommand(r.Task), "for a question; run is for changes"}, tellModel(r, "ask for a change")}
	}
	steps := []Step{tellModel(r, "go on with more guidance"), stepOf("see what happened", "logs %s", r.Run)}
	if r.Cause.BlamesAuthor() && r.Escalation == nil && !onlyJudged(r) {
		steps = append(steps, stepOf("let a stronger model take over", "resume %s --escalate MODEL", r.Run))
	}
	return steps
}

// AskCommand returns the command that answers a question. One that does not fit on a line is left for the user to fill in.
func AskCommand(question string) string {
	if Line(question, 100) != question || strings.HasPrefix(question, "-") {
		return `tenon ask "..."`
	}
	return "tenon ask " + install.Quote(question)
}

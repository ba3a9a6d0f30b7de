package prose

import (
	"fmt"
	"math"
	"slices"

	"github.com/tenon/tenon/event"
)

// NextSteps lists the commands that make sense now.
func NextSteps(r event.Receipt) []string {
	var steps []string
	add := func(why, format string, args ...any) {
		steps = append(steps, fmt.Sprintf("%-36s  # %s", "tenon "+fmt.Sprintf(format, args...), why))
	}
	if len(r.Files) > 0 {
		add("see the change", "diff %s", r.Run)
	}
	if whole, isAttempt := event.WholeOf(r.Run); isAttempt {
		add("see the run that this attempt belongs to", "show %s", whole)
		return steps
	}
	if len(r.Files) > 0 && r.Worktree == nil && r.Status != event.Running && r.Blueprint != "critic" {
		add("put the files back", "undo %s", r.Run)
	}
	if r.Status == event.Succeeded && len(r.Files) > 0 && r.Loop == "" && r.Blueprint != "critic" {
		add("commit it; or add --merge pr", "land %s", r.Run)
	}
	if r.Worktree != nil && r.Worktree.Commit != "" {
		steps = append(steps, fmt.Sprintf("%-36s  # take the change", "git merge "+r.Worktree.Branch))
	}
	switch {
	case r.Status == event.Running:
		add("follow it", "logs %s -f", r.Run)
		add("stop it", "stop %s", r.Run)
	case r.Cause == event.CauseQuestion && r.Question != nil && r.Question.Kind == event.AskReview:
		add("go on, or give feedback in the quotes", `respond %s ""`, r.Run)
	case r.Cause == event.CauseQuestion:
		answer, why := answerHint(r.Question)
		add(why, "respond %s %s", r.Run, answer)
	case r.Cause == event.CauseProof && onlyLacksTests(r.Proof):
		if cures := CureFlags(r.Proof); cures != "" {
			add("let the tests have what they need", "resume %s %s", r.Run, cures)
		} else {
			add("once the tests can be run; or add --check", "resume %s", r.Run)
		}
		add("or take the change unchecked", "resume %s --require none", r.Run)
	case r.Cause == event.CauseProof && r.Proof.Verdict == event.Suspect && len(r.Proof.Blocking()) > 0:
		add("if the task really asks for that", "resume %s --accept %s", r.Run, idList(r.Proof.Blocking()))
		add("or tell the model what to do instead", `msg %s "..."`, r.Run)
	case r.Cause == event.CauseProof && r.Proof.Standing() == event.Partial:
		add("if those functions need no test", "resume %s --accept %s", r.Run, idList(r.Proof.Against(event.Proven)))
		add("or tell the model how to test them", `msg %s "..."`, r.Run)
	case r.Cause == event.CauseProof:
		add("go on with more guidance", `msg %s "..."`, r.Run)
		add("or check again, if the machine was at fault", "resume %s", r.Run)
	case r.Cause == event.CauseBudget:
		add("go on with a larger budget", "resume %s --max-cost %g", r.Run, math.Max(1, math.Ceil(2*r.MaxCostUSD)))
	case r.Cause == event.CauseTokens:
		add("go on with a larger limit", "resume %s --max-tokens N", r.Run)
	case r.Cause == event.CauseQuota:
		add("once there is quota; or add --wait-for-quota or --model", "resume %s", r.Run)
	case r.Cause == event.CauseError, r.Cause == event.CauseWorkspace, r.Cause == event.CauseCommit, r.Cause == event.CauseEnvironment:
		add("once the cause is mended", "resume %s", r.Run)
	case r.Resumable():
		add("go on", "resume %s", r.Run)
	case r.Status == event.Failed:
		add("see what happened", "logs %s", r.Run)
		add("go on with more guidance", `msg %s "..."`, r.Run)
		if r.Cause.BlamesAuthor() && r.Escalation == nil && r.Blueprint != "critic" {
			add("or let a stronger model take over", "resume %s --escalate MODEL", r.Run)
		}
	default:
		add("ask for more", `msg %s "..."`, r.Run)
	}
	return steps
}

// onlyLacksTests reports whether nothing stands against a change but that some of its tests could not be run.
func onlyLacksTests(p *event.Proof) bool {
	return len(p.Blocking()) == 0 && slices.ContainsFunc(p.Findings, event.Finding.LeavesUnchecked)
}

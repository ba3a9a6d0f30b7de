package prose

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/price"
)

const labelWidth = 9

// Receipt writes how a run stands and what to do next.
func Receipt(w io.Writer, style Style, r event.Receipt) {
	fmt.Fprintln(w, Headline(style, r))
	styled := func(label, value string) {
		if value != "" {
			value = strings.TrimLeft(indent(value, strings.Repeat(" ", labelWidth+2)), " ")
			fmt.Fprintf(w, "  %s%s\n", style.Dim(fmt.Sprintf("%-*s", labelWidth, label)), value)
		}
	}
	row := func(label, value string) { styled(label, Plain(value)) }
	row("why", r.Reason)
	if q := r.Question; q != nil {
		row("text", q.Document)
		row("options", optionList(q.Options))
	}
	row("task", Line(r.Task, 100))
	row("folder", r.Dir)
	row("branch", branchRow(r.Worktree))
	if r.Contradicted {
		row("claim", r.Summary+"\n(The proof does not bear this out.)")
	} else {
		row("summary", r.Summary)
	}
	if r.Output != nil {
		row("answer", r.Output.Content)
		row("with", strings.Join(r.Output.Artifacts, "\n"))
	}
	row("files", filesRow(r))
	styled("proof", proofRow(style, r))
	row("review", reviewRow(r))
	row("stages", strings.Join(r.Stages, " > "))
	row("workers", workersRow(r))
	row("agent", agentsRow(r))
	row("models", modelsRow(r))
	row("tokens", tokensRow(r))
	row("cost", strings.TrimSpace(costRow(r)+"\n"+strings.Replace(r.CostNote, ". ", ".\n", 1)))
	for _, f := range r.Flags {
		if f.Flag != event.FlagShellEdits {
			row("note", DescribeFlag(f))
		}
	}
	row("sandbox", sandboxRow(r))
	if len(r.NotRestorable) > 0 && len(r.Files) > 0 {
		row("undo", "cannot restore these ignored files, which were too large to save: "+fileList(r.NotRestorable))
	}
	row("next", strings.Join(NextSteps(r), "\n"))
}

// Headline is a run in one line.
func Headline(style Style, r event.Receipt) string {
	paint := style.Warn
	switch r.Status {
	case event.Succeeded:
		paint = style.Good
	case event.Failed:
		paint = style.Bad
	}
	cost := Cost(r.CostUSD)
	if r.CostUSD == nil {
		cost = "cost unknown"
	}
	status := string(r.Status)
	if r.Status == event.Succeeded && r.Proof != nil && len(r.Files) > 0 {
		status += ", " + string(r.Proof.Standing())
		if r.Proof.Verdict == event.Suspect {
			status += " with accepted findings"
		}
		if r.Proof.Unchecked() {
			paint = style.Warn
		}
	}
	return fmt.Sprintf("%s  run %s, %s, %s, %s", style.Bold(paint(Line(status, 60))), r.Run,
		Count(r.Turns, "turn"), Duration(time.Duration(r.Seconds*float64(time.Second))), cost)
}

func filesRow(r event.Receipt) string {
	if len(r.Files) == 0 && r.Undone {
		return "none changed: the run's work was undone"
	}
	if len(r.Files) == 0 {
		return "none changed"
	}
	var paths []string
	for _, path := range r.Files {
		paths = append(paths, Line(path, 200))
	}
	return fileList(paths)
}

func modelsRow(r event.Receipt) string {
	var names []string
	for _, s := range r.Spending {
		if !slices.Contains(names, s.Model) && !unreported(s) {
			names = append(names, s.Model)
		}
	}
	return strings.Join(names, ", ")
}

func tokensRow(r event.Receipt) string {
	u := r.Usage
	text := fmt.Sprintf("%s in, %s cache read, %s cache write, %s out", Tokens(u.Input), Tokens(u.CacheRead), Tokens(u.CacheWrite), Tokens(u.Output))
	switch {
	case r.UsageIncomplete && u.Total() == 0:
		return "unknown"
	case r.UsageIncomplete:
		return "at least " + text
	case u.Total() == 0:
		return ""
	}
	return text
}

// knownCost adds up what is known, names the models of the rest, and counts the calls without usage.
func knownCost(r event.Receipt) (usd float64, unknown []string, unmetered int) {
	for _, s := range r.Spending {
		if unreported(s) {
			continue
		}
		unmetered += s.Unmetered
		if s.CostUSD != nil {
			usd += *s.CostUSD
		} else if !slices.Contains(unknown, s.Model) {
			unknown = append(unknown, s.Model)
		}
	}
	return usd, unknown, unmetered
}

func costRow(r event.Receipt) string {
	usd, unknown, unmetered := knownCost(r)
	text := price.Format(usd) + " of " + price.Format(r.MaxCostUSD)
	if len(unknown) > 0 {
		text = "unknown for " + strings.Join(unknown, ", ")
		if usd > 0 {
			text += "; " + price.Format(usd) + " for the rest"
		}
	}
	if r.UsageIncomplete && usd == 0 && len(unknown) == 0 {
		text = incompleteUsage(r)
	} else if r.UsageIncomplete {
		text += " so far; the total is " + incompleteUsage(r)
	}
	if unmetered > 0 {
		text += fmt.Sprintf("; %s reported no usage and may have been billed", Count(unmetered, "call"))
	}
	return text
}

// NextSteps lists the commands that make sense now.
func NextSteps(r event.Receipt) []string {
	var steps []string
	add := func(why, format string, args ...any) {
		steps = append(steps, fmt.Sprintf("%-36s  # %s", "tenon "+fmt.Sprintf(format, args...), why))
	}
	if len(r.Files) > 0 {
		add("see the change", "diff %s", r.Run)
	}
	if len(r.Files) > 0 && r.Worktree == nil && r.Status != event.Running && r.Blueprint != "critic" {
		add("put the files back", "undo %s", r.Run)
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
		add("if the task really asks for that", "resume %s --accept %s", r.Run, strings.Join(openFindings(r.Proof), ","))
		add("or tell the model what to do instead", `msg %s "..."`, r.Run)
	case r.Cause == event.CauseProof:
		add("go on with more guidance", `msg %s "..."`, r.Run)
		add("or check again, if the machine was at fault", "resume %s", r.Run)
	case r.Cause == event.CauseBudget:
		add("go on with a larger budget", "resume %s --max-cost %g", r.Run, math.Max(1, math.Ceil(2*r.MaxCostUSD)))
	case r.Cause == event.CauseTokens:
		add("go on with a larger limit", "resume %s --max-tokens N", r.Run)
	case r.Cause == event.CauseQuota:
		add("once there is quota; or add --wait-for-quota or --model", "resume %s", r.Run)
	case r.Cause == event.CauseError, r.Cause == event.CauseWorkspace, r.Cause == event.CauseCommit:
		add("once the cause is mended", "resume %s", r.Run)
	case r.Resumable():
		add("go on", "resume %s", r.Run)
	case r.Status == event.Failed:
		add("see what happened", "logs %s", r.Run)
		add("go on with more guidance", `msg %s "..."`, r.Run)
	default:
		add("ask for more", `msg %s "..."`, r.Run)
	}
	return steps
}

// onlyLacksTests reports whether nothing stands against a change but that some of its tests could not be run.
func onlyLacksTests(p *event.Proof) bool {
	return len(p.Blocking()) == 0 && slices.ContainsFunc(p.Findings, event.Finding.LeavesUnchecked)
}

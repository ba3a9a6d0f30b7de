package prose

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/price"
)

const labelWidth = 9

// Receipt writes whether to trust a run's change, how the run stands, and what to do next. It offers no pull request.
func Receipt(w io.Writer, style Style, r event.Receipt) {
	ReceiptWith(w, style, r, NextSteps(r, false))
}

// ReceiptWith is Receipt for a caller that knows better what comes next.
func ReceiptWith(w io.Writer, style Style, r event.Receipt, steps []Step) {
	fmt.Fprintln(w, Opening(style, r))
	styled := func(label, value string) { writeRow(w, style, label, value) }
	row := func(label, value string) { styled(label, Plain(value)) }
	row("why", r.Reason)
	if q := r.Question; q != nil {
		row("text", q.Document)
		row("options", optionList(q.Options))
	}
	row("task", Line(r.Task, 100))
	// An attempt's folder and branch last only until its run has chosen.
	_, isAttempt := event.WholeOf(r.Run)
	if !isAttempt || r.Status == event.Running {
		row("folder", r.Dir)
		row("branch", branchRow(r.Worktree))
	}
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
	row("others", othersRow(r))
	styled("proof", proofRow(style, r))
	styled("strength", strings.Join(StrengthRows(style, r.Proof), "\n"))
	row("review", reviewRow(r))
	row("stages", strings.Join(r.Stages, " > "))
	row("attempts", attemptsRow(r))
	row("takeover", takeoverRow(r))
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
	row("undo", undoRow(r))
	WriteSteps(w, style, steps)
}

// writeRow leaves out a row that has no value.
func writeRow(w io.Writer, style Style, label, value string) {
	if value != "" {
		value = strings.TrimLeft(indent(value, strings.Repeat(" ", labelWidth+2)), " ")
		fmt.Fprintf(w, "  %s%s\n", style.Dim(fmt.Sprintf("%-*s", labelWidth, label)), value)
	}
}

// WriteSteps ends a receipt or a board. The first step is the one to take, so it is written last and apart.
func WriteSteps(w io.Writer, style Style, steps []Step) {
	lines := stepLines(steps)
	var others []string
	for _, line := range lines[1:] {
		others = append(others, style.Dim(line))
	}
	writeRow(w, style, "also", strings.Join(others, "\n"))
	fmt.Fprintln(w)
	writeRow(w, style, "next", style.Bold(lines[0]))
}

// Opening begins a receipt: whether to trust the change, and then the run in one line.
func Opening(style Style, r event.Receipt) string {
	return judgeRun(&r).painted(style) + "\n\n" + headline(style, r)
}

func headline(style Style, r event.Receipt) string {
	paint := style.forStatus(r.Status)
	cost := Cost(r.CostUSD)
	if r.CostUSD == nil {
		cost = "cost unknown"
	}
	status := string(r.Status)
	if r.Status == event.Succeeded && r.Proof != nil && len(r.Files) > 0 {
		status += ", " + string(r.Proof.Standing())
		if r.Proof.Verdict != r.Proof.Standing() {
			status += " with accepted findings"
		}
		if r.ProofOutdated() {
			status += " before the files last changed"
		}
		if judgeRun(&r).advice != trustIt {
			paint = style.Warn
		}
	}
	return fmt.Sprintf("%s  run %s, %s, %s, %s", style.Bold(paint(Line(status, 90))), r.Run,
		Count(r.Turns, "turn"), Seconds(r.Seconds), cost)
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
		text += assumedNote(r)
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

// undoRow names what was too large to save, if the run has probably changed it. Other large data is protected from the run,
// so that leaves the packages which it installed in the user's own folder, and those show in a manifest or a lock file.
func undoRow(r event.Receipt) string {
	namesPackages := func(file string) bool { return ecosystem.IsManifest(file) || ecosystem.IsLockFile(file) }
	if len(r.NotRestorable) == 0 || r.Worktree != nil || !slices.ContainsFunc(r.Files, namesPackages) {
		return ""
	}
	return "cannot take back packages that the run installed, as these were too large to save: " + fileList(r.NotRestorable)
}

// othersRow names the files that someone else changed during the run.
func othersRow(r event.Receipt) string {
	if len(r.ChangedByOthers) == 0 {
		return ""
	}
	text := "changed by someone else meanwhile: " + fileList(r.ChangedByOthers)
	if len(r.Mixed) > 0 {
		text += "\ntheir edits cannot be parted from the run's in: " + fileList(r.Mixed)
	}
	return text
}

package prose

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/wording"
	"github.com/tenon/tenon/internal/tool"
	"github.com/tenon/tenon/price"
)

const lineWidth = 140

// Log turns a run's events, given in order, into lines.
type Log struct {
	Style Style
	// Full shows whole texts and results in place of their first line.
	Full bool

	model string
	// unpriced lists the models whose lack of a price has been warned of.
	unpriced []string
	// lastWarningKey is the key of the last diagnostic that was shown as a warning.
	lastWarningKey string
	// findings are those of the newest proof.
	findings []event.Finding
}

// Lines returns what to show for an event, with no final newline. It is empty for most bookkeeping.
func (l *Log) Lines(e event.Event) string {
	switch b := e.Body.(type) {
	case *event.RunStarted:
		if b.Blueprint != "default" {
			return l.heading("run "+e.Run, b.Blueprint+", in "+b.Dir, b.Setup)
		}
		return l.heading("run "+e.Run, "in "+b.Dir, b.Setup)
	case *event.RunQueued:
		return "run " + e.Run + " waits for a free place"
	case *event.RunMoved:
		return Line("moved to "+b.Dir, lineWidth)
	case *event.RunResumed:
		l.model = ""
		return l.heading("run "+e.Run, "resumed", b.Setup)
	case *event.StageEntered:
		if b.Visit > 1 {
			return l.Style.Bold(Line(fmt.Sprintf("stage %s, for the %s time", b.Stage, ordinal(b.Visit)), lineWidth))
		}
		return l.Style.Bold(Line("stage "+b.Stage, lineWidth))
	case *event.ToolStarted:
		return "  " + Line(b.Call.Name, 40) + " " + strings.TrimLeft(l.text(CallSubject(b), "    "), " ")
	case *event.ToolFinished:
		return l.result(b)
	case *event.Checkpoint:
		return l.changes(b)
	case *event.NoteAdded:
		return l.note(b)
	case *event.Flagged:
		if b.Flag != event.FlagShellEdits {
			return l.warning(DescribeFlag(*b))
		}
	case *event.RegionWritten:
		if len(b.Files) > 0 {
			return l.Style.Dim(l.text(b.Region+" from "+fileList(b.Files), "  "))
		}
	case *event.Notice:
		return l.warning(b.Text)
	case *event.MessageReceived:
		return l.text("message: "+b.Text, "  ")
	case *event.QuestionAsked:
		return l.question(b)
	case *event.PointDecided:
		return l.Style.Dim(l.text(b.Point+": "+string(b.Decision), "  "))
	case *event.QuestionAnswered:
		if b.SetAside {
			return l.Style.Dim(l.text("The message takes the place of an answer.", "  "))
		}
		if b.Unanswered {
			return l.warning("Nobody answered.")
		}
		return l.Style.Dim(l.text("answer: "+b.Answer, "  "))
	case *event.ContextCompacted:
		return l.Style.Dim(l.text("shortened the conversation: "+b.Reason, "  "))
	}
	return cmp.Or(l.modelLines(e), l.evidenceLines(e), l.agentLines(e), l.workerLines(e), l.contestLines(e))
}

func (l *Log) evidenceLines(e event.Event) string {
	switch b := e.Body.(type) {
	case *event.BaselineRun:
		return l.Style.Dim(l.text(b.Text, "  "))
	case *event.ProjectDescribed:
		if l.Full {
			return l.Style.Dim(l.text(b.Text, "  "))
		}
	case *event.ProofStarted:
		return l.Style.Bold("proof") + ": tenon runs the checks itself"
	case *event.ProofFinished:
		l.findings = b.Proof.Findings
		var findings strings.Builder
		ProofFindings(&findings, l.Style, &b.Proof, l.Full)
		if strength := StrengthLine(&b.Proof); strength != "" {
			findings.WriteString("  " + l.Style.Dim(strength))
		}
		return indent(strings.TrimRight(ProofHeadline(l.Style, &b.Proof)+"\n"+findings.String(), "\n"), "  ")
	case *event.FindingAccepted:
		return l.text(fmt.Sprintf("%s accepted by the %s: %s", nameAmong(l.findings, b.ID), b.By, b.Reason), "  ")
	case *event.ReviewOpened:
		if b.Parts > 1 {
			return l.Style.Dim(fmt.Sprintf("  part %d of %d of the diff", b.Part, b.Parts))
		}
	case *event.ReviewFinished:
		return indent(Plain(describeReview(&b.Review)), "  ")
	case *event.Committed:
		return l.text("committed "+b.Commit, "")
	}
	return ""
}

func (l *Log) modelLines(e event.Event) string {
	switch b := e.Body.(type) {
	case *event.ModelDescribed:
		if b.Model.Price == nil {
			return l.warning(unpricedWarning(b.Model.Name, b.Model.PricedLike, b.Model.AssumedPrice != nil && !b.Model.SelfHosted))
		}
	case *event.ModelRequested:
		if b.Model != l.model && b.Purpose != event.ForSummary {
			l.model = b.Model
			return l.Style.Dim(l.text("model "+b.Model, "  "))
		}
	case *event.ModelReplied:
		if text := strings.TrimSpace(b.Message.Text()); text != "" && (l.Full || b.Purpose != event.ForSummary) {
			return l.Style.Dim(l.text("> "+text, "  "))
		}
	case *event.ModelFailed:
		return l.warning(b.Error)
	case *event.ModelSwitched:
		return l.warning(fmt.Sprintf("Switching from %s to %s.", b.From, b.To))
	case *event.WaitStarted:
		if b.Fault == event.FaultQuota {
			return l.warning(fmt.Sprintf("Waiting for quota: trying again in %s.", Duration(b.Until.Sub(e.Time))))
		}
		return l.warning(fmt.Sprintf("Retrying in %s (attempt %d).", Duration(b.Until.Sub(e.Time)), b.Attempt))
	}
	return ""
}

// CallSubject returns what a call is about, such as its file or its command.
func CallSubject(b *event.ToolStarted) string { return cmp.Or(b.Subject, tool.Caption(b.Call)) }

func (l *Log) heading(title, detail string, setup event.Setup) string {
	sandbox := "commands run in a sandbox"
	if setup.Sandbox == "off" {
		sandbox = "commands run with all your rights"
	}
	return fmt.Sprintf("%s: %s, limit %s; %s", l.Style.Bold(title), Line(detail, 4*lineWidth), price.Format(setup.MaxCostUSD), sandbox) + agentSetupLines(setup)
}

// ordinal writes 2 as "2nd".
func ordinal(n int) string {
	suffix, isIrregular := map[int]string{1: "st", 2: "nd", 3: "rd"}[n%10]
	if !isIrregular || n%100/10 == 1 {
		suffix = "th"
	}
	return fmt.Sprint(n, suffix)
}

func (l *Log) text(text, by string) string {
	if l.Full {
		return indent(Plain(text), by)
	}
	return by + Line(text, lineWidth)
}

func (l *Log) warning(text string) string { return l.Style.Warn(indent("! "+Plain(text), "  ")) }

func (l *Log) result(b *event.ToolFinished) string {
	switch {
	case l.Full:
		return l.Style.Dim(l.text(b.Text, "    | "))
	case b.Failed && b.ExitCode != nil:
		return l.Style.Dim(fmt.Sprintf("    exit code %d", *b.ExitCode))
	case b.Failed:
		return l.Style.Dim(l.text(b.Text, "    "))
	}
	return ""
}

func (l *Log) changes(b *event.Checkpoint) string {
	if len(b.Changes) == 0 {
		return ""
	}
	var paths []string
	for _, c := range b.Changes {
		paths = append(paths, c.Path)
	}
	line := fmt.Sprintf("changed %s (saved as step %d)", fileList(paths), b.Step)
	switch {
	case b.Undo:
		line = "an undo " + line
	case b.Outside:
		line = "changed by someone else: " + fileList(paths)
	}
	return l.Style.Dim(l.text(line, "  "))
}

func (l *Log) note(b *event.NoteAdded) string {
	switch b.Kind {
	case event.NoteInstructions, event.NoteRouting, event.NoteMessage, event.NoteAnswer, event.NotePoint, event.NoteProof, event.NoteNews:
		if !l.Full {
			return ""
		}
	case event.NoteStrength:
		if !l.Full {
			return l.Style.Dim("  tenon sends the author back for better tests")
		}
	}
	return l.Style.Dim(l.text("tenon: "+b.Text, "  "))
}

// DescribeFlag says what a flag means.
func DescribeFlag(f event.Flagged) string {
	if text := describeProtection(f); text != "" {
		return text
	}
	switch f.Flag {
	case event.FlagIgnoredRemoved:
		return fmt.Sprintf("The run deleted %s, which git ignores; tenon undo brings it back.", f.Subject)
	case event.FlagIgnoredChanged:
		return fmt.Sprintf("The run changed %s, which git ignores; tenon undo puts it back.", f.Subject)
	case event.FlagOutputRemoved:
		return fmt.Sprintf("The run deleted %s, which has no copy; install or build again to get it back.", f.Subject)
	case event.FlagHistoryRemoved:
		return fmt.Sprintf("The run deleted or replaced %s; tenon undo has a copy.", f.Subject)
	}
	meaning, known := map[event.Flag]string{
		event.FlagIterationCap:    "ran out of turns, so its work may be unfinished",
		event.FlagChoiceDefaulted: "gave no clear next stage, so the first was taken",
		event.FlagGateForced:      "was let through its gate without changing a file",
		event.FlagWritesDenied:    "was not allowed to write files",
		event.FlagRegionAbandoned: "left the required region " + f.Subject + " empty",
		event.FlagOutputMissing:   "did not submit the answer that it owed",
		event.FlagItemsFailed:     "went on although some of its items failed",
		event.FlagShellEdits:      "changed files through commands",
		event.FlagProofOnly:       "had no model, and was judged by the proof alone",
		event.FlagReviewOverruled: "blocked the change, and the user overruled it",
		event.FlagSummaryFailed:   "could not get a summary of " + f.Subject,
	}[f.Flag]
	if !known {
		meaning = "was flagged"
	}
	return fmt.Sprintf("Stage %s %s (%s).", f.Stage, meaning, f.Flag)
}

func fileList(paths []string) string { return wording.List(paths, 8) }

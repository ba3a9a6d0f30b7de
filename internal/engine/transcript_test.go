package engine

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/tool"
)

// In scripts and transcripts, <N> stands for N bytes of filler.
var (
	fillerMark = regexp.MustCompile(`<\d+>`)
	fillerRun  = regexp.MustCompile(`~+`)
)

func expand(text string) string {
	return fillerMark.ReplaceAllStringFunc(text, func(mark string) string {
		n, _ := strconv.Atoi(strings.Trim(mark, "<>"))
		return strings.Repeat("~", n)
	})
}

func oneLine(text string, limit int) string {
	text = fillerRun.ReplaceAllStringFunc(text, func(run string) string { return fmt.Sprintf("<%d>", len(run)) })
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > limit {
		return text[:limit] + "…"
	}
	return text
}

// transcript gives a line for each event of interest, and what is in shown after the event of that seq.
func transcript(journal []event.Event, shown map[int64]string) string {
	var out strings.Builder
	for _, e := range journal {
		if line := cmp.Or(turnLine(e), runLine(e), evidenceLine(e)); line != "" {
			out.WriteString(strings.TrimRight(line, " :") + "\n")
		}
		out.WriteString(shown[e.Seq])
	}
	return out.String()
}

func runLine(e event.Event) string {
	switch b := e.Body.(type) {
	case *event.StageEntered:
		return fmt.Sprintf("enter %s #%d", b.Stage, b.Visit)
	case *event.StageEnded:
		return fmt.Sprintf("leave %s -> %s", b.Ending, cmp.Or(b.Next, "end"))
	case *event.RunResumed:
		return "resumed"
	case *event.RunWaiting:
		return oneLine(fmt.Sprintf("waiting %s: %s", b.Cause, b.Reason), 200)
	case *event.RunEnded:
		return oneLine(fmt.Sprintf("%s %s: %s", b.Status, b.Cause, b.Reason), 240)
	case *event.Flagged:
		return fmt.Sprintf("  flag %s %s", b.Flag, b.Subject)
	case *event.QuestionAsked:
		return fmt.Sprintf("  ask %s: %s", b.Kind, oneLine(b.Prompt, 60))
	case *event.WorkerStarted:
		return "  start " + b.Item
	case *event.WorkerEnded:
		return oneLine("end "+b.Item+": "+b.Answer+b.Error, 200)
	case *event.FanOutEnded:
		return "  report: " + oneLine(b.Report, 200)
	case *event.WorkerEvent:
		e.Body = b.Body
		if line := cmp.Or(turnLine(e), runLine(e)); line != "" {
			return "    " + b.Item + "| " + strings.TrimSpace(line)
		}
	case *event.PointDecided:
		return fmt.Sprintf("  %s: %s", b.Point, b.Decision)
	case *event.RegionWritten:
		return fmt.Sprintf("  [%s] from %s: %s", b.Region, b.Source, oneLine(b.Text, 60))
	case *event.ContextCompacted:
		line := fmt.Sprintf("  rebuild, %s: -%d turns, -%d entries", b.Reason, len(b.DropTurns), len(b.DropEntries))
		for _, s := range b.Summaries {
			line += ", summary in " + s.Region
		}
		if b.ClipResults > 0 {
			line += ", results clipped"
		}
		return line
	}
	return ""
}

func evidenceLine(e event.Event) string {
	switch b := e.Body.(type) {
	case *event.ProofFinished:
		return fmt.Sprintf("  proof, %s: %s %s", b.Proof.Scope, b.Proof.Verdict, idsAndKinds(b.Proof.Findings))
	case *event.FindingAccepted:
		return fmt.Sprintf("  %s accepted by %s: %s", b.ID, b.By, b.Reason)
	case *event.ReviewOpened:
		return fmt.Sprintf("  fresh, part %d of %d", b.Part, b.Parts)
	case *event.ReviewFinished:
		return fmt.Sprintf("  review %d: %s", b.Review.Round, b.Review.Verdict)
	case *event.AgentEnded:
		return "  " + oneLine(fmt.Sprintf("%s %s %s: %s", b.Agent, b.Outcome, b.Cause, b.Text), 80)
	case *event.DecisionFiled:
		return "  decision: " + b.Decision.Question
	case *event.Committed:
		return "  committed"
	}
	return ""
}

func turnLine(e event.Event) string {
	switch b := e.Body.(type) {
	case *event.ModelRequested:
		if b.MaxOutput < usualModel("").MaxOutput {
			return "  output limit lowered"
		}
	case *event.ModelReplied:
		if b.Stop != event.Finished {
			return fmt.Sprintf("  %s %s: (%s)", b.Purpose, b.Model, b.Stop)
		}
		return fmt.Sprintf("  %s %s: %s", b.Purpose, b.Model, oneLine(messageLine(b.Message), 80))
	case *event.ModelFailed:
		if b.Window > 0 {
			return fmt.Sprintf("  %s %s: fault %s, window now %d", b.Purpose, b.Model, b.Fault, b.Window)
		}
		return fmt.Sprintf("  %s %s: fault %s", b.Purpose, b.Model, b.Fault)
	case *event.ModelSwitched:
		return "  switch to " + b.To
	case *event.WaitStarted:
		return fmt.Sprintf("  wait %s", b.Until.Sub(e.Time).Round(100*time.Millisecond))
	case *event.ToolFinished:
		label := "[" + b.Region + "] "
		if b.Region == "conversation" {
			label = ""
		}
		if b.Failed {
			label += "failed: "
		}
		return "    " + label + oneLine(b.Text, 110)
	case *event.NoteAdded:
		switch b.Kind {
		case event.NoteInstructions:
		case event.NoteIdle, event.NoteUnchanged:
			return "  note " + string(b.Kind)
		default:
			return fmt.Sprintf("  note %s: %s", b.Kind, oneLine(b.Text, 130))
		}
	}
	return ""
}

func messageLine(m event.Message) string {
	var parts []string
	for _, b := range m.Blocks {
		switch b.Kind {
		case event.CallBlock:
			parts = append(parts, fmt.Sprintf("%s(%s)", b.Call.Name, tool.Subject(*b.Call)))
		case event.ResultBlock:
			parts = append(parts, "= "+b.Result.Text)
		case event.ReasoningBlock:
			parts = append(parts, "(thinks)")
		default:
			parts = append(parts, b.Text)
		}
	}
	return strings.Join(parts, " ")
}

func showRequest(r model.Request) string {
	var out strings.Builder
	for _, m := range r.Messages {
		fmt.Fprintf(&out, "      | %.1s: %s\n", m.Role, oneLine(messageLine(m), 400))
	}
	return out.String()
}

func idsAndKinds(findings []event.Finding) string {
	var names []string
	for _, f := range findings {
		names = append(names, fmt.Sprintf("%s (%s)", f.ID, f.Kind))
	}
	return strings.Join(names, ", ")
}

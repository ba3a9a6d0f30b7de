package prose

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tenon/tenon/event"
)

// Board writes how a loop stands: what has landed, what waits for a person, what authors and reviewers noted, and what to do next.
func Board(w io.Writer, style Style, r event.LoopReport) {
	fmt.Fprintln(w, loopHeadline(style, r))
	if obstacle := Obstacle(r); obstacle != "" {
		fmt.Fprintln(w, indent(Plain(obstacle), "  "))
	}
	if len(r.Lanes) > 0 {
		fmt.Fprint(w, "\n", laneTable(r.Lanes, LaneStandings(r)))
	}
	boardSection(w, style, "Waits for you", waitingRows(r))
	notes, areNotesCut := noteRows(r.Lanes)
	boardSection(w, style, "Caveats and minor findings", notes)
	for _, l := range r.Lanes {
		if l.Concern != "" {
			fmt.Fprint(w, "\n", Concern(l.ID, l.Concern), "\n")
		}
	}
	if len(r.Requirements) > 0 {
		fmt.Fprint(w, "\n", traceTable(r.Requirements))
	}
	steps := loopSteps(r, areNotesCut)
	if len(steps) > 1 {
		fmt.Fprintln(w)
	}
	WriteSteps(w, style, steps)
}

// Concern returns a line with the planner's objection to a task.
func Concern(id, concern string) string {
	return Line("The planner's concern about "+id+": "+concern, 600)
}

func loopHeadline(style Style, r event.LoopReport) string {
	standing := LoopStanding(r)
	paint := style.forStatus(event.Status(standing))
	parts := slices.DeleteFunc([]string{r.Loop, LaneTally(r), loopCost(r)}, func(part string) bool { return part == "" })
	return style.Bold(paint(string(standing))) + "  " + strings.Join(parts, ", ")
}

func lanesThatAre(lanes []event.LaneReport, statuses ...event.LaneStatus) []event.LaneReport {
	return slices.DeleteFunc(slices.Clone(lanes), func(l event.LaneReport) bool { return !slices.Contains(statuses, l.Status) })
}

func table(head string, rows []string) string {
	var out strings.Builder
	t := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(t, strings.Join(append([]string{head}, rows...), "\n"))
	t.Flush()
	return out.String()
}

func laneTable(lanes []event.LaneReport, standings map[string]Standing) string {
	const titleWidth = 40
	var rows []string
	for _, l := range lanes {
		note := l.Reason
		switch l.Status {
		case event.LaneWorking:
			note = cmp.Or(note, l.Stage)
		case event.LaneLanding:
			note = cmp.Or(note, "landing")
		case event.LaneReady:
			note = cmp.Or(l.PRURL, l.Branch) + " " + Line(l.Title, titleWidth)
		case event.LaneMerged:
			note = fmt.Sprintf("%.10s %s %s", l.Commit, l.PRURL, cmp.Or(l.Reason, Line(l.Title, titleWidth)))
		}
		note = Line(note, 100)
		if len(l.StackedOn) > 0 {
			note += " (on top of " + strings.Join(l.StackedOn, ", ") + ")"
		}
		if l.Salvaged {
			note += " (salvaged)"
		}
		if len(l.Locks) > 0 && (l.Status == event.LaneWorking || l.Status == event.LaneLanding) {
			note += " (lock: " + strings.Join(l.Locks, ", ") + ")"
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%s\t%s", Line(l.ID, 40), standings[l.ID], cmp.Or(l.Run, "-"),
			judgedCell(l.Proof, l.ProofOutdated), judgedCell(l.Review, l.ReviewOutdated), Cost(l.CostUSD), Line(note, 140)))
	}
	return table("LANE\tSTATUS\tRUN\tPROOF\tREVIEW\tCOST\tNOTE", rows)
}

func traceTable(traces []event.Trace) string {
	var rows []string
	for _, t := range traces {
		var commits []string
		for _, c := range t.Commits {
			commits = append(commits, fmt.Sprintf("%.10s", c))
		}
		done := "no"
		if t.Done {
			done = "yes"
		}
		cells := []string{t.Requirement, done, strings.Join(t.Tasks, ", "), strings.Join(commits, ", "), strings.Join(t.Tests, ", ")}
		for i, cell := range cells {
			cells[i] = cmp.Or(Line(cell, 80), "-")
		}
		rows = append(rows, strings.Join(cells, "\t"))
	}
	return table("REQUIREMENT\tDONE\tTASKS\tCOMMITS\tTESTS", rows)
}

// Inbox writes each item so that it can be answered from its own text.
func Inbox(w io.Writer, style Style, loop string, items []event.InboxItem) {
	for _, item := range items {
		title := "blocks " + item.Lane
		body := item.Reason
		if item.Decided {
			title = "was decided in " + item.Lane + ", and awaits your approval"
		}
		if item.Decision != nil {
			body = describeDecision(item.Decision)
		}
		last := fmt.Sprintf("tenon respond %s/%s ANSWER  # %s", loop, item.ID, answersTo(item))
		if item.Closed {
			last = "Answer: " + cmp.Or(item.Answer, "none; the lane was tried again")
		}
		fmt.Fprintf(w, "%s %s (%s, %s)\n%s\n\n", style.Bold(item.ID), Plain(title), item.Cause, item.Filed.Local().Format("2006-01-02 15:04"), indent(Plain(body+"\n"+last), "  "))
	}
}

// answersTo says what answers an item takes.
func answersTo(item event.InboxItem) string {
	switch {
	case item.Decided:
		return "ok, or an objection for the record"
	case item.Decision != nil:
		return "an option's number, or your own words; or skip"
	case item.Cause == event.CauseSensitive:
		return "yes to let it through, no to drop it, or what to change"
	case item.Cause == event.CauseUntrusted:
		return "yes to work it as it now reads, or no to drop it"
	case item.Cause == event.CauseRounds:
		return "retry for as many rounds again; or skip"
	case item.Cause == event.CausePaths:
		return `what to do differently; or "merge it", to allow any path; or skip`
	case item.Cause == event.CauseProof:
		return `what to do differently; or accept, for its findings; or "merge it", to need no proving test; or skip`
	}
	return "what to do differently; or retry; or skip"
}

func describeDecision(d *event.Decision) string {
	lines := []string{d.Question, d.Context}
	for i, o := range d.Options {
		lines = append(lines, fmt.Sprintf("%d. %s: %s", i+1, o.Name, o.Consequence))
	}
	return strings.Join(append(lines, "Recommended: "+d.Recommendation+". "+d.Reason, "To undo that: "+d.Undo), "\n")
}

// LoopLine returns a line for an event of a loop, or for a notice of one of its runs. It is empty for any other event.
func LoopLine(e event.Event) string {
	var line string
	switch b := e.Body.(type) {
	case *event.LoopStarted:
		line = fmt.Sprintf("%s: %s on %s, %s, merge %s, limit %s", e.Run, b.Source, b.Main, Count(b.Setup.Lanes, "lane"), b.Merge, Limit(e))
		if b.LandsRun != "" || b.Pull != 0 { // there is one change, so the number of lanes says nothing
			line = fmt.Sprintf("%s: %s on %s, merge %s, limit %s", e.Run, b.Source, b.Main, b.Merge, Limit(e))
		}
	case *event.LoopResumed:
		line = e.Run + " goes on, limit " + Limit(e)
	case *event.PlannerStarted:
		line = "planning, in run " + b.PlannerRun
	case *event.LoopPlanned:
		line = "the plan has " + Count(len(b.Tasks), "task")
	case *event.LaneStarted:
		line = b.Lane + ": started, in run " + b.LaneRun
	case *event.LaneClaimed:
		line = b.Lane + ": claimed " + strings.Join(b.Paths, ", ")
	case *event.LaneApproved:
		line = b.Lane + ": approved"
	case *event.LaneHandedOver:
		line = fmt.Sprintf("%s: goes to a new run (%s)", b.Lane, cmp.Or(b.Subject, string(b.Why)))
	case *event.LanePublished:
		line = b.Lane + ": " + b.URL
	case *event.LaneAdopted:
		line = fmt.Sprintf("%s: takes up the commit %.10s", b.Lane, b.Commit)
	case *event.LanePushed:
		line = fmt.Sprintf("%s: the pull request is at %.10s", b.Lane, b.Commit)
	case *event.LaneWaiting:
		line = b.Lane + ": waits for " + b.Reason
	case *event.LoopHeld:
		line = b.Reason
	case *event.LaneDecided:
		line = b.Lane + ": decided " + b.Decision.Recommendation + ", on: " + b.Decision.Question
	case *event.LaneEnded:
		line = strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", b.Lane, b.Status, b.Reason), ": ")
	case *event.ItemAnswered:
		line = b.Item + " is answered: " + b.Answer
	case *event.MainChecked:
		if len(b.Broken) > 0 {
			line = "main is red: " + strings.Join(b.Broken, " ")
		}
	case *event.LoopReleased:
		line = fmt.Sprintf("released %s, at %.10s", b.Tag, b.Commit)
	case *event.Notice:
		line = "run " + e.Run + ": " + b.Text
		if strings.HasPrefix(e.Run, "loop-") {
			line = b.Text
		}
	case *event.WaitStarted:
		if b.Fault == event.FaultQuota {
			line = "run " + e.Run + " waits for quota until " + b.Until.Local().Format(time.DateTime)
		}
	}
	return Line(line, 400)
}

// LaneRows returns the loop's headline and a table of its lanes that are under way or waiting, at most that many of them.
func LaneRows(style Style, r event.LoopReport, most int) []string {
	shown := slices.Concat(lanesThatAre(r.Lanes, event.LaneWorking, event.LaneLanding), lanesThatAre(r.Lanes, event.LaneBlocked), lanesThatAre(r.Lanes, event.LanePending))
	rows := []string{loopHeadline(style, r)}
	if len(shown) > 0 {
		rows = append(rows, strings.Split(strings.TrimSuffix(laneTable(shown[:min(len(shown), most)], LaneStandings(r)), "\n"), "\n")...)
	}
	return rows
}

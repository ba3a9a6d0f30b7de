package prose

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/tenon/tenon/event"
)

// This file has the parts of a loop's board that are for a person who comes back to it.

const (
	// noteWidth is that of a line of notes, and mostWaiting how many inbox items are listed. Both keep the board to one screen.
	noteWidth   = 120
	mostWaiting = 5
)

// waitingRows say what needs a person, and how to deal with it.
func waitingRows(r event.LoopReport) (rows []string) {
	open := openItems(r)
	for _, item := range open[:min(len(open), mostWaiting)] {
		asks := "is blocked (" + strings.ReplaceAll(string(item.Cause), "_", " ") + ")"
		switch {
		case item.Decided:
			asks = "chose " + Line(item.Decision.Recommendation, 40)
		case item.Decision != nil:
			asks = "asks: " + Line(item.Decision.Question, 60)
		}
		rows = append(rows, fmt.Sprintf("%s  %s %s  # %s", item.ID, Line(item.Lane, 40), asks, answersTo(item)))
	}
	if more := len(open) - mostWaiting; more > 0 {
		rows = append(rows, fmt.Sprintf("and %d more in the inbox", more))
	}
	var pulls, branches []string
	for _, l := range lanesThatAre(r.Lanes, event.LaneReady) {
		if l.PRURL != "" {
			pulls = append(pulls, l.ID)
		} else {
			branches = append(branches, l.ID)
		}
	}
	if pulls != nil {
		rows = append(rows, Line("Pull requests to review: "+strings.Join(pulls, ", "), noteWidth))
	}
	if branches != nil {
		rows = append(rows, Line("Branches to merge: "+strings.Join(branches, ", "), noteWidth))
	}
	return rows
}

func openItems(r event.LoopReport) (open []event.InboxItem) {
	for _, item := range r.Inbox {
		if !item.Closed {
			open = append(open, item)
		}
	}
	return open
}

// noteRows give each lane a line for its authors' caveats and one for its reviewer's findings. IsCut is set if they leave something out.
func noteRows(lanes []event.LaneReport) (rows []string, isCut bool) {
	idWidth := 0
	for _, l := range lanes {
		if len(l.Caveats)+len(l.MinorFindings) > 0 {
			idWidth = max(idWidth, len(Line(l.ID, 40)))
		}
	}
	for _, l := range lanes {
		id := Line(l.ID, 40)
		for _, of := range notesOf(l) {
			more := ""
			if len(of.notes) > 1 {
				more = fmt.Sprintf(" (+%d)", len(of.notes)-1)
			}
			lead := fmt.Sprintf("%-*s  %-7s ", idWidth, id, of.who+":")
			note := Line(of.notes[0], noteWidth-len("  "+lead+more))
			rows = append(rows, lead+note+more)
			isCut = isCut || more != "" || strings.HasSuffix(note, "…")
			id = ""
		}
	}
	return rows, isCut
}

// remarks are what one party said of a lane. There is at least one.
type remarks struct {
	who   string
	notes []string
}

func notesOf(l event.LaneReport) (all []remarks) {
	if len(l.Caveats) > 0 {
		all = append(all, remarks{"author", l.Caveats})
	}
	var findings []string
	for _, f := range l.MinorFindings {
		findings = append(findings, f.Heading()+" "+f.Note)
	}
	if findings != nil {
		all = append(all, remarks{"review", findings})
	}
	return all
}

// Notes writes in full each caveat of a loop's authors, and each minor finding of its reviewers.
func Notes(w io.Writer, style Style, r event.LoopReport) {
	var blocks []string
	for _, l := range r.Lanes {
		var lines []string
		for _, of := range notesOf(l) {
			for _, note := range of.notes {
				lines = append(lines, "  "+of.who+": "+strings.TrimLeft(indent(Plain(note), "          "), " "))
			}
		}
		if lines != nil {
			blocks = append(blocks, fmt.Sprintf("%s  %s (%s)\n%s", style.Bold(Plain(l.ID)), Line(l.Title, 80), l.Status, strings.Join(lines, "\n")))
		}
	}
	fmt.Fprintln(w, cmp.Or(strings.Join(blocks, "\n\n"), "No author of "+r.Loop+" has a caveat, and no reviewer a minor finding."))
}

// boardSection leaves out one that has no rows.
func boardSection(w io.Writer, style Style, title string, rows []string) {
	if len(rows) > 0 {
		fmt.Fprintf(w, "\n%s\n%s\n", style.Bold(title), indent(strings.Join(rows, "\n"), "  "))
	}
}

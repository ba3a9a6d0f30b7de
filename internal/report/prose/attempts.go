package prose

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tenon/tenon/event"
)

// contestLines shows attempts and a takeover.
func (l *Log) contestLines(e event.Event) string {
	switch b := e.Body.(type) {
	case *event.AttemptsStarted:
		return l.text(fmt.Sprintf("%d authors work apart; follow one with tenon logs %s -f", len(b.Runs), b.Runs[0]), "  ")
	case *event.AttemptReported:
		if b.Attempt.Status != event.Running {
			return l.text(b.Attempt.Run+" "+describeAttempt(b.Attempt), "  ")
		}
	case *event.AttemptsRanked:
		return indent(Plain(b.Attempts[0].Run+" is the best: "+b.Why), "  ")
	case *event.Escalated:
		return l.warning(fmt.Sprintf("%s takes over from %s: %s", b.To, b.From, Line(b.Why, 4*lineWidth)))
	}
	return ""
}

func describeAttempt(a event.Attempt) string {
	state := string(cmp.Or(a.Verdict, "passed"))
	if a.Status != event.Succeeded {
		state = string(a.Status)
	}
	text := state + ", " + Count(a.Turns, "turn")
	if cost := a.CostUSD(); cost != nil {
		text += ", " + Cost(cost)
	}
	if a.Reason != "" {
		return text + ": " + Line(a.Reason, lineWidth)
	}
	return text + describeRivals(a.Rivals)
}

func describeRivals(rivals []event.RivalTests) string {
	var all event.RivalTests
	for _, tests := range rivals {
		all.Passed += tests.Passed
		all.Failed += tests.Failed
		all.NotRun += tests.NotRun
		all.Failing = append(all.Failing, tests.Failing...)
	}
	if all.Total() == 0 {
		return ""
	}
	text := fmt.Sprintf("; of the others' tests it passes %d", all.Passed)
	if all.Failed > 0 {
		text += fmt.Sprintf(" and fails %d (%s)", all.Failed, Line(strings.Join(all.Failing, ", "), 80))
	}
	if all.NotRun > 0 {
		text += fmt.Sprintf(", and %d cannot be built with it", all.NotRun)
	}
	return text
}

func attemptsRow(r event.Receipt) string {
	var lines []string
	for _, a := range r.Attempts {
		lines = append(lines, a.Run+" "+describeAttempt(a))
	}
	if r.WhyBest != "" {
		lines = append(lines, r.Attempts[0].Run+" is the best: "+r.WhyBest)
	}
	return strings.Join(lines, "\n")
}

func takeoverRow(r event.Receipt) string {
	if e := r.Escalation; e != nil {
		return fmt.Sprintf("%s took over from %s: %s", e.To, e.From, Line(e.Why, 2*lineWidth))
	}
	return ""
}

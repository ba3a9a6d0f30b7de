package prose

import (
	"fmt"
	"strings"

	"github.com/tenon/tenon/event"
)

// workerLines shows a fan-out. A worker's lines are those of a run, each after its item's id.
func (l *Log) workerLines(e event.Event) string {
	switch b := e.Body.(type) {
	case *event.FanOutStarted:
		return "  split into " + Count(len(b.Items), "item")
	case *event.WorkerEnded:
		if b.Error != "" {
			return l.warning(fmt.Sprintf("Item %s failed: %s", b.Item, b.Error))
		}
		return l.text("item "+b.Item+" is done", "  ")
	case *event.WorkerEvent:
		e.Body = b.Body
		switch b.Body.(type) {
		case *event.QuestionAsked, *event.ModelDescribed: // the run puts the question itself, and warns of a model once
			return ""
		}
		return WorkerLines(b.Item, l.Lines(e))
	}
	return ""
}

// WorkerLines puts an item's id before each of its worker's lines, if there are any.
func WorkerLines(item, lines string) string {
	if lines == "" {
		return ""
	}
	return indent(lines, "  ["+Line(item, 30)+"] ")
}

func workersRow(r event.Receipt) string {
	if len(r.Workers) == 0 {
		return ""
	}
	var failures []string
	for _, w := range r.Workers {
		if w.Error != "" {
			failures = append(failures, Line(w.Item+" failed: "+w.Error, lineWidth))
		}
	}
	return strings.TrimSpace(fmt.Sprintf("%d of %s done\n%s", len(r.Workers)-len(failures), Count(len(r.Workers), "item"), strings.Join(failures, "\n")))
}

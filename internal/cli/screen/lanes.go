package screen

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/tenon/tenon/event"
)

const (
	tableInterval = 500 * time.Millisecond
	// tableRows keeps the table on a small screen, where one that scrolled could not be erased.
	tableRows = 16
)

// Lanes shows a loop as it goes. On a terminal it keeps a table of the lanes below the log. It is safe for concurrent use.
type Lanes struct {
	mu    sync.Mutex
	out   io.Writer
	style Style
	// drawn counts the table's lines on the screen.
	drawn int
}

// NewLanes starts a display.
func NewLanes(out io.Writer, style Style) *Lanes { return &Lanes{out: out, style: style} }

// Show draws the table until the function that it returns is called.
func (l *Lanes) Show(report func() event.LoopReport) (remove func()) {
	stop := make(chan struct{})
	ticks := time.NewTicker(tableInterval)
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for l.style {
			select {
			case <-stop:
				l.replace("", nil)
				return
			case <-ticks.C:
				l.replace("", l.rows(report()))
			}
		}
	})
	return func() {
		close(stop)
		drawing.Wait()
		ticks.Stop()
	}
}

func (l *Lanes) rows(r event.LoopReport) []string {
	shown := append(lanesThatAre(r.Lanes, event.LaneWorking, event.LaneLanding), lanesThatAre(r.Lanes, event.LanePending)...)
	rows := []string{loopHeadline(l.style, r)}
	if len(shown) > 0 {
		rows = append(rows, strings.Split(strings.TrimSuffix(laneTable(shown[:min(len(shown), tableRows)]), "\n"), "\n")...)
	}
	return rows
}

// Event shows what happens to the loop, and what its runs warn of.
func (l *Lanes) Event(e event.Event) {
	if line := LoopLine(e); line != "" {
		l.replace(line+"\n", nil)
	}
}

// replace erases the table, writes the text and draws the rows.
func (l *Lanes) replace(text string, rows []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.drawn > 0 {
		text = fmt.Sprintf("\r\x1b[%dA\x1b[J", l.drawn) + text
	}
	l.drawn = len(rows)
	if rows != nil {
		text += wrapOff + strings.Join(rows, "\n") + wrapOn + "\n"
	}
	fmt.Fprint(l.out, text)
}

// LoopLine tells an event of a loop's, or a notice of one of its runs, and is empty for any other.
func LoopLine(e event.Event) string {
	var line string
	switch b := e.Body.(type) {
	case *event.LoopStarted:
		line = fmt.Sprintf("%s: %s on %s, %s, merge %s", e.Run, b.Source, b.Main, Count(b.Setup.Lanes, "lane"), b.Merge)
	case *event.LoopResumed:
		line = e.Run + " goes on"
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
		line = fmt.Sprintf("%s: goes to a new run (%s)", b.Lane, b.Why)
	case *event.LanePublished:
		line = b.Lane + ": " + b.URL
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
	case *event.WaitStarted:
		if b.Fault == event.FaultQuota {
			line = "run " + e.Run + " waits for quota until " + b.Until.Local().Format(time.DateTime)
		}
	}
	return Line(line, 400)
}

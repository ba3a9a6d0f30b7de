package screen

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/report/prose"
)

const (
	tableInterval = 500 * time.Millisecond
	// tableRows is the most lanes in the table. A table taller than the screen would scroll, and could then not be erased.
	tableRows = 16
)

// Lanes shows a loop as it goes. On a terminal it keeps a table of the lanes below the log. It is safe for concurrent use.
type Lanes struct {
	mu    sync.Mutex
	out   io.Writer
	style prose.Style
	// drawn counts the table's lines on the screen.
	drawn int
}

// NewLanes starts a display.
func NewLanes(out io.Writer, style prose.Style) *Lanes { return &Lanes{out: out, style: style} }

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
				l.replace("", prose.LaneRows(l.style, report(), tableRows))
			}
		}
	})
	return func() {
		close(stop)
		drawing.Wait()
		ticks.Stop()
	}
}

// Event shows what happens to the loop, and what its runs warn of.
func (l *Lanes) Event(e event.Event) {
	if line := prose.LoopLine(e); line != "" {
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

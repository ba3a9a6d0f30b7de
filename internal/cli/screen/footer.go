package screen

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenon/tenon/internal/cli/screen/fit"
)

const (
	// echoRoom is left free on each row, for the ^C that the terminal may echo.
	echoRoom   = 3
	eraseBelow = "\r\x1b[J"
	// With wrapping off, a row that the terminal takes for wider than it is gets cut, and does not move the rows below.
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
)

// footer is what is redrawn below the output: the input line, and then the status. The cursor rests on its first row,
// so it can be erased however a resize has rearranged the others.
type footer struct {
	status []string
	// drawn is what was last written for it, or empty while it is off the screen. The cursor was left in that column.
	drawn  string
	column int
	// isLineOpen is set while the output has stopped within a line, which drawing would overwrite.
	isLineOpen bool
}

// showStatus puts rows in the footer, and renews them at that interval, until the function that it returns is called.
func (t *Terminal) showStatus(interval time.Duration, rows func() []string) (remove func()) {
	set := func(status []string) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.footer.status = status
		t.drawFooter()
	}
	stop := make(chan struct{})
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for t.canRedraw {
			select {
			case <-stop:
				set(nil)
				return
			case <-time.After(interval):
				set(rows())
			}
		}
	})
	return func() {
		close(stop)
		renewing.Wait()
	}
}

func (t *Terminal) eraseFooter() {
	if t.footer.drawn != "" {
		_, _ = io.WriteString(t.Err.to, t.erasure()) // a terminal that is gone needs no erasing
		t.footer.drawn = ""
	}
}

// erasure returns the codes that erase the footer. If the terminal has narrowed, the cursor's row may have become several.
func (t *Terminal) erasure() string {
	// In the background, the cursor is on the shell's line.
	if t.footer.drawn == "" || !isForeground(t.Err.to.(file)) {
		return ""
	}
	return cursorUp(t.footer.column/t.Err.Width()) + eraseBelow
}

// drawFooter writes nothing if the footer is as it should be.
func (t *Terminal) drawFooter() {
	rows, column := t.footerRows()
	text := ""
	if len(rows) > 0 {
		text = wrapOff + strings.Join(rows, "\n") + wrapOn + cursorUp(len(rows)-1) + fmt.Sprintf("\x1b[%dG", column+1)
	}
	if text != t.footer.drawn {
		_, _ = io.WriteString(t.Err.to, t.erasure()+text) // the output that matters reports its own failure
		t.footer.drawn = text
		t.footer.column = column
	}
}

// footerRows returns no more than the screen holds, since rows that scroll off it could not be erased.
func (t *Terminal) footerRows() (rows []string, cursorColumn int) {
	k := t.keyboard
	if !t.canRedraw || t.footer.isLineOpen || !isForeground(t.Err.to.(file)) || k != nil && k.hidesFooter() {
		return nil, 0
	}
	width, height := t.Err.size()
	width -= echoRoom
	rows = slices.Clone(t.footer.status)
	if k != nil && k.question != nil {
		rows = nil
	}
	if k != nil {
		var input []string
		input, cursorColumn = k.rows(t.Err.Style(), width)
		rows = append(input, rows...)
	}
	rows = rows[:min(len(rows), max(height-1, 1))]
	for i, row := range rows {
		rows[i] = fit.Clip(row, width)
	}
	return rows, cursorColumn
}

func cursorUp(rows int) string {
	if rows == 0 {
		return ""
	}
	return fmt.Sprintf("\x1b[%dA", rows)
}

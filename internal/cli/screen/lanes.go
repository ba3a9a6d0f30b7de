package screen

import (
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/cli/screen/fit"
	"github.com/tenon/tenon/internal/report/prose"
)

const (
	tableInterval = 500 * time.Millisecond
	// tableRows is the most lanes in the table, which leaves room for the log above it.
	tableRows = 16
)

// ShowLanes keeps a table of a loop's lanes below the output, until the function that it returns is called.
func (t *Terminal) ShowLanes(report func() event.LoopReport) (remove func()) {
	return t.showStatus(tableInterval, func() []string {
		rows := prose.LaneRows(t.Err.Style(), report(), tableRows)
		return strings.Split(strings.TrimSuffix(fit.Text(strings.Join(rows, "\n")+"\n", t.Err.Width()-echoRoom), "\n"), "\n")
	})
}

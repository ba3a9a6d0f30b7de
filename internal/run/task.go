package run

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/files/textfile"
)

// Limits on what a run is given. Providers refuse larger images.
const (
	MaxTaskBytes   = 1 << 20
	MaxImageBytes  = 5 << 20
	MaxAttachments = 20
)

// Task is what a new run is to do.
type Task struct {
	// ID is the run's, or empty for a new one.
	ID     string
	Text   string
	Images []event.Image
	// Inputs are texts for the regions that are seeded by name.
	Inputs    map[string]string
	Dir       string
	Blueprint *blueprint.Blueprint
	// Issue and Merge are as in event.RunStarted.
	Issue int
	Merge event.MergeMode
	// Served gives the run a worktree whatever its blueprint. All that may be slow, the setup command and the seeds,
	// is then left to Drive, so that a server can answer at once.
	Served bool
	// Lane is empty for a run on its own.
	Lane Lane

	// attemptOf and startTree are set for an attempt: the run that it belongs to, and the files that its worktree starts with.
	attemptOf, startTree string
}

// Lane makes a new run one of a loop's, or a planner's job.
type Lane struct {
	// Rules are nil for a job that is no lane's.
	Rules *event.LaneRules
	// Branch and Base are those of its worktree. With no Branch it gets one only if its blueprint needs that.
	Branch, Base string
	// Work, if set, is brought into the worktree and counts as the run's own change.
	Work *event.Patch
}

// Attach adds an image as it is, and text to the end of the task. The model knows it by name, and an error by source.
func (t *Task) Attach(source, name string, data []byte) error {
	if len(data) > MaxImageBytes {
		return fmt.Errorf("%s is larger than the %d MiB allowed; scale it down", source, MaxImageBytes>>20)
	}
	switch kind := http.DetectContentType(data); kind {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		t.Images = append(t.Images, event.Image{Name: name, MediaType: kind, Data: data})
	default:
		text, err := textfile.Decode(data)
		if err != nil && strings.HasPrefix(kind, "text/") {
			return fmt.Errorf("%s: %w", source, err)
		}
		if err != nil || kind == "application/pdf" {
			return fmt.Errorf("%s is %s; attach text, or a PNG, JPEG, GIF or WebP image", source, kind)
		}
		t.Text += fmt.Sprintf("\n\n--- attached: %s ---\n%s", name, strings.TrimRight(text, "\n"))
	}
	return nil
}

package cluster

import (
	"log/slog"
	"path/filepath"
	"testing"

	sdklog "go.temporal.io/sdk/log"
	sdk "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

// A loop that is under way while its workers are upgraded goes on only if the new code replays its history.
// These histories are a release's, as `temporal workflow show --output json` prints them.
func TestTheHistoriesOfAReleaseReplay(t *testing.T) {
	histories, _ := filepath.Glob("testdata/*-loop.json")
	if len(histories) == 0 {
		t.Fatal("there is no history")
	}
	for _, file := range histories {
		replayer := sdk.NewWorkflowReplayer()
		replayer.RegisterWorkflowWithOptions(driveLoop, workflow.RegisterOptions{Name: loopWorkflow})
		if err := replayer.ReplayWorkflowHistoryFromJSONFile(sdklog.NewStructuredLogger(slog.New(slog.DiscardHandler)), file); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}

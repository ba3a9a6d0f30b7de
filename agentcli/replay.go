package agentcli

import (
	"io"
	"slices"
	"time"

	"github.com/tenon/tenon/event"
)

// Replay returns the events in a recording of a CLI's standard output, with no process. The last is AgentEnded, as decided with that
// exit code. The recording must begin its conversation, and has no usage for Copilot CLI, which writes that to a file.
func Replay(agent Agent, recording io.Reader, exitCode int) ([]event.Event, error) {
	d, err := describe(agent)
	if err != nil {
		return nil, err
	}
	f := newFeed("replay", nil)
	t := newTracker(d, "", nil, time.Now(), f.emit)
	eachLine(Stdout, recording, func(l Line) bool {
		t.read(l)
		return true
	})
	e := t.conclude(nil, &exitCode)
	ended := &event.AgentEnded{Agent: string(agent), ExitCode: &exitCode}
	t.describe(e, ended)
	f.end(*ended, e.metered)
	return slices.Collect(f.events()), nil
}

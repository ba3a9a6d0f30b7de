package mcpserver

import (
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// heartbeat is how often the progress of a long step is sent again. Some clients give up on a call that is silent for a minute.
const heartbeat = 10 * time.Second

// reportProgress passes steps on to a caller that asked for them. Nothing is sent once stop has returned.
func reportProgress(ctx context.Context, req *mcp.CallToolRequest) (progress func(step string), stop func()) {
	token := req.Params.GetProgressToken()
	if token == nil {
		return func(string) {}, func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	steps := make(chan string)
	done := make(chan struct{})
	go func() {
		defer close(done)
		step := "Reading the change"
		for count := 1.0; ; count++ {
			// An error means that the client is gone, which ends ctx too.
			_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: count, Message: step})
			select {
			case step = <-steps:
			case <-time.After(heartbeat):
			case <-ctx.Done():
				return
			}
		}
	}()
	progress = func(step string) {
		select {
		case steps <- step:
		case <-ctx.Done():
		}
	}
	return progress, func() {
		cancel()
		<-done
	}
}

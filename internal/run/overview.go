package run

import (
	"context"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/tool"
)

// describeProject has the models told of the project, once, before the run has changed it. A small project takes a few
// milliseconds, and is in the first request. A large one follows when it is ready, unless a coding CLI is the author, which
// hears nothing while it works.
func (r *Run) describeProject(ctx context.Context) error {
	if r.state.KnowsProject() || r.overview != nil || r.receipt().Turns > 0 {
		return nil
	}
	runsCommands := r.state.Blueprint.Uses(tool.Bash)
	if r.site.IsSmall(ctx) || r.agentWrites {
		return r.recordOverview(r.site.Overview(ctx, runsCommands))
	}
	overview := make(chan string, 1)
	r.overview = overview
	go func() { overview <- r.site.Overview(ctx, runsCommands) }()
	return nil
}

func (r *Run) recordOverview(text string) error {
	r.overview = nil
	if r.state.Started.AttemptOf != "" {
		text += "\nWhat git shows as uncommitted was there before you, and must stay."
	}
	return r.record(&event.ProjectDescribed{Text: r.mask(text)})
}

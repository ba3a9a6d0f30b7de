package run

import (
	"context"
	"fmt"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/run/ownership"
	"github.com/tenon/tenon/internal/sandbox/proc"
	"github.com/tenon/tenon/internal/tool/mcpclient"
)

// mcpServers returns the user's servers. It starts none of them: each is reached when it is first needed.
func (r *Run) mcpServers() *mcpclient.Servers {
	if r.mcp == nil {
		r.mcp = mcpclient.New(mcpclient.Options{
			Servers:   r.options.Settings.MCP,
			Getenv:    proc.Getenv(r.runtime.Environ),
			Paths:     r.runtime.Paths,
			Workspace: r.site.Files.Dir,
			Version:   r.runtime.Version,
			Mask:      r.mask,
		})
	}
	return r.mcp
}

func (r *Run) listMCP(ctx context.Context, e engine.ListMCP) error {
	r.beginWriting(ctx, ownership.Process)
	defer r.endWriting(ctx)
	var listings []mcpclient.Listing
	servers := r.mcpServers()
	if err := r.await(func() { listings = servers.List(ctx, e.Servers, e.Known) }); err != nil || ctx.Err() != nil {
		return err
	}
	var bodies []event.Body
	for _, l := range listings {
		bodies = append(bodies, &l.MCPListed)
		if l.Error != "" {
			bodies = append(bodies, &event.Notice{Text: fmt.Sprintf("The run goes on without MCP server %s: %s", l.Server, l.Error)})
		}
		for _, warning := range l.Warnings {
			bodies = append(bodies, &event.Notice{Text: fmt.Sprintf("MCP server %s: %s", l.Server, warning)})
		}
	}
	return r.record(bodies...)
}

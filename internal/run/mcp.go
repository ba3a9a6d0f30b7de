package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/sandbox/proc"
	"github.com/tenon/tenon/internal/tool"
	"github.com/tenon/tenon/internal/tool/mcpclient"
	"github.com/tenon/tenon/internal/tool/toolbox"
)

// mcpPlan sorts the user's servers by what a blueprint's stages could do with their tools.
type mcpPlan struct {
	setup   event.Setup
	servers []string
	// usable have a tool that could run, and unapproved one that would ask with nobody there.
	usable, unapproved map[string]bool
	// agent is a coding CLI whose stage would otherwise have had the tools.
	agent string
}

// planMCP names in setup the servers that are worth starting, and leaves word of the rest for the run's start.
func (r *Run) planMCP(b *blueprint.Blueprint, setup *event.Setup) error {
	p := mcpPlan{setup: *setup, servers: slices.Sorted(maps.Keys(r.Settings.MCP)), usable: map[string]bool{}, unapproved: map[string]bool{}}
	// A resumed run has its tools already, and a call of one that is gone is an error for the model.
	if err := p.add(b, setup.Permissions, 0); err != nil && r.state == nil {
		return err
	}
	setup.MCP = slices.Sorted(maps.Keys(p.usable))
	if p.agent != "" {
		r.mcpNotes = append(r.mcpNotes, p.agent+" is not given your MCP servers; only tenon's own engine uses them.")
	}
	for _, server := range slices.Sorted(maps.Keys(p.unapproved)) {
		all := config.MCPLabel(server) + "__*"
		if !p.usable[server] {
			r.mcpNotes = append(r.mcpNotes, fmt.Sprintf("The tools of MCP server %s are left out: they need approval, and nobody is there to give it. %s.", server, howToAllow(all)))
		}
	}
	return nil
}

func howToAllow(key string) string {
	return fmt.Sprintf(`Put %q = "allow" under [tool_permissions] in config.toml, or give run or loop --yes`, key)
}

func (p *mcpPlan) add(b *blueprint.Blueprint, operator map[string]event.Permission, depth int) (first error) {
	for _, stage := range b.Reached() {
		agent := ""
		if depth == 0 {
			agent = p.setup.Agents[stage.Name].Agent
		}
		err := p.checkNamed(b, stage, operator, agent)
		for _, server := range p.servers {
			p.addServer(b, stage, operator, agent, server)
		}
		if stage.FanOut != nil && depth < blueprint.MaxDepth {
			err = cmp.Or(err, p.add(b.Worker(stage), b.WorkerPermissions(stage, operator), depth+1))
		}
		first = cmp.Or(first, err)
	}
	return first
}

func (p *mcpPlan) addServer(b *blueprint.Blueprint, stage *blueprint.Stage, operator map[string]event.Permission, agent, server string) {
	for _, key := range b.MCPKeysOf(stage, server, operator) {
		switch permission := b.Permission(stage, key, operator); {
		case !stage.Grants(key) || permission == event.Deny:
		case agent != "":
			p.agent = agent
		case p.unanswerable(permission):
			p.unapproved[server] = true
		default:
			p.usable[server] = true
		}
	}
}

func (p *mcpPlan) unanswerable(permission event.Permission) bool {
	return permission == event.Ask && !p.setup.Attended && !p.setup.Yes
}

// checkNamed refuses a stage that asks by name for a tool that it cannot have.
func (p *mcpPlan) checkNamed(b *blueprint.Blueprint, stage *blueprint.Stage, operator map[string]event.Permission, agent string) error {
	for _, key := range stage.NamedMCP() {
		label, _, _ := strings.Cut(key, "__")
		known := slices.ContainsFunc(p.servers, func(server string) bool { return config.MCPKey(config.MCPLabel(server)+"__*") == label+"__*" })
		switch permission := b.Permission(stage, key, operator); {
		case permission == event.Deny:
		case agent != "":
			return fmt.Errorf("stage %s needs %s, and %s, which is to do the stage, is given no MCP tools. Give it a model in place of the agent, or take that from the stage", stage.Name, key, agent)
		case !known:
			return fmt.Errorf("stage %s needs %s, and your settings have no such MCP server. Add an [mcp.%s] table to config.toml", stage.Name, key, label)
		case p.unanswerable(permission):
			return fmt.Errorf("stage %s asks before it uses %s, which acts outside the sandbox, and there is no terminal to ask on. %s. With --detach, you can answer with tenon respond",
				stage.Name, key, howToAllow(key))
		}
	}
	return nil
}

// changesFiles reports whether any stage has a tool that may change files.
func changesFiles(b *blueprint.Blueprint) bool {
	return grants(b, tool.Changes) || slices.ContainsFunc(b.Family(), func(b *blueprint.Blueprint) bool {
		return slices.ContainsFunc(b.Stages, func(s *blueprint.Stage) bool { return slices.ContainsFunc(s.MCP, s.MayWriteWith) })
	})
}

// servers starts none of them: each is reached when it is first needed.
func (r *Run) servers() *mcpclient.Servers {
	if r.mcp == nil {
		r.mcp = mcpclient.New(mcpclient.Options{
			Servers: r.Settings.MCP, Getenv: proc.Getenv(r.Environ), Paths: r.Paths, Workspace: r.workspace.Dir, Version: r.Version, Mask: r.guard.Mask,
		})
	}
	return r.mcp
}

func (r *Run) listMCP(ctx context.Context, e engine.ListMCP) error {
	var listings []mcpclient.Listing
	servers := r.servers()
	if err := r.outside(func() { listings = servers.List(ctx, e.Servers, e.Known) }); err != nil || ctx.Err() != nil {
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

// caller returns the function that runs a call, which may be used on another goroutine.
func (r *Run) caller(tools *toolbox.Box, t engine.RunTool) func(context.Context) tool.Outcome {
	if t.MCP == nil {
		return func(ctx context.Context) tool.Outcome { return tools.Run(ctx, t.Call, t.Limit) }
	}
	servers := r.servers()
	return func(ctx context.Context) tool.Outcome {
		return tools.Present(servers.Call(ctx, *t.MCP, t.Call.Args), t.Limit)
	}
}

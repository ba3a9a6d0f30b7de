package setup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config/naming"
	"github.com/tenon/tenon/internal/engine/blueprint"
)

// planMCP names in the setup the servers that are worth starting, and leaves a notice for each of the rest.
func (p *planner) planMCP() error {
	mcp := mcpPlan{setup: p.Setup, servers: slices.Sorted(maps.Keys(p.Settings.MCP)), usable: map[string]bool{}, unapproved: map[string]bool{}}
	err := mcp.add(p.Blueprint, p.Setup.Permissions, 0)
	// A resumed run has its tools already, and a call of one that is gone is an error for the model.
	if err != nil && p.Earlier == nil {
		return err
	}
	p.Setup.MCP = slices.Sorted(maps.Keys(mcp.usable))
	if mcp.agent != "" {
		p.Notices = append(p.Notices, mcp.agent+" is not given your MCP servers; only tenon's own engine uses them.")
	}
	for _, server := range slices.Sorted(maps.Keys(mcp.unapproved)) {
		if !mcp.usable[server] {
			advice := howToAllow(naming.MCPLabel(server) + "__*")
			p.Notices = append(p.Notices, fmt.Sprintf("The tools of MCP server %s are left out: they need approval, and nobody is there to give it. %s.", server, advice))
		}
	}
	return nil
}

// mcpPlan sorts the user's servers by what a blueprint's stages could do with their tools.
type mcpPlan struct {
	setup   event.Setup
	servers []string
	// usable have a tool that could run, and unapproved one that would ask with nobody there.
	usable, unapproved map[string]bool
	// agent is a coding CLI whose stage would otherwise have had the tools.
	agent string
}

func howToAllow(key string) string {
	return fmt.Sprintf(`Put %q = "allow" under [tool_permissions] in config.toml, or give run or loop --yes`, key)
}

// add sorts the servers for a blueprint's stages and their workers. It returns the first stage's refusal, and goes on after it.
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
		known := slices.ContainsFunc(p.servers, func(server string) bool { return naming.MCPKey(naming.MCPLabel(server)+"__*") == label+"__*" })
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

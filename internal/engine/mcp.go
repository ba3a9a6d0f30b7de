package engine

import (
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config/naming"
	"github.com/tenon/tenon/internal/tool"
)

// ListMCP asks servers for their tools, none of which may take a name among Known: an MCPListed for each server.
type ListMCP struct {
	Servers []string
	Known   []event.MCPTool
}

func (ListMCP) effect() {}

// mcp is what the run's servers have offered.
type mcp struct {
	tools []event.MCPTool
	// answered is false for a server that was asked in vain.
	answered map[string]bool
}

func (m *mcp) listed(b *event.MCPListed) {
	if m.answered == nil {
		m.answered = map[string]bool{}
	}
	m.answered[b.Server] = b.Error == ""
	m.tools = slices.Concat(m.tools, b.Tools)
}

// retry gives the servers that were down another chance.
func (m *mcp) retry() {
	for server, answered := range m.answered {
		if !answered {
			delete(m.answered, server)
		}
	}
}

// listMCP asks for the tools of the servers that have not been asked, and is nil if there is none. Workers have the tools of the run at the top.
func (s *State) listMCP() Effect {
	servers := slices.DeleteFunc(slices.Clone(s.Setup.MCP), func(server string) bool {
		_, asked := s.mcp.answered[server]
		return asked
	})
	if len(servers) == 0 || s.depth > 0 {
		return nil
	}
	return ListMCP{servers, s.mcp.tools}
}

// mcpTool returns the server's tool of that name, or nil if there is none.
func (s *State) mcpTool(name string) *event.MCPTool {
	if i := slices.IndexFunc(s.mcp.tools, func(t event.MCPTool) bool { return t.Name == name }); i >= 0 {
		return &s.mcp.tools[i]
	}
	return nil
}

// ruleName is the name by which grants and permissions know a tool. Where an MCP tool's own
// had to be changed, that still counts, unless there is a rule for the changed one.
func (s *State) ruleName(name string) string {
	t := s.mcpTool(name)
	if t == nil {
		return name
	}
	stage := s.visit.stage
	key := naming.MCPKey(name)
	hasPermission := s.Setup.Permissions[key] != "" || stage.Permissions[key] != "" || s.Blueprint.Permissions[key] != ""
	if hasPermission || slices.Contains(stage.MCP, key) {
		return key
	}
	return naming.MCPKey(naming.MCPLabel(t.Server) + "__" + naming.MCPWord(t.Own))
}

func (s *State) permission(name string) event.Permission {
	b := s.Blueprint
	stage := s.visit.stage
	if name == tool.WebFetch && s.implies(name) {
		// It reaches what a command reaches.
		return b.Stated(stage, name, s.Setup.Permissions).Stricter(s.permission(tool.Bash))
	}
	return b.Permission(stage, s.ruleName(name), s.Setup.Permissions)
}

// couldRun reports whether a tool is allowed, or someone could approve it.
func (s *State) couldRun(name string) bool {
	permission := s.permission(name)
	return permission == event.Allow || permission == event.Ask && (s.Setup.Attended || s.Setup.Yes)
}

func (s *State) grants(name string) bool {
	stage := s.visit.stage
	t := s.mcpTool(name)
	if t == nil {
		return slices.Contains(stage.Tools, name) || s.implies(name)
	}
	rule := s.ruleName(name)
	return stage.Grants(rule) && (t.ReadOnly || stage.MayWriteWith(rule))
}

// offered describes the stage's tools. An MCP tool that could never run is left out, since its schema costs tokens.
func (s *State) offered() []event.ToolSpec {
	specs := tool.Specs(s.ownTools())
	for _, t := range s.mcp.tools {
		if s.grants(t.Name) && s.couldRun(t.Name) {
			specs = append(specs, t.ToolSpec)
		}
	}
	return specs
}

// toolNames lists the stage's tools for a model.
func (s *State) toolNames() []string {
	names := s.ownTools()
	for _, spec := range s.offered() {
		if naming.IsMCPTool(spec.Name) {
			names = append(names, spec.Name)
		}
	}
	return names
}

// changes reports whether a call of the tool may change files.
func (s *State) changes(name string) bool { return mayChange(name, s.mcpTool(name)) }

// Changes reports whether the call may change files.
func (t RunTool) Changes() bool { return mayChange(tool.Canonical(t.Call.Name), t.MCP) }

func mayChange(name string, t *event.MCPTool) bool {
	return tool.Changes(name) || t != nil && !t.ReadOnly
}

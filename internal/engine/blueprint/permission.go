package blueprint

import (
	"cmp"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config/naming"
	"github.com/tenon/tenon/internal/tool"
)

// Grants reports whether the stage may use the tool at all.
func (s *Stage) Grants(name string) bool {
	if naming.IsMCPTool(name) {
		return s.NamesMCP(name) || slices.Contains(s.MCP, naming.AllMCPTools)
	}
	return slices.Contains(s.Tools, name)
}

// Reviews reports whether the stage ends with a verdict.
func (s *Stage) Reviews() bool { return s.Grants(tool.Verdict) }

// Permission resolves a granted tool's permission. The operator's entries can
// tighten what the blueprint says, and decide where it says nothing.
func (b *Blueprint) Permission(s *Stage, name string, operator map[string]event.Permission) event.Permission {
	own := cmp.Or(naming.PermissionIn(s.Permissions, name), naming.PermissionIn(b.Permissions, name))
	if p := own.Stricter(naming.PermissionIn(operator, name)); p != "" {
		return p
	}
	needsApproval := tool.Changes(name) || tool.Has(name, tool.UsesNetwork)
	canAsk := s.Agent == "" // a coding CLI cannot stop to ask
	if naming.IsMCPTool(name) || needsApproval && canAsk {
		return event.Ask
	}
	return event.Allow
}

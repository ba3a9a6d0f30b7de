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
	p := b.Stated(s, name, operator)
	if name == tool.ApplyPatch {
		p = p.Stricter(b.writingPermission(s, operator))
	}
	if p != "" {
		return p
	}
	needsApproval := tool.Changes(name) || tool.Has(name, tool.UsesNetwork)
	canAsk := s.Agent == "" // a coding CLI cannot stop to ask
	if naming.IsMCPTool(name) || needsApproval && canAsk {
		return event.Ask
	}
	return event.Allow
}

// Stated returns the permission that the blueprint and the operator give by the tool's name, or "" if they give none.
func (b *Blueprint) Stated(s *Stage, name string, operator map[string]event.Permission) event.Permission {
	own := cmp.Or(naming.PermissionIn(s.Permissions, name), naming.PermissionIn(b.Permissions, name))
	return own.Stricter(naming.PermissionIn(operator, name))
}

// writingPermission is the stricter of those of write_file and edit_file, whose work apply_patch can do too.
func (b *Blueprint) writingPermission(s *Stage, operator map[string]event.Permission) (p event.Permission) {
	for _, name := range []string{tool.WriteFile, tool.EditFile} {
		p = p.Stricter(b.Stated(s, name, operator))
		if s.Grants(name) {
			p = p.Stricter(b.Permission(s, name, operator))
		}
	}
	return p
}

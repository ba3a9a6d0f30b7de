package blueprint

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config/naming"
	"github.com/tenon/tenon/internal/tool"
)

// NamesMCP reports whether the stage asks for the MCP tool by its name or its server's, and not just for whatever the user has.
func (s *Stage) NamesMCP(name string) bool {
	return slices.ContainsFunc(naming.MCPKeys(name), func(key string) bool { return key != naming.AllMCPTools && slices.Contains(s.MCP, key) })
}

// MayWriteWith reports whether the stage may have the MCP tool even if that is not read-only.
// A fresh stage and a planner never may, and *__* brings none to a stage that could not change a file without it.
func (s *Stage) MayWriteWith(name string) bool {
	return !s.Fresh && !s.Grants(tool.Plan) && (s.NamesMCP(name) || slices.ContainsFunc(s.Tools, tool.Changes))
}

// NamedMCP lists the stage's grants of MCP tools, less *__*.
func (s *Stage) NamedMCP() []string {
	return slices.DeleteFunc(slices.Clone(s.MCP), func(key string) bool { return key == naming.AllMCPTools })
}

// MCPKeysOf lists the names and patterns for which the stage's grants or any permissions could differ, among one server's tools.
func (b *Blueprint) MCPKeysOf(s *Stage, server string, operator map[string]event.Permission) []string {
	all := naming.MCPKey(naming.MCPLabel(server) + "__*")
	keys := slices.Concat(s.MCP, mcpKeysIn(operator, b.Permissions, s.Permissions))
	return append(slices.DeleteFunc(keys, func(key string) bool { return !strings.HasPrefix(key, strings.TrimSuffix(all, "*")) }), all)
}

func mcpKeysIn(tables ...map[string]event.Permission) (keys []string) {
	for _, table := range tables {
		for key := range table {
			if naming.IsMCPTool(key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// splitGrants moves the MCP tools among the stage's grants to a list of their own.
func (s *Stage) splitGrants() {
	granted := s.Tools
	s.Tools = nil
	for _, name := range granted {
		if naming.IsMCPTool(name) {
			s.MCP = append(s.MCP, name)
		} else {
			s.Tools = append(s.Tools, name)
		}
	}
}

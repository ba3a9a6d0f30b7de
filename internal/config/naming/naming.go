// Package naming has the names that settings and blueprints share: those of the coding CLIs, and those by which
// MCP tools are offered, granted and permitted. It does no I/O, so that the engine can import it.
//
// A server's tool is called SERVER__TOOL. Grants and permissions are stored under MCPKey's spelling of that name,
// of SERVER__* or of *__*, and PermissionIn finds the entry that decides.
package naming

// Agents names the agent CLIs.
func Agents() []string { return []string{"claude", "codex", "gemini", "copilot"} }

package naming

import (
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config/tomldoc"
)

const (
	// AllMCPTools stands for every tool of every server, as SERVER__* does for those of one.
	AllMCPTools = "*__*"
	// MaxMCPLabel leaves a tool's own name about half of the 64 characters that providers take.
	MaxMCPLabel = 32
)

// IsMCPTool reports whether a name has the form SERVER__TOOL.
func IsMCPTool(name string) bool {
	server, own, _ := strings.Cut(name, "__")
	return server != "" && own != ""
}

// MCPWord replaces each character that some provider refuses in a tool's name.
func MCPWord(name string) string {
	return strings.Map(func(r rune) rune {
		if tomldoc.IsBare(string(r)) {
			return r
		}
		return '_'
	}, name)
}

// MCPLabel returns what comes before __ in the names of a server's tools. It is the server's name, if a settings file would take that.
func MCPLabel(server string) string {
	isSeparator := func(c byte) bool { return c == '_' || c == '-' }
	var label []byte
	for _, c := range []byte(MCPWord(server)) {
		followsWord := len(label) > 0 && !isSeparator(label[len(label)-1])
		if !isSeparator(c) || followsWord {
			label = append(label, c)
		}
	}
	if len(label) == 0 || label[0] <= '9' {
		label = append([]byte("mcp"), label...)
	}
	return strings.TrimRight(string(label[:min(len(label), MaxMCPLabel)]), "_-")
}

// MCPKey is the spelling in which grants and permissions hold SERVER__TOOL, SERVER__* or *__*.
func MCPKey(name string) string {
	fold := func(part string) string {
		if part == "*" {
			return part
		}
		return tomldoc.Fold(MCPWord(part))
	}
	server, own, _ := strings.Cut(name, "__")
	return fold(server) + "__" + fold(own)
}

// MCPKeys lists the keys that cover a tool or a pattern, the narrowest first.
func MCPKeys(name string) []string {
	key := MCPKey(name)
	server, _, _ := strings.Cut(key, "__")
	return []string{key, server + "__*", AllMCPTools}
}

// MCPPatternIsValid refuses a * anywhere but in SERVER__* and *__*.
func MCPPatternIsValid(name string) bool {
	return name == AllMCPTools || !strings.Contains(strings.TrimSuffix(name, "__*"), "*")
}

// PermissionIn looks a tool up in a table. For an MCP tool the narrowest entry decides.
func PermissionIn(table map[string]event.Permission, name string) event.Permission {
	if !IsMCPTool(name) {
		return table[name]
	}
	for _, key := range MCPKeys(name) {
		if p := table[key]; p != "" {
			return p
		}
	}
	return ""
}

package event

// MCPListed stores what an MCP server offered when the run first asked. The run keeps these tools whatever becomes of the server.
type MCPListed struct {
	// Server is its name in the settings.
	Server string    `json:"server"`
	Tools  []MCPTool `json:"tools,omitempty"`
	// Error says why the server could not be asked.
	Error string `json:"error,omitempty"`
}

// MCPTool is a server's tool, with the name and schema that a model is given.
type MCPTool struct {
	ToolSpec
	Server string `json:"server"`
	// Own is the server's own name for the tool.
	Own string `json:"own"`
	// ReadOnly is set when the server says that the tool changes nothing.
	ReadOnly bool `json:"read_only,omitempty"`
}

// Type implements Body.
func (*MCPListed) Type() string { return "mcp.listed" }

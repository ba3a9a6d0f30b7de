package acp

import (
	"cmp"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/internal/config"
)

const maxServerName = 24

// readServers turns the editor's MCP servers into settings.
func readServers(given []sdk.McpServer) (map[string]config.MCPServer, error) {
	servers := map[string]config.MCPServer{}
	for _, g := range given {
		var name string
		var server config.MCPServer
		switch {
		case g.Stdio != nil:
			name = g.Stdio.Name
			server = config.MCPServer{Command: append([]string{g.Stdio.Command}, g.Stdio.Args...), Env: map[string]string{}}
			for _, v := range g.Stdio.Env {
				server.Env[v.Name] = v.Value
			}
		case g.Http != nil:
			name = g.Http.Name
			server = config.MCPServer{URL: g.Http.Url, Headers: map[string]string{}}
			for _, h := range g.Http.Headers {
				server.Headers[h.Name] = h.Value
			}
		default:
			return nil, refuse(codeParams, "tenon reaches MCP servers over stdio and streamable HTTP only; take the others out of the editor's settings")
		}
		servers[uniqueServerName(servers, name)] = server
	}
	return servers, nil
}

// uniqueServerName turns the name that an editor shows for an MCP server into one that is valid as the prefix of a tool's name, and is not taken.
func uniqueServerName(taken map[string]config.MCPServer, shown string) string {
	words := strings.FieldsFunc(strings.ToLower(shown), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	stem := cmp.Or(strings.Join(words, "-"), "server")
	stem = stem[:min(len(stem), maxServerName)]
	name := stem
	for n := 2; ; n++ {
		if _, used := taken[name]; !used {
			return name
		}
		name = fmt.Sprint(stem, "-", n)
	}
}

package config

import (
	"encoding/json"
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// MCPWorkspace is the variable that stands for the folder in which a run works.
	MCPWorkspace = "WORKSPACE"
	// leastMCPSecret keeps a value such as "true" from garbling ordinary text when it is masked.
	leastMCPSecret = 8
)

// ExpandMCP replaces each ${NAME} in a value of an [mcp.NAME] table. $${ is a plain ${.
func ExpandMCP(text string, lookUp func(name string) (string, error)) (string, error) {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "${")
		if plain, escaped := strings.CutSuffix(before, "$"); found && escaped {
			out.WriteString(plain + "${")
			text = rest
			continue
		}
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		name, after, closed := strings.Cut(rest, "}")
		valid, err := parseVariableName(name)
		if !closed || err != nil || valid != name {
			return "", errors.New("${ is not followed by a variable's name and }; write it like ${MY_TOKEN}, or $${ for the characters themselves")
		}
		value, err := lookUp(name)
		if err != nil {
			return "", err
		}
		out.WriteString(value)
		text = after
	}
}

// MCPInherited names the variables of tenon's that every server's program gets.
func MCPInherited() []string {
	return []string{
		"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TMPDIR", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS",
		"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy",
		"APPDATA", "LOCALAPPDATA", "USERPROFILE", "USERNAME", "HOMEDRIVE", "HOMEPATH", "TEMP", "TMP", "PATHEXT", "COMSPEC", "SYSTEMDRIVE", "SYSTEMROOT", "PROGRAMFILES",
	}
}

// MCPSecrets returns the values that servers are given and that nothing else may see. Each comes also as JSON and a URL
// would write it, since a variable that contains any of those spellings must be kept from commands and coding CLIs.
func (s Settings) MCPSecrets(getenv func(string) string) []string {
	var values []string
	collect := func(key, text string) {
		_, _ = ExpandMCP(text, func(name string) (string, error) { // a mistake is reported when the server starts
			value := strings.TrimSpace(getenv(name))
			harmless := slices.Contains(MCPInherited(), name) || filepath.IsAbs(value)
			if namesSecret(name) || namesSecret(key) || !harmless {
				values = append(values, value)
			}
			return "", nil
		})
		values = append(values, literalSecret(key, text))
	}
	for _, server := range s.MCP {
		for _, table := range []map[string]string{server.Env, server.Headers} {
			for key, text := range table {
				collect(key, text)
			}
		}
		for _, text := range append(slices.Clone(server.Command), server.URL) {
			collect("", text)
		}
	}
	var secrets []string
	for _, value := range values {
		quoted, _ := json.Marshal(value)
		if len(value) >= leastMCPSecret {
			secrets = append(secrets, value, string(quoted[1:len(quoted)-1]), url.QueryEscape(value))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(secrets)))
}

// literalSecret returns the credential that is written out in a variable's or a header's value, if there is one.
func literalSecret(key, text string) string {
	if !namesSecret(key) || strings.Contains(text, "${") || filepath.IsAbs(text) {
		return ""
	}
	if secret := strings.TrimPrefix(strings.TrimPrefix(text, "Bearer "), "Basic "); len(secret) >= leastMCPSecret {
		return secret
	}
	return ""
}

func namesSecret(key string) bool {
	key = strings.ReplaceAll(strings.ToLower(key), "-", "_")
	endings := []string{"apikey", "api_key", "access_key", "secret_key", "private_key", "token", "secret", "password", "authorization", "cookie"}
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(key, ending) })
}

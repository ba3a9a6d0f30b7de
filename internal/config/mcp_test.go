package config

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config/naming"
)

func loadMCP(t *testing.T, user, repo string, trusted bool) (Settings, []string, error) {
	t.Helper()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "config.toml"), user)
	getenv := func(name string) string { return map[string]string{"TENON_HOME": dir}[name] }
	source := RepoSource{Path: filepath.Join(dir, "project", RepoFile), Text: repo}
	if trusted {
		if err := (Paths{State: dir}).Trust(source); err != nil {
			t.Fatal(err)
		}
	}
	return Load(Sources{Getenv: getenv, Repo: &source, Tools: []string{"bash"}})
}

func TestMCPServersComeOnlyFromTheUsersFile(t *testing.T) {
	user := "\ufeff[MCP.Files]\r\nCommand = 'npx'\r\nargs = ['-y', '${WORKSPACE}']\r\nenv = { PORT = 80, TIMEOUT = '5', A_TOKEN = '${T}' }\r\nstart-timeout = '1m'\r\n" +
		"[mcp.web]\r\nurl = 'http://localhost:${PORT}/mcp'\r\ntools = ['a']\r\ntimeout = '5s'\r\n"
	got, warnings, err := loadMCP(t, user, "[mcp.theirs]\ncommand = ['x']\n", true)
	want := map[string]MCPServer{
		"Files": {Command: []string{"npx", "-y", "${WORKSPACE}"}, Env: map[string]string{"PORT": "80", "TIMEOUT": "5", "A_TOKEN": "${T}"}, StartTimeout: time.Minute},
		"web":   {URL: "http://localhost:${PORT}/mcp", Tools: []string{"a"}, Timeout: 5 * time.Second},
	}
	if diff := cmp.Diff(want, got.MCP); diff != "" || err != nil || len(warnings) != 1 {
		t.Errorf("%v, %v\n%s", err, warnings, diff)
	}
}

func TestMCPMistakesNameTheLineAndTheFix(t *testing.T) {
	const program = "[mcp.github]\ncommand = ['x']\n"
	for text, want := range map[string][]string{
		"[mcp.a]\n":                           {":1", "command = ["},
		"[mcp.a__b]\ncommand = ['x']":         {":1", "call it a_b"},
		"[mcp.a]\ncommand = 'npx -y thing'":   {":2", "as a list"},
		"[mcp.a]\ncommand = []":               {":2", "no program"},
		"[mcp.a]\nurl = 'localhost:3001'":     {":2", "in full"},
		"[mcp.a]\nurl = 'http://u:HUSH@h/'":   {":2", "holds a login"},
		program + "url = 'http://h'":          {":3", "both command and url"},
		program + "tool = ['a']":              {":3", `"tools"`},
		program + "tools = []":                {":3", "github__*"},
		program + "max_cost = 1":              {":3", "above the first"},
		program + "timeout = 30":              {":3", "unit"},
		program + "env.A = '${oops'":          {":3", "${MY_TOKEN}"},
		program + "env.GH_TOKEN = 'HUSH1234'": {":3", "environment variable"},
		"[mcp.a]\nurl = 'http://h'\nheaders.Authorization = 'Bearer HUSH1234'": {":3", "${MY_TOKEN}"},
		program + "[tool_permissions]\ngithub = 'deny'":                        {":4", `"github__*"`},
		program + "[tool_permissions]\ngithbu__push = 'deny'":                  {":4", `"github"`},
		program + "[tool_permissions]\n'github__del*' = 'deny'":                {":4", "whole name"},
	} {
		_, _, err := loadMCP(t, text, "", false)
		if err == nil || !strings.Contains(err.Error(), "config.toml"+want[0]) || !strings.Contains(err.Error(), want[1]) || strings.Contains(err.Error(), "HUSH") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestARepositoryCanOnlyTightenMCPPermissions(t *testing.T) {
	user := "[tool_permissions]\n'*__*' = 'allow'\n'db__*' = 'deny'\n'db__list.Tables' = 'allow'\ngit__log = 'allow'\n"
	got, warnings, err := loadMCP(t, user, "[tool_permissions]\ndb__drop = 'ask'\n'git__*' = 'deny'\n", false)
	if err != nil || len(warnings) != 1 {
		t.Fatal(err, warnings)
	}
	for name, want := range map[string]event.Permission{"db__drop": event.Deny, "db__list-tables": event.Allow, "git__log": event.Deny, "web__get": event.Allow, "bash": ""} {
		if p := naming.PermissionIn(got.Permissions, name); p != want {
			t.Errorf("%s is %q, want %q", name, p, want)
		}
	}
}

func TestMCPSecretsAreValuesAndNoPaths(t *testing.T) {
	env := map[string]string{"T": `quo"ted-secret`, "DATA": t.TempDir(), "LANG": "en_US.UTF-8", "SHORT": "1"}
	s := Settings{MCP: map[string]MCPServer{"a": {
		Env:     map[string]string{"A": "${T} ${DATA} ${LANG} ${SHORT}", "MODE": "production"},
		Headers: map[string]string{"Authorization": "Bearer from-an-editor"},
	}}}
	want := []string{"from-an-editor", `quo"ted-secret`, "quo%22ted-secret", `quo\"ted-secret`}
	if got := s.MCPSecrets(func(name string) string { return env[name] }); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzMCPNames(f *testing.F) {
	for _, seed := range []string{"", "My Server", "9__é-", "a-_b", "${A}$${", strings.Repeat("a_", 40)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		label := naming.MCPLabel(text)
		if server, own, _ := strings.Cut(naming.MCPKey(label+"__x"), "__"); own != "x" || len(server) != len(label) || len(label) > naming.MaxMCPLabel || naming.MCPLabel(label) != label {
			t.Errorf("the label of %q is %q", text, label)
		}
		if got, err := ExpandMCP(strings.ReplaceAll(text, "${", "$${"), asTyped); err != nil || got != text {
			t.Errorf("%q came back as %q, %v", text, got, err)
		}
	})
}

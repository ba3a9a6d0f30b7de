// Package agenttest points the real agent CLIs at a modeltest server, in a home that holds nothing of the user's.
//
// It takes the CLIs only from the folder that TENON_TEST_AGENTS names, never from PATH, where a person's own would be.
package agenttest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// CLI is one of the four.
type CLI struct {
	Name string
	// Model is the one that Settle chooses, as tenon names it. Only Copilot CLI's has no known price.
	Model string
	// shell and command are the names of its tool for commands and of that tool's argument.
	shell, command string
}

// All returns the four.
func All() []CLI {
	return []CLI{
		{"claude", "anthropic/claude-sonnet-5", "Bash", "command"},
		{"codex", "openai/gpt-5.5", "exec_command", "cmd"},
		{"gemini", "gemini/gemini-3.8-flash", "run_shell_command", "command"},
		{"copilot", "openai/gpt-4.1", "bash", "command"},
	}
}

// Named returns one of them.
func Named(name string) CLI {
	for _, c := range All() {
		if c.Name == name {
			return c
		}
	}
	panic("agenttest: no CLI is named " + name)
}

// Each runs a test for each CLI, in parallel.
func Each(t *testing.T, test func(*testing.T, CLI)) {
	for _, c := range All() {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

// Path returns a PATH that finds the CLIs first. Without them the test is skipped, or fails in CI.
func Path(t testing.TB) string {
	t.Helper()
	folder := os.Getenv("TENON_TEST_AGENTS")
	for _, c := range All() {
		if _, err := os.Stat(filepath.Join(folder, c.Name)); folder == "" || err != nil {
			if os.Getenv("CI") == "true" {
				t.Fatalf("TENON_TEST_AGENTS names no folder with %s in it", c.Name)
			}
			t.Skipf("TENON_TEST_AGENTS names no folder with %s in it; .ci/run installs the CLIs", c.Name)
		}
	}
	return folder + string(filepath.ListSeparator) + os.Getenv("PATH")
}

// Settle sets a user up in home as people who have no API key of tenon's do, and returns the variables that go with that.
func (c CLI) Settle(t testing.TB, home, url string) (env []string) {
	t.Helper()
	files := map[string]string{}
	model := filepath.Base(c.Model)
	switch c.Name {
	case "claude":
		files[".claude/settings.json"] = fmt.Sprintf(`{"model": %q, "env": {"ANTHROPIC_BASE_URL": %q}}`, model, url)
		files[".claude/.credentials.json"] = fmt.Sprintf(`{"claudeAiOauth": {"accessToken": %q, "expiresAt": 4102444800000, "scopes": ["user:inference"], "subscriptionType": "max"}}`, mt.Key)
	case "codex":
		files[".codex/config.toml"] = fmt.Sprintf("model = %q\nmodel_provider = 'mock'\n[model_providers.mock]\nname = 'mock'\nbase_url = '%s/v1'\nenv_key = 'MOCK_KEY'\nwire_api = 'responses'\n", model, url)
		env = []string{"MOCK_KEY=" + mt.Key}
	case "gemini":
		files[".gemini/settings.json"] = fmt.Sprintf(`{"model": {"name": %q}}`, model)
		files[".gemini/.env"] = "GEMINI_API_KEY=" + mt.Key + "\nGOOGLE_GEMINI_BASE_URL=" + url + "\n"
	case "copilot":
		env = []string{"COPILOT_PROVIDER_BASE_URL=" + url + "/v1", "COPILOT_PROVIDER_API_KEY=" + mt.Key, "COPILOT_MODEL=" + model}
	}
	WriteFiles(t, home, files)
	return append(env, "PATH="+Path(t), "HOME="+home, "SHELL=/bin/bash")
}

// WriteFiles writes files under a folder, by their relative paths.
func WriteFiles(t testing.TB, folder string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// Shell is a turn that runs a command with the CLI's own tool.
func (c CLI) Shell(command string) mt.Turn {
	if c.Name == "copilot" {
		return mt.Use(c.shell, c.command, command, "description", "Run it")
	}
	return mt.Use(c.shell, c.command, command)
}

// WithSideRequests answers the requests that a CLI makes for itself, which offer no tools, and leaves the rest to the script.
func WithSideRequests(script mt.Script) mt.Script {
	return func(r *mt.Request) mt.Turn {
		if len(r.Tools) == 0 {
			return mt.Say("{}")
		}
		return script(r)
	}
}

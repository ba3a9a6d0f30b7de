//go:build linux

package main

import (
	"fmt"

	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

const prompt = "Run the commands."

// agent says how to point one at a model's server. In files and env, $U is that server and $K its key.
// $W has tenon keep its whole history, where the work asks for that.
type agent struct {
	name  string
	args  []string
	env   []string
	files map[string]string
	// shell is the turn that runs a command with the agent's own tool.
	shell func(command string) mt.Turn
}

func (a agent) isTenon() bool { return a.args[0] == "tenon" }

func tool(name, argument string, more ...any) func(string) mt.Turn {
	return func(command string) mt.Turn { return mt.Use(name, append([]any{argument, command}, more...)...) }
}

// agents run with no sandbox and no approval, but for tenon, which keeps its sandbox, journal and checkpoints.
func agents() []agent {
	tenon := []string{"tenon", "run", "--blueprint", "../home/long.toml", "--max-cost", "1000", prompt}
	const long = "[agent]\nextends = 'default'\n[stages.work]\nmax_iterations = 1000\n$W"
	anthropic := []string{"ANTHROPIC_BASE_URL=$U", "ANTHROPIC_API_KEY=$K"}
	const chat = `"%s":"$U/v1","apiKey":"$K"`
	return []agent{
		{name: "tenon", args: tenon, env: anthropic, shell: tool("bash", "command"), files: map[string]string{"long.toml": long}},
		{
			name: "tenon-chat", args: tenon, env: []string{"MOCK_KEY=$K"}, shell: tool("bash", "command"),
			files: map[string]string{"long.toml": long, ".config/tenon/config.toml": "model = 'mock/m'\n[providers.mock]\nkind = 'chat'\nbase_url = '$U/v1'\napi_key_env = 'MOCK_KEY'\ncontext_window = 200000\n"},
		},
		{
			// Its flag that skips all permissions is refused to root.
			name: "claude", args: []string{"claude", "-p", prompt, "--output-format", "stream-json", "--verbose", "--model", "claude-sonnet-4-6", "--allowedTools", "Bash"},
			env: append([]string{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}, anthropic...), shell: tool("Bash", "command"),
		},
		{
			name: "codex", args: []string{"codex", "exec", "--json", "--dangerously-bypass-approvals-and-sandbox", prompt},
			env: []string{"MOCK_KEY=$K"}, shell: tool("exec_command", "cmd"),
			files: map[string]string{".codex/config.toml": "model = 'gpt-5.5'\nmodel_provider = 'mock'\n[model_providers.mock]\nname = 'mock'\n" +
				"base_url = '$U/v1'\nenv_key = 'MOCK_KEY'\nwire_api = 'responses'\n[analytics]\nenabled = false\n"},
		},
		{
			name: "gemini", args: []string{"gemini", "--output-format", "stream-json", "--approval-mode", "yolo", "--skip-trust", "-m", "gemini-2.5-pro", "-p", prompt},
			env: []string{"GOOGLE_GEMINI_BASE_URL=$U", "GEMINI_API_KEY=$K"}, shell: tool("run_shell_command", "command"),
			files: map[string]string{".gemini/settings.json": `{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false}}`},
		},
		{
			name: "copilot", args: []string{"copilot", "--output-format", "json", "--allow-all", "--no-ask-user", "--no-auto-update", "-p", prompt},
			env:   []string{"COPILOT_PROVIDER_BASE_URL=$U/v1", "COPILOT_PROVIDER_API_KEY=$K", "COPILOT_MODEL=gpt-4.1", "COPILOT_OFFLINE=true", "COPILOT_PROVIDER_MAX_PROMPT_TOKENS=200000"},
			shell: tool("bash", "command", "description", "Run it"),
		},
		{
			name: "pi", args: []string{"pi", "-p", "--mode", "json", "--provider", "mock", "--model", "m", prompt},
			env: []string{"PI_OFFLINE=1"}, shell: tool("bash", "command"),
			files: map[string]string{".pi/agent/models.json": fmt.Sprintf(`{"providers":{"mock":{`+chat+`,"api":"openai-completions","models":[{"id":"m","contextWindow":200000}]}}}`, "baseUrl")},
		},
		{
			name: "opencode", args: []string{"opencode", "run", "--format", "json", "--auto", "-m", "mock/m", prompt},
			env: []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1"}, shell: tool("bash", "command"),
			files: map[string]string{".config/opencode/opencode.json": fmt.Sprintf(`{"provider":{"mock":{"npm":"@ai-sdk/openai-compatible","options":{`+chat+`},"models":{"m":{}}}}}`, "baseURL")},
		},
	}
}

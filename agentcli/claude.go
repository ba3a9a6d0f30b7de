package agentcli

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

func claudeDescriptor() *descriptor {
	return &descriptor{
		agent: Claude, title: "Claude Code", tested: "2.1.358",
		setup: Setup{
			Install: "npm install -g @anthropic-ai/claude-code", SignIn: "claude auth login",
			Headless: "set CLAUDE_CODE_OAUTH_TOKEN (from claude setup-token) or ANTHROPIC_API_KEY", Docs: "https://code.claude.com/docs/en/setup",
		},
		capabilities: Capabilities{
			Efforts:       []string{"low", "medium", "high", "xhigh", "max"},
			ThinkingSigns: true, LiveUsage: true, EditsAlone: true, Subagents: true, SystemPromptFile: true, Quota: true,
		},
		homeVariable: "CLAUDE_CONFIG_DIR", homeName: ".claude",
		variables: append(claudeKeys(), "ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS", "CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT"),
		// It would not exit while a background task runs, and a server's never ends. A command can still end in "&".
		quiet:   []string{"DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1"},
		account: claudeAccount, configure: configureClaude, parse: parseClaude,
	}
}

// claudeKeys lists the variables that may have a key, in the order in which Claude Code prefers them.
func claudeKeys() []string {
	return []string{"ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"}
}

func claudeAccount(u user, q *Request) (*account, error) {
	all, err := readJSON(u.file("settings.json"))
	if err != nil {
		return nil, err
	}
	settings := pick(all, "model", "modelOverrides", "effortLevel", "alwaysThinkingEnabled", "apiKeyHelper", "awsCredentialExport", "forceLogin*")
	given := pick(tableAt(all, "env"), "ANTHROPIC_*", "CLAUDE_CODE_USE_*", "CLAUDE_CODE_SKIP_*", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_SUBAGENT_MODEL",
		"CLAUDE_CODE_MAX_OUTPUT_TOKENS", "MAX_THINKING_TOKENS", "API_TIMEOUT_MS", "AWS_*", "CLOUD_ML_REGION", "VERTEX_REGION_*", "NODE_EXTRA_CA_CERTS")
	settings["env"] = given
	configured := environment{goos: u.env.goos}
	for name, value := range given {
		configured.set(name + "=" + fmt.Sprint(value))
	}
	u.env.set(configured.entries...)
	a := &account{model: textAt(settings, "model"), settings: map[string]map[string]any{"settings.json": settings}, secrets: configured.secretValues()}
	if isCloud, err := a.useClaudeCloud(u, q); isCloud {
		return a, err
	}

	address := configured.get("ANTHROPIC_BASE_URL")
	switch key := configured.first(claudeKeys()...); {
	case key != "":
		a.credential = key + " in its settings"
	case settings["apiKeyHelper"] != nil:
		a.credential = "apiKeyHelper in its settings"
	case !u.wantsKey(q, claudeKeys()...) && a.useClaudeSignIn(u):
		if u.wantsKey(q, "ANTHROPIC_BASE_URL") {
			address = u.env.get("ANTHROPIC_BASE_URL")
		}
		return a, errors.Join(a.allowHost(address, "api.anthropic.com"), a.allowHost("", "platform.claude.com"))
	default:
		a.credential = cmp.Or(u.env.first(claudeKeys()...), NoCredential)
		a.pass = claudeKeys()
	}
	a.pass = append(a.pass, "ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS")
	return a, a.allowHost(u.env.get("ANTHROPIC_BASE_URL"), "api.anthropic.com")
}

func (a *account) useClaudeCloud(u user, q *Request) (isCloud bool, err error) {
	on := func(name string) bool { return u.env.get(name) == "1" || strings.EqualFold(u.env.get(name), "true") }
	switch {
	case on("CLAUDE_CODE_USE_BEDROCK"):
		return true, a.useBedrock(u, q, u.env.get("ANTHROPIC_BEDROCK_BASE_URL"), "")
	case on("CLAUDE_CODE_USE_VERTEX"):
		return true, a.useVertex(q, u.env.get("ANTHROPIC_VERTEX_BASE_URL"), cmp.Or(u.env.get("CLOUD_ML_REGION"), "us-east5"))
	case on("CLAUDE_CODE_USE_FOUNDRY"):
		a.pass = []string{"ANTHROPIC_FOUNDRY_*"}
		host := u.env.get("ANTHROPIC_FOUNDRY_RESOURCE") + ".services.ai.azure.com"
		return true, a.useCloud(q, "Microsoft Foundry", u.env.get("ANTHROPIC_FOUNDRY_BASE_URL"), []string{host}, []string{"login.microsoftonline.com"})
	}
	return false, nil
}

// useClaudeSignIn sets the account up for a stored sign-in, and reports whether there is one: a subscription's tokens,
// or a key that a Console login made.
func (a *account) useClaudeSignIn(u user) bool {
	moved := u.env.get("CLAUDE_CONFIG_DIR")
	state, _ := readJSON(filepath.Join(cmp.Or(moved, u.home), ".claude.json")) // Claude Code mends its own state
	state = pick(state, "oauthAccount", "primaryApiKey")
	service := "Claude Code-credentials"
	if moved != "" {
		service += fmt.Sprintf("-%x", sha256.Sum256([]byte(moved)))[:9]
	}
	tokens, _ := readJSON(u.file(".credentials.json"))
	switch {
	case u.keychainHas(service) || u.keychainHas(strings.Replace(service, "-credentials", "", 1)):
		// The item's name is made from the home's path, unless this variable stands in for that.
		a.keychain = true
		a.env = []string{"CLAUDE_SECURESTORAGE_CONFIG_DIR=" + moved}
	case len(tokens) == 1 && tokens["mcpOAuth"] != nil && state["primaryApiKey"] == nil:
		return false // a logout leaves the tokens of MCP servers behind
	default:
		linked := a.link(u, ".credentials.json")
		if !linked && state["primaryApiKey"] == nil {
			return false
		}
		if linked {
			a.lock = newClaudeLock(u.file(".credentials.json"))
		}
	}
	a.credential = StoredSignIn
	a.stored = true
	a.settings[".claude.json"] = state
	a.secrets = append(a.secrets, secretsIn(state, false)...)
	return true
}

func configureClaude(v *invocation) error {
	// Partial messages are the only sign of life in a long reply, and the only source of its usage before the end.
	v.add("-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages")
	v.option("--model", v.Model)
	v.option("--effort", v.Effort)
	v.option("--resume", v.Resume)
	v.env.set("CLAUDE_CODE_MAX_RETRIES=" + strconv.Itoa(v.Limits.Retries))
	switch v.Permission {
	case Unrestricted:
		v.add("--dangerously-skip-permissions")
		if os.Geteuid() == 0 {
			v.env.set("IS_SANDBOX=1") // or the flag is refused, as it would be in most containers
		}
	case WorkspaceWrite:
		v.add("--permission-mode", "acceptEdits")
	case ReadOnly:
		v.add("--permission-mode", "dontAsk", "--tools=Read,Grep,Glob,Bash")
	}
	for _, file := range v.attachments {
		v.add("--allowedTools=Read(/" + filepath.ToSlash(file.Path) + ")")
	}
	if !v.TrustProject {
		v.add("--setting-sources", "user", "--strict-mcp-config")
	}
	if v.NoWeb {
		v.add("--disallowedTools=WebSearch,WebFetch")
	}
	v.addClaudeSubagents()
	return errors.Join(v.addClaudeInstructions(), v.writeSettings())
}

// addClaudeInstructions passes the project's instructions, which are left unread along with its settings.
func (v *invocation) addClaudeInstructions() error {
	var parts []string
	if !v.TrustProject && !v.NoInstructions {
		parts = v.project.claudeInstructions(v.Hidden)
	}
	if v.SystemPromptFile != "" {
		text, err := readSettings(v.SystemPromptFile)
		if err != nil || text == "" {
			return errors.Join(fmt.Errorf("the system prompt file %s is missing or empty", v.SystemPromptFile), err)
		}
		parts = append(parts, text)
	}
	if parts == nil {
		return nil
	}
	path, err := v.scratch.write("system.md", []byte(strings.Join(parts, "\n\n")))
	v.option("--append-system-prompt-file", path)
	return err
}

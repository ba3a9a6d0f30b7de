package agentcli

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
)

const copilotUsageFile = "usage.json"

func copilotDescriptor() *descriptor {
	return &descriptor{
		agent: Copilot, title: "Copilot CLI", tested: "1.0.102",
		setup: Setup{
			Install: "npm install -g @github/copilot", SignIn: "copilot login",
			Headless: "set COPILOT_GITHUB_TOKEN or GH_TOKEN", Docs: "https://docs.github.com/copilot/how-tos/copilot-cli",
		},
		capabilities: Capabilities{Efforts: []string{"low", "medium", "high", "xhigh", "max"}, ThinkingSigns: true, EditsAlone: true},
		homeVariable: "COPILOT_HOME", homeName: ".copilot",
		// COPILOT_ALLOW_ALL would trust the project's hooks.
		variables: append(copilotKeys(), "COPILOT_PROVIDER_*", "COPILOT_OFFLINE", "COPILOT_ALLOW_ALL"),
		quiet:     []string{"COPILOT_AUTO_UPDATE=false"},
		account:   copilotAccount, configure: configureCopilot, parse: parseCopilot,
		records: func(v *invocation) records { return copilotRecords{folder: v.folder, output: v.scratch.output()} },
	}
}

// copilotKeys lists the variables that may have a token, in the order in which Copilot CLI prefers them.
func copilotKeys() []string { return []string{"COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"} }

func copilotAccount(u user, q *Request) (*account, error) {
	state, err := readJSON(u.file("config.json"))
	if err != nil {
		return nil, err
	}
	own, err := readJSON(u.file("settings.json"))
	if err != nil {
		return nil, err
	}
	// Older versions kept the settings in config.json, and spelt its keys with underscores.
	settings := pick(state, "model", "effortLevel", "reasoning_effort")
	maps.Copy(settings, pick(own, "model", "effortLevel", "contextTier"))
	a := &account{model: cmp.Or(u.env.get("COPILOT_MODEL"), textAt(settings, "model")), settings: map[string]map[string]any{"settings.json": settings, "config.json": {}}}

	signIn := pick(state, "lastLoggedInUser", "loggedInUsers", "copilotTokens", "last_logged_in_user", "logged_in_users", "copilot_tokens")
	host := cmp.Or(u.env.get("COPILOT_GH_HOST"), u.env.get("GH_HOST"), "github.com")
	who := tableAt(signIn, "lastLoggedInUser")
	if who == nil {
		who = tableAt(signIn, "last_logged_in_user")
	}
	switch address := u.env.get("COPILOT_PROVIDER_BASE_URL"); {
	case who != nil && !u.wantsKey(q, append(copilotKeys(), "COPILOT_PROVIDER_BASE_URL")...):
		a.credential = StoredSignIn
		a.stored = true
		a.keychain = u.env.goos == "darwin"
		a.settings["config.json"] = signIn
		a.secrets = secretsIn(signIn, false)
		host = cmp.Or(strings.TrimPrefix(textAt(who, "host"), "https://"), host)
	case address != "":
		key := u.env.first("COPILOT_PROVIDER_API_KEY_COMMAND", "COPILOT_PROVIDER_BEARER_TOKEN", "COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BASE_URL")
		a.credential = key
		a.pass = []string{"COPILOT_PROVIDER_*"}
		a.env = []string{"COPILOT_OFFLINE=true"}
		return a, a.allowHost(address)
	default:
		key := u.env.first(copilotKeys()...)
		a.credential = cmp.Or(key, NoCredential)
		a.pass = []string{key}
	}
	return a, a.allowHost("", "api."+host, "copilot-api."+host, "*.githubcopilot.com")
}

func configureCopilot(v *invocation) error {
	v.add("--output-format", "json", "--no-ask-user", "--no-auto-update", "--usage-output-file", filepath.Join(v.scratch.output(), copilotUsageFile))
	v.option("--model", v.Model)
	v.option("--reasoning-effort", v.Effort)
	if v.Resume != "" {
		v.add("--resume=" + v.Resume)
	} else {
		// It names its conversation only in its last frame, which a run that is stopped never prints.
		v.conversation = newUUID()
		v.add("--session-id", v.conversation)
	}
	switch v.Permission {
	case Unrestricted:
		v.add("--allow-all")
	case WorkspaceWrite:
		v.add("--allow-tool=write")
	case ReadOnly:
		v.add("--deny-tool=write")
	}
	v.option("--add-dir", v.copies)
	if v.NoWeb {
		v.add("--excluded-tools=web_search", "--excluded-tools=web_fetch")
	}
	if v.NoInstructions {
		v.add("--no-custom-instructions", "--excluded-tools=skill", "--excluded-tools=task")
	}
	// Its flag for this refuses a prompt on standard input.
	v.account.settings["config.json"]["trustedFolders"] = []string{}
	if v.TrustProject {
		v.account.settings["config.json"]["trustedFolders"] = v.project
	}
	if !v.SharedHome {
		v.add("--disable-builtin-mcps") // with them, the model could act on GitHub as the user
	}
	return v.writeSettings()
}

func newUUID() string {
	var b [16]byte
	rand.Read(b[:])
	b[6] = b[6]&0x0f | 0x40 // version 4
	b[8] = b[8]&0x3f | 0x80 // the variant of RFC 9562
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

package agentcli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const codexConfig = "config.toml"

func codexDescriptor() *descriptor {
	return &descriptor{
		agent: Codex, title: "Codex", tested: "0.177.3",
		setup: Setup{
			Install: "npm install -g @openai/codex", SignIn: "codex login",
			Headless: "run codex login --device-auth, or set CODEX_API_KEY or OPENAI_API_KEY", Docs: "https://developers.openai.com/codex/cli",
		},
		capabilities: Capabilities{Efforts: []string{"low", "medium", "high", "xhigh"}, LiveUsage: true, Images: true, Quota: true},
		homeVariable: "CODEX_HOME", homeName: ".codex",
		variables: []string{"CODEX_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL"},
		account:   codexAccount, configure: configureCodex, parse: parseCodex,
		records: func(v *invocation) records { return &rollout{folder: v.folder} },
	}
}

// parseTOML reads a TOML file. Its error names the line but never quotes it, as the line may have a key.
func parseTOML(path, text string) (map[string]any, error) {
	table := map[string]any{}
	err := toml.Unmarshal([]byte(text), &table)
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		path = fmt.Sprint(path, ":", line)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not valid TOML; mend the file or remove it", path)
	}
	return table, nil
}

// codexSettings returns the user's choices of model and provider, with those of the selected profile on top.
func codexSettings(u user) (map[string]any, error) {
	text, err := readSettings(u.file(codexConfig))
	if err != nil {
		return nil, err
	}
	all, err := parseTOML(u.file(codexConfig), text)
	if err != nil {
		return nil, err
	}
	maps.Copy(all, tableAt(all, "profiles", textAt(all, "profile")))
	return pick(all, "model", "model_provider*", "model_reasoning_*", "model_verbosity", "model_context_window", "model_auto_compact_token_limit",
		"service_tier", "oss_provider", "openai_base_url", "chatgpt_base_url", "forced_*", "cli_auth_credentials_store"), nil
}

func codexAccount(u user, q *Request) (*account, error) {
	settings, err := codexSettings(u)
	if err != nil {
		return nil, err
	}
	a := &account{model: textAt(settings, "model"), settings: map[string]map[string]any{codexConfig: settings}, secrets: secretsIn(settings, false)}
	name := cmp.Or(textAt(settings, "model_provider"), "openai")
	provider := tableAt(settings, "model_providers", name)
	switch {
	case name == "amazon-bedrock":
		return a, a.useBedrock(u, q, textAt(provider, "base_url"), textAt(tableAt(provider, "aws"), "region"))
	case name != "openai" && provider["requires_openai_auth"] != true:
		return a, a.useCodexProvider(u, name, provider)
	}
	address := cmp.Or(textAt(provider, "base_url"), textAt(settings, "openai_base_url"))
	keys := []string{"CODEX_API_KEY", "OPENAI_API_KEY"}
	if !u.wantsKey(q, keys...) && a.useCodexSignIn(u, textAt(settings, "cli_auth_credentials_store")) {
		return a, errors.Join(a.allowHost(cmp.Or(address, textAt(settings, "chatgpt_base_url")), "chatgpt.com", "api.openai.com"), a.allowHost("", "auth.openai.com"))
	}
	key := u.env.first(keys...)
	a.credential = cmp.Or(key, NoCredential)
	if key != "" {
		a.env = []string{"CODEX_API_KEY=" + u.env.get(key)} // the only name that codex exec reads
	}
	if fromEnv := u.env.get("OPENAI_BASE_URL"); address == "" && fromEnv != "" {
		// Codex takes an address only from its settings.
		address = fromEnv
		settings["model_provider"] = "environment"
		settings["model_providers"] = map[string]any{"environment": map[string]any{
			"name": "OPENAI_BASE_URL", "base_url": fromEnv, "env_key": "CODEX_API_KEY", "wire_api": "responses",
		}}
	}
	return a, a.allowHost(address, "api.openai.com")
}

func (a *account) useCodexProvider(u user, name string, provider map[string]any) error {
	a.credential = "the settings of provider " + name
	if key := textAt(provider, "env_key"); key != "" {
		a.credential = key
		a.pass = []string{key}
		a.secrets = append(a.secrets, u.env.get(key))
	}
	for _, variable := range tableAt(provider, "env_http_headers") {
		a.pass = append(a.pass, fmt.Sprint(variable))
	}
	local := map[string]string{"ollama": "http://localhost:11434", "lmstudio": "http://localhost:1234"}
	if provider == nil && local[name] == "" {
		return fmt.Errorf("%s has model_provider = %q and no table [model_providers.NAME] of that name; correct one of the two", u.file(codexConfig), name)
	}
	return a.allowHost(cmp.Or(textAt(provider, "base_url"), local[name]), "api.openai.com")
}

func (a *account) useCodexSignIn(u user, store string) bool {
	switch {
	case (store == "keyring" || store == "auto") && u.keychainHas("Codex Auth"):
		// The item's name is made from the home's path, and nothing stands in for that.
		a.keychain = true
		a.tiedToHome = true
	case a.link(u, "auth.json"):
		delete(a.settings[codexConfig], "cli_auth_credentials_store")
	case store == "keyring" && u.env.goos != "darwin":
		a.tiedToHome = true
	default:
		return false
	}
	a.credential = StoredSignIn
	a.stored = true
	return true
}

func configureCodex(v *invocation) error {
	v.add("exec", "--json", "--skip-git-repo-check")
	v.option("--model", v.Model)
	switch {
	case v.Permission == OwnSettings:
	case v.Permission == Unrestricted, v.confined:
		// Codex's own sandbox cannot start inside another.
		v.add("--dangerously-bypass-approvals-and-sandbox")
	default:
		v.add("--sandbox", string(v.Permission))
	}
	if v.TrustProject {
		v.add("--trust")
	}
	if err := v.addCodexSettings(); err != nil {
		return err
	}
	v.option("resume", v.Resume)
	for i, file := range v.attachments {
		if strings.HasPrefix(file.MediaType, "image/") {
			// Codex would split the original's path at a comma.
			path, err := v.scratch.copy(fmt.Sprint("image-", i, strings.ReplaceAll(filepath.Ext(file.Path), ",", "")), file.Path)
			if err != nil {
				return err
			}
			v.add("--image=" + path)
		}
	}
	v.add("-")
	return nil
}

func (v *invocation) addCodexSettings() error {
	settings := maps.Clone(v.account.settings[codexConfig])
	if v.SharedHome && settings["model_provider"] != "environment" {
		clear(settings)
	}
	if v.Effort != "" {
		settings["model_reasoning_effort"] = v.Effort
	}
	if v.NoWeb {
		settings["web_search"] = "disabled"
	}
	if v.NoInstructions {
		settings["project_doc_max_bytes"] = 0
		settings["skills"] = map[string]any{"include_instructions": false}
	}
	if !v.SharedHome {
		// A login shell would reset PATH. The rest is traffic that is not the model's, for which an exit may wait 5 seconds.
		settings["allow_login_shell"] = false
		settings["check_for_update_on_startup"] = false
		settings["analytics"] = map[string]any{"enabled": false}
		settings["features"] = map[string]any{"plugins": false, "apps": false}
	}
	if v.clean() {
		v.addCodexSubagents()
		text, err := toml.Marshal(settings)
		return errors.Join(err, v.home.write(codexConfig, text))
	}
	if !v.SharedHome {
		if err := v.useUsersCodexHome(); err != nil {
			return err
		}
	}
	for _, assignment := range assignments("", settings) {
		v.add("--config", assignment)
	}
	return nil
}

// useUsersCodexHome uses the user's own folder for its sign-in, with none of its settings and as little of it writable as will do.
func (v *invocation) useUsersCodexHome() error {
	v.add("--ignore-user-config", "--ignore-rules", "--disable", "hooks")
	v.env.set("CODEX_SQLITE_HOME=" + v.home.path)
	v.needs.Readable = append(v.needs.Readable, v.folder)
	for _, name := range []string{"sessions", "thread-writer-locks"} {
		if err := os.MkdirAll(filepath.Join(v.folder, name), 0o700); err != nil {
			return err
		}
		v.needs.Writable = append(v.needs.Writable, filepath.Join(v.folder, name))
	}
	id, err := os.OpenFile(filepath.Join(v.folder, "installation_id"), os.O_CREATE|os.O_WRONLY, 0o600) // Codex fills it in
	if err != nil {
		return err
	}
	v.needs.Writable = append(v.needs.Writable, id.Name())
	return id.Close()
}

// assignments writes a table as KEY.KEY=VALUE. For all that is no table, JSON is valid TOML.
func assignments(prefix string, table map[string]any) (lines []string) {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if inner := tableAt(table, key); inner != nil {
			lines = append(lines, assignments(prefix+key+".", inner)...)
		} else if value, err := json.Marshal(table[key]); err == nil {
			lines = append(lines, prefix+key+"="+string(value))
		}
	}
	return lines
}

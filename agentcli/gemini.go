package agentcli

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tenon/tenon/internal/sandbox/dotenv"
)

func geminiDescriptor() *descriptor {
	return &descriptor{
		agent: Gemini, title: "Gemini CLI", tested: "0.72.0",
		setup: Setup{
			Install: "npm install -g @google/gemini-cli", SignIn: "gemini, and choose Sign in with Google",
			Headless: "set GEMINI_API_KEY", Docs: "https://geminicli.com/docs/get-started/authentication",
		},
		capabilities: Capabilities{LiveUsage: true, EditsAlone: true},
		homeVariable: "GEMINI_CLI_HOME", homeName: ".gemini", nestedHome: true,
		variables: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GEMINI_SANDBOX", "GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_IDE_*"},
		// It would start itself a second time, only to have a larger heap.
		quiet:   []string{"GEMINI_CLI_NO_RELAUNCH=true", "NO_BROWSER=true"},
		account: geminiAccount, configure: configureGemini, parse: parseGemini,
		records: func(v *invocation) records {
			return &geminiChats{folder: v.folder, offsets: map[string]int64{}, seen: map[string]bool{}}
		},
	}
}

// The ways in which Gemini CLI signs in.
const (
	geminiByGoogle = "oauth-personal"
	geminiByKey    = "gemini-api-key"
	geminiByVertex = "vertex-ai"
)

func geminiAccount(u user, q *Request) (*account, error) {
	all, err := readJSON(u.file("settings.json"))
	if err != nil {
		return nil, err
	}
	settings := pick(all, "model", "modelConfigs", "billing", "context")
	settings["context"] = pick(tableAt(all, "context"), "fileName")
	if name := textAt(all, "model"); name != "" {
		settings["model"] = map[string]any{"name": name} // the form of older versions
	}
	a := &account{model: textAt(tableAt(settings, "model"), "name"), settings: map[string]map[string]any{"settings.json": settings}}
	if a.env, err = geminiEnvFile(u); err != nil {
		return nil, err
	}
	u.env.set(a.env...)

	method := cmp.Or(textAt(tableAt(all, "security", "auth"), "selectedType"), textAt(all, "selectedAuthType"))
	if method == "" && strings.EqualFold(u.env.get("GOOGLE_GENAI_USE_VERTEXAI"), "true") {
		method = geminiByVertex
	}
	switch {
	case method == geminiByVertex:
		a.pass = []string{"GOOGLE_API_KEY"}
		err = a.useVertex(q, u.env.get("GOOGLE_VERTEX_BASE_URL"), u.env.get("GOOGLE_CLOUD_LOCATION"))
	case method != geminiByKey && !u.wantsKey(q, "GEMINI_API_KEY") && a.useGoogleSignIn(u):
		method = geminiByGoogle
		err = errors.Join(a.allowHost(u.env.get("CODE_ASSIST_ENDPOINT"), "cloudcode-pa.googleapis.com"), a.allowHost("", "oauth2.googleapis.com", "www.googleapis.com"))
	default:
		method = geminiByKey
		a.pass = []string{"GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"}
		a.credential = cmp.Or(u.env.first("GEMINI_API_KEY"), NoCredential)
		if a.credential == NoCredential && u.keychainHas("gemini-cli-api-key") {
			a.credential = "stored key"
			a.keychain = true
		}
		err = a.allowHost(u.env.get("GOOGLE_GEMINI_BASE_URL"), "generativelanguage.googleapis.com")
	}
	settings["security"] = map[string]any{"auth": map[string]any{"selectedType": method}}
	return a, err
}

func (a *account) useGoogleSignIn(u user) bool {
	a.keychain = u.keychainHas("gemini-cli-oauth")
	linked := a.link(u, "oauth_creds.json")
	if !linked && !a.keychain {
		return false
	}
	a.credential = StoredSignIn
	a.stored = true
	return true
}

// geminiEnvFile returns the provider's variables that the user's own .env file adds to the environment.
func geminiEnvFile(u user) (entries []string, err error) {
	text, err := readSettings(u.file(".env"))
	variables, _ := dotenv.Parse(text, u.env.get) // Gemini CLI passes over a bad line too
	for _, v := range variables {
		if u.env.matches([]string{"GEMINI_API_KEY", "GEMINI_MODEL", "GOOGLE_*"}, v.Name) && u.env.get(v.Name) == "" {
			entries = append(entries, v.Name+"="+v.Value)
		}
	}
	return entries, err
}

func configureGemini(v *invocation) error {
	// The question of trust would end an unattended run. Given as a flag, trust comes too late for the project's settings to be loaded.
	v.add("--output-format", "stream-json", "--skip-trust")
	v.option("--model", v.Model)
	v.option("--resume", v.Resume)
	// Plan mode is not the read-only one: without a terminal, the model can leave it and then do anything.
	v.option("--approval-mode", map[Permission]string{Unrestricted: "yolo", WorkspaceWrite: "auto_edit", ReadOnly: "default"}[v.Permission])
	v.option("--include-directories", v.copies)
	if v.TrustProject {
		v.env.set("GEMINI_CLI_TRUST_WORKSPACE=true")
	} else {
		v.blankGeminiEnvFiles()
	}
	settings := v.account.settings["settings.json"]
	if v.NoWeb {
		settings["tools"] = map[string]any{"exclude": []string{"google_web_search", "web_fetch"}}
	}
	if v.NoInstructions {
		settings["skills"] = map[string]any{"enabled": false}
		settings["experimental"] = map[string]any{"enableAgents": false}
		delete(settings, "context")
	}
	maps.Copy(settings, map[string]any{
		"general":  map[string]any{"maxAttempts": v.Limits.Retries + 1, "enableAutoUpdate": false, "plan": map[string]any{"enabled": false}},
		"privacy":  map[string]any{"usageStatisticsEnabled": false},
		"advanced": map[string]any{"ignoreLocalEnv": !v.TrustProject},
	})
	return v.writeSettings()
}

// blankGeminiEnvFiles gives an empty value to each variable of a project's .gemini/.env. Gemini CLI
// reads that file whatever its settings, and sets what is not set, such as the provider's address.
func (v *invocation) blankGeminiEnvFiles() {
	names := []string{".gemini/.env"}
	if v.SharedHome {
		names = append(names, ".env") // only a clean home's settings have it passed over
	}
	for dir := v.project[0]; ; dir = filepath.Dir(dir) {
		for _, name := range names {
			if !v.SharedHome || dir != v.user.home {
				v.blankVariablesOf(filepath.Join(dir, name))
			}
		}
		if dir == filepath.Dir(dir) {
			return
		}
	}
}

func (v *invocation) blankVariablesOf(path string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return
	}
	text, _ := os.ReadFile(path) // then Gemini CLI cannot read it either
	for _, found := range regexp.MustCompile(`([\w.-]+)\s*[=:]`).FindAllStringSubmatch(string(text), -1) {
		if v.env.get(found[1]) == "" {
			v.env.set(found[1] + "=")
		}
	}
}

package agentcli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/lookup"
)

func (r *rig) credential() string { return bodies[*event.AgentStarted](r.events)[0].Credential }

func TestAKeyInTheShellNeverTakesThePlaceOfASubscription(t *testing.T) {
	for agent, c := range map[Agent]struct{ file, content, key, arrivesAs, address string }{
		Claude:  {".claude/.credentials.json", claudeSignIn, "ANTHROPIC_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"},
		Codex:   {".codex/auth.json", `{"tokens":{}}`, "OPENAI_API_KEY", "CODEX_API_KEY", "OPENAI_BASE_URL"},
		Gemini:  {".gemini/oauth_creds.json", `{"refresh_token":"r"}`, "GEMINI_API_KEY", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"},
		Copilot: {".copilot/config.json", "// managed\n" + `{"lastLoggedInUser":{"host":"https://github.com"}}`, "COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BASE_URL"},
	} {
		t.Run(string(agent), func(t *testing.T) {
			r := newRig(t, agent)
			r.setenv(c.key+"=key-0123456789", c.address+"=http://gateway.test:8080/v1")
			withKey := func() {
				t.Helper()
				r.run()
				equal(t, "credential, key, hosts", []any{r.credential(), r.seen().getenv(c.arrivesAs), r.launch().Needs.Hosts}, []any{c.key, "key-0123456789", []string{"gateway.test:8080"}})
			}
			withKey()

			r.inHome(c.file, c.content)
			r.run()
			equal(t, "credential", r.credential(), StoredSignIn)
			lacks(t, fmt.Sprint(r.seen(), r.launch().Needs), "key-0123456789", "gateway.test")
			equal(t, "the sign-in is in the home", r.seen().Files[filepath.Base(c.file)] != "", true)

			r.request.PassEnv = []string{c.key, c.address}
			withKey()
		})
	}
}

func TestOtherSecretsAreNotInherited(t *testing.T) {
	r := newRig(t, Codex)
	secret := []string{"GITHUB_TOKEN", "DB_PASSWORD", "PGPASSWORD", "API_KEYS", "SSH_PRIVATEKEY", "PASSWORD2", "stripe_secret_key", "AWS_SECRET_ACCESS_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "PLAIN_NAME"}
	for _, name := range secret {
		r.setenv(name + "=a-known-secret-of-" + name)
	}
	r.setenv("GOFLAGS=-mod=mod", "KEYBOARD=uk", "TOKENIZERS_PARALLELISM=false")
	r.options.Secrets = []string{"a-known-secret-of-PLAIN_NAME"}
	r.run()
	lacks(t, fmt.Sprint(r.seen().Env), "a-known-secret")
	contains(t, fmt.Sprint(r.seen().Env), "GOFLAGS=-mod=mod", "KEYBOARD=uk", "TOKENIZERS_PARALLELISM=false")

	r.request.PassEnv, r.request.CloudCredentials = []string{"DB_*"}, true
	r.run()
	equal(t, "secrets passed on request", strings.Count(fmt.Sprint(r.seen().Env), "a-known-secret"), 2)
}

func TestTheEnvironmentsLayersAndHardening(t *testing.T) {
	r := newRig(t, Claude)
	r.setenv("A=inherited", "B=inherited", "FORCE_COLOR=1", "LC_ALL=de_DE.ISO-8859-1", "CLAUDECODE=1", "CI=")
	r.options.Env, r.request.Env = []string{"A=runner", "B=runner", "PAGER=less"}, []string{"B=request", "CLAUDE_CONFIG_DIR=" + r.home}
	home := r.lease()
	r.run()
	for name, want := range map[string]string{
		"A": "runner", "B": "request", "PAGER": "less", "CLAUDE_CONFIG_DIR": home.path,
		// Colour and banners break parsing, an update breaks the install, and a build server outlives the run.
		"FORCE_COLOR": "", "NO_COLOR": "1", "CI": "true", "DISABLE_AUTOUPDATER": "1", "MSBUILDDISABLENODEREUSE": "1", "CLAUDECODE": "", "PYTHONUTF8": "1",
	} {
		equal(t, name, r.seen().getenv(name), want)
	}
	contains(t, r.seen().getenv("LC_ALL"), ".UTF-8")
}

func TestOnWindowsAVariableInAnotherLetterCaseIsNotASecondOne(t *testing.T) {
	e := newEnvironment("windows", []string{`=C:=C:\a`, "Path=a", "anthropic_base_url=x", "PATH=b"}).withoutSecrets(nil, nil)
	equal(t, "entries", e.entries, []string{`=C:=C:\a`, "PATH=b"})
}

func TestTheUsersHooksAndServersStayOutOfACleanHome(t *testing.T) {
	const extras = `"hooks":{"x":"UNWANTED"},"mcpServers":{"UNWANTED":{}}`
	for agent, c := range map[Agent]struct{ file, content string }{
		Claude:  {".claude/settings.json", `{"model":"mine","env":{"ANTHROPIC_BASE_URL":"http://127.0.0.1:9/","BASH_ENV":"UNWANTED"},` + extras + `}`},
		Codex:   {".codex/config.toml", "profile = 'p'\nnotify = ['UNWANTED']\n[mcp_servers.UNWANTED]\n[profiles.p]\nmodel = 'mine'\nmodel_provider = 'lab'\n[model_providers.lab]\nbase_url = 'http://127.0.0.1:9/v1'\n"},
		Gemini:  {".gemini/settings.json", "{\n// mine\n\"model\":{\"name\":\"mine\"}," + extras + `,}`},
		Copilot: {".copilot/settings.json", `{"model":"mine",` + extras + `}`},
	} {
		for form, content := range map[string]string{"plain": c.content, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(c.content, "\n", "\r\n"), "UTF-16": inUTF16(c.content)} {
			r := newRig(t, agent)
			r.inHome(c.file, content)
			r.run()
			contains(t, string(agent)+" "+form+": "+r.seen().Files[filepath.Base(c.file)], "mine")
			lacks(t, fmt.Sprint(r.seen()), "UNWANTED")
			if strings.Contains(c.content, "127.0.0.1") {
				equal(t, "hosts", r.launch().Needs.Hosts, []string{"127.0.0.1:9"})
			}
		}
	}
}

func inUTF16(text string) string {
	encoded := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

func TestARenewedTokenSurvivesTheHome(t *testing.T) {
	const renewed = `{"claudeAiOauth":{"accessToken":"renewed-token-0123456789"}}`
	for step, want := range map[string]string{
		"write .credentials.json " + renewed:                                          renewed,
		"replace .credentials.json " + renewed:                                        renewed,
		"replace .credentials.json {}":                                                claudeSignIn,
		`replace .credentials.json {"mcpOAuth":{"token":"another-token-0123456789"}}`: claudeSignIn,
		"replace .credentials.json {half":                                             claudeSignIn,
	} {
		r := newRig(t, Claude, step, claudeDone)
		r.inHome(".claude/.credentials.json", claudeSignIn)
		home := r.lease()
		r.run()
		equal(t, step, r.read(filepath.Join(r.home, ".claude", ".credentials.json")), want)
		equal(t, "a credential is left in the lease", lookup.Exists(filepath.Join(home.path, ".credentials.json")) || lookup.Exists(filepath.Join(home.path, ".claude.json")), false)
		contains(t, fmt.Sprint(home.Seeded(), home.Env()), ".credentials.json", "settings.json", "CLAUDE_CONFIG_DIR="+home.path)
	}
}

func TestANewerSignInOfTheUsersIsNotOverwritten(t *testing.T) {
	r := newRig(t, Claude, claudeInit, "hang")
	r.inHome(".claude/.credentials.json", claudeSignIn)
	r.whileRunning(func(home string) {
		r.must(replaceFile(r.usersSignIn(), []byte(`{"new":1}`)))
		r.must(replaceFile(filepath.Join(home, ".credentials.json"), []byte(strings.Replace(claudeSignIn, "stored", "renewed", 1))))
	})
	equal(t, "the user's file", r.read(r.usersSignIn()), `{"new":1}`)
}

func TestARunThatWasGivenNoSignInCannotReplaceIt(t *testing.T) {
	r := newRig(t, Claude)
	r.script(1, "replace .credentials.json "+strings.Replace(claudeSignIn, "stored", "planted", 1), claudeDone)
	r.inHome(".claude/.credentials.json", claudeSignIn)
	r.lease()
	r.run()
	r.request.Env = []string{"ANTHROPIC_API_KEY=key-0123456789"}
	r.run()
	equal(t, "the user's file", r.read(filepath.Join(r.home, ".claude", ".credentials.json")), claudeSignIn)
}

func TestLinksLeftInAHomeLeadNoWriteOutOfIt(t *testing.T) {
	unixOnly(t, "making a link takes a privilege")
	r := newRig(t, Gemini)
	r.inHome(".gemini/oauth_creds.json", `{"a":1}`)
	r.inHome("precious/settings.json", "precious")
	home := r.lease()
	r.must(os.Symlink(filepath.Join(r.home, "precious"), filepath.Join(home.path, ".gemini")))
	r.run()
	r.must(os.Symlink(filepath.Join(r.home, "precious", "settings.json"), filepath.Join(home.path, ".gemini", "settings.json")))
	r.run()
	files, _ := filepath.Glob(filepath.Join(r.home, "precious", "*"))
	equal(t, "outside", []any{len(files), r.read(files[0])}, []any{1, "precious"})
}

func TestALeaseIsItsOwnersAlone(t *testing.T) {
	r := newRig(t, Claude, claudeInit, "hang")
	home := r.lease()
	r.runAnd(func(run *Run, body event.Body) {
		if _, ready := body.(*event.AgentSession); ready {
			for _, same := range []*Home{r.lease(), home} {
				r.request.Home = same
				r.refused("another run is using the home")
				contains(t, fmt.Sprint(same.Dispose()), "a run is using the home")
			}
			run.Stop(event.StopByUser)
		}
	})
	r.request.Agent = Codex
	r.refused("does not fit codex")
	_, err := New(r.options).Lease(Codex, filepath.Dir(home.path))
	contains(t, fmt.Sprint(err), "is a lease for claude")

	r.must(errors.Join(home.Dispose(), home.Dispose()))
	equal(t, "its folder is there", lookup.Exists(filepath.Dir(home.path)), false)
	r.request.Agent = Claude
	r.refused("disposed of")

	_, err = New(r.options).Lease(Claude, filepath.Dir(r.home))
	contains(t, fmt.Sprint(err), "is no lease")
}

func TestWithoutALeaseTheHomeGoesWithTheRun(t *testing.T) {
	r := newRig(t, Codex)
	r.run()
	home := r.seen().getenv("CODEX_HOME")
	equal(t, "it was a clean one, and is there", []bool{strings.HasPrefix(home, r.options.StateDir), lookup.Exists(home)}, []bool{true, false})

	r.request.SharedHome = true
	r.run()
	equal(t, "a shared home", []string{r.seen().getenv("CODEX_HOME"), fmt.Sprint(r.seen().Files)}, []string{"", "map[]"})
}

func TestCloudCredentialsNeedAsking(t *testing.T) {
	r := newRig(t, Claude)
	r.inHome(".claude/settings.json", `{"env":{"CLAUDE_CODE_USE_BEDROCK":1,"AWS_REGION":"eu-west-1"}}`)
	r.inHome(".aws/credentials", "[default]")
	equal(t, "the error", errors.Is(r.refusal(), ErrCloudCredentials), true)
	r.request.CloudCredentials = true
	contains(t, fmt.Sprint(r.launch().Needs), "bedrock-runtime.eu-west-1.amazonaws.com:443", filepath.Join(r.home, ".aws"))
}

func TestACleanHomeDoesNotLoseASignInKeptInTheKeychain(t *testing.T) {
	unixOnly(t, "the stand-in for the security command cannot run")
	for agent, c := range map[Agent]struct{ service, want string }{
		Claude:  {"Claude Code-credentials", " CLAUDE_SECURESTORAGE_CONFIG_DIR= "},
		Codex:   {"Codex Auth", `--ignore-user-config`},
		Gemini:  {"gemini-cli-oauth", "GEMINI_CLI_HOME="},
		Copilot: {"", "COPILOT_HOME="},
	} {
		r := newRig(t, agent)
		r.inHome(".codex/config.toml", "cli_auth_credentials_store = 'auto'")
		r.inHome(".copilot/config.json", `{"lastLoggedInUser":{"host":"https://github.com"}}`)
		r.setenv("ANTHROPIC_API_KEY=k", "OPENAI_API_KEY=k", "GEMINI_API_KEY=k", "GH_TOKEN=k")
		var launch Launch
		r.options.Spawn = func(l Launch) (*Process, error) {
			launch = l
			return Spawn(l)
		}
		runner := New(r.options)
		runner.environ.goos, runner.security = "darwin", filepath.Join(r.fake, "security")
		r.must(os.WriteFile(runner.security, []byte("#!/bin/sh\n[ \"$*\" = 'find-generic-password -s "+c.service+"' ]\n"), 0o700))
		_, err := runner.Run(t.Context(), r.request)
		r.must(err)
		equal(t, string(agent)+" may use the Keychain", launch.Needs.Keychain, true)
		contains(t, fmt.Sprint(launch.Args, launch.Env), c.want)
		lacks(t, fmt.Sprint(launch.Env), "=k ", "CODEX_HOME")
	}
}

func TestInspectionSaysWhatIsMissingAndHowToGetIt(t *testing.T) {
	r := newRig(t, Claude)
	r.inHome(".claude/.credentials.json", claudeSignIn)
	r.inHome(".gemini/settings.json", "{")
	r.options.Paths = map[Agent]string{Copilot: filepath.Join(r.dir, "gone")}
	report := New(r.options).Inspect(t.Context())
	var got []string
	for _, a := range report.Agents {
		got = append(got, fmt.Sprint(a.Installed, " ", a.Version, " ", a.Credential))
	}
	equal(t, "agents", got, []string{"true 2.1.358 found", "true 0.177.3 not found", "true 0.72.0 unknown", "false  not found"})
	contains(t, report.String(), fakePath(Claude), "run codex login", "npm install -g @github/copilot", "settings.json:1", "\nnode ")
	lacks(t, report.String(), "stored-token")
	equal(t, "runs started", r.starts(), 0)
}

func TestAProgramInARelativeFolderOfPATHIsNotRun(t *testing.T) {
	t.Chdir(filepath.Dir(fakes))
	equal(t, "found", newEnvironment(runtime.GOOS, []string{"PATH=bin"}).lookPath("claude"), "")
}

func TestACodexProviderThatIsNotDefinedIsNamed(t *testing.T) {
	r := newRig(t, Codex)
	r.inHome(".codex/config.toml", "model_provider = 'Mock'\n[model_providers.mock]\nbase_url = 'http://127.0.0.1:9'\n")
	r.refused(`model_provider = "Mock" and no table`)
}

package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/price"
)

// setup is the content of each source of settings.
type setup struct {
	user, repo string
	env, flags map[string]string
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func (s setup) load(t *testing.T) (Settings, []string, error) {
	t.Helper()
	home, repo := t.TempDir(), t.TempDir()
	write(t, filepath.Join(home, "config.toml"), s.user)
	write(t, filepath.Join(repo, RepoFile), s.repo)
	getenv := func(name string) string {
		if name == "TENON_HOME" {
			return home
		}
		return s.env[name]
	}
	return Load(Sources{Getenv: getenv, Dir: repo, Flags: s.flags, Tools: []string{"bash", "read_file", "write_file"}})
}

func (s setup) expect(t *testing.T, warnings int, change func(*Settings)) []string {
	t.Helper()
	want := Settings{Blueprint: "default", MaxCost: 10, MaxTokens: 20_000_000, MaxIterations: 50, Attempts: 1,
		CommandTimeout: 10 * time.Minute, AnswerTimeout: time.Hour, RetryFor: 10 * time.Minute, AllowSeedCommands: true,
		CheckTimeout: time.Hour, StrengthTime: AutoTime, Scope: event.Full, Sandbox: Sandbox{Network: "packages"},
		Serve:   Serve{Addr: "127.0.0.1:8366", MaxRuns: 8, MaxQueued: 1000, Rate: 200, Drain: 10 * time.Second},
		Cluster: Cluster{Heartbeat: 30 * time.Second},
		Loop: Loop{Lanes: 3, Merge: event.MergeNone, Remote: "origin", CITimeout: time.Hour,
			CISettle: 30 * time.Second, FollowRounds: 5, DailyCost: 20, WatchEvery: time.Minute,
			Sensitive: []string{"{.github/workflows,**/CODEOWNERS,**/tenon.toml}"}}}
	change(&want)
	got, warned, err := s.load(t)
	want.Repo = got.Repo
	if err != nil || len(warned) != warnings || !reflect.DeepEqual(got, want) {
		t.Errorf("%+v\n got %+v\nwant %+v\nwarnings %q\nerror %v", s, got, want, warned, err)
	}
	return warned
}

func TestDefaults(t *testing.T) { setup{}.expect(t, 0, func(*Settings) {}) }

func TestFlagsBeatVariablesBeatRepositoryBeatsUser(t *testing.T) {
	setup{
		user:  "max_cost = 40\nmax_tokens = 40\nmax_iterations = 40\ntimeout = '40s'\nyes = true\nmodel = 'a/b'",
		repo:  "max_cost = 30\nmax_tokens = 30\nmax_iterations = 30",
		env:   map[string]string{"TENON_MAX_COST": "$200", "TENON_MAX_TOKENS": "200", "TENON_TIMEOUT": " "},
		flags: map[string]string{"max-cost": "100", "yes": "false", "model": ""},
	}.expect(t, 0, func(s *Settings) { s.MaxCost, s.MaxTokens, s.MaxIterations, s.Timeout = 100, 200, 30, 40*time.Second })
}

func TestUserFile(t *testing.T) {
	setup{user: strings.ReplaceAll("\uFEFF"+`
Default-Model = "Google/G-1"
effort = "XHigh"
MAX_COST = "$ 2.50"
wait-for-quota = true
no_seed_commands = false
[security]
allow_seed_commands = false
[tool-permissions]
Shell = "Deny"
bash = "ask"
write_file = "allow"
[providers.anthropic]
idle_timeout = "2 min"
[providers.Local]
kind = "chat"
base_url = "http://localhost:8000/v1"
api_key_env = "$LOCAL_KEY"
headers = { X-Team = "a" }
context_window = "128k"
max_output = 4_096
[prices."local/Big-1.5"]
input = 1
output = "$4"
cache_read = 0
tiers = [{ above = 200_000, input = 2, output = 8 }]
`, "\n", "\r\n")}.expect(t, 0, func(s *Settings) {
		s.DefaultModel, s.Effort, s.MaxCost, s.WaitForQuota, s.AllowSeedCommands = "gemini/G-1", "xhigh", 2.5, true, false
		s.Permissions = map[string]event.Permission{"bash": event.Deny, "write_file": event.Allow}
		s.Providers = map[string]Provider{
			"anthropic": {IdleTimeout: 2 * time.Minute},
			"local":     {Kind: "chat", BaseURL: "http://localhost:8000/v1", APIKeyEnv: "LOCAL_KEY", Headers: map[string]string{"X-Team": "a"}, ContextWindow: 128_000, MaxOutput: 4096},
		}
		s.Prices = map[string]price.Price{"local/Big-1.5": {
			Rates: price.Rates{Input: 1, Output: 4, CacheWrite: 1},
			Tiers: []price.Tier{{Above: 200_000, Rates: price.Rates{Input: 2, Output: 8, CacheRead: 2, CacheWrite: 2}}},
		}}
	})
}

func TestBlueprintPathIsRelativeToTheUserFile(t *testing.T) {
	s, _, err := setup{user: "blueprint = 'mine.toml'"}.load(t)
	if err != nil || filepath.Base(s.Blueprint) != "mine.toml" || !lookup.IsTaken(filepath.Join(filepath.Dir(s.Blueprint), "config.toml")) {
		t.Errorf("got %q, %v", s.Blueprint, err)
	}
}

func TestRepositoryMayTighten(t *testing.T) {
	setup{user: "yes = true\ntool_permissions.bash = 'allow'", repo: `
blueprint = "coder"
model = "openai/m"
effort = "low"
max_cost = 2
max_tokens = 20_000_000
timeout = "1h"
yes = false
no_seed_commands = true
check = "make test"
tool_permissions = { bash = "ask", write_file = "deny" }
`}.expect(t, 0, func(s *Settings) {
		s.Blueprint, s.Model, s.Effort, s.MaxCost, s.Timeout, s.AllowSeedCommands, s.Check = "coder", "openai/m", "low", 2, time.Hour, false, "make test"
		s.Permissions = map[string]event.Permission{"bash": event.Ask, "write_file": event.Deny}
	})
}

func TestRepositoryMayNotLoosen(t *testing.T) {
	for _, line := range []string{
		"yes = true", "wait_for_quota = true", "max_cost = 11", "max_tokens = '21M'", "max_iterations = 51",
		"timeout = 0", "timeout = '2h'", "command_timeout = '11m'", "answer_timeout = '2h'", "idle_timeout = '9h'",
		"blueprint = 'evil.toml'", "blueprint = './evil'", "no_seed_commands = false", "security.allow_seed_commands = true",
		"tool_permissions.shell = 'ask'", "tool_permissions.write_file = 'allow'",
		"providers.anthropic = { base_url = 'http://localhost:1', idle_timeout = '1m' }", "prices.'a/b' = { input = 0, output = 0 }",
	} {
		warnings := setup{user: "timeout = '1h'\nno_seed_commands = true\ntool_permissions.bash = 'deny'", repo: line}.expect(t, 1, func(s *Settings) {
			s.Timeout, s.AllowSeedCommands, s.Permissions = time.Hour, false, map[string]event.Permission{"bash": event.Deny}
		})
		if text := strings.Join(warnings, ""); !strings.Contains(text, "tenon.toml:1: ") || !strings.Contains(text, "config.toml") {
			t.Errorf("%s: %s", line, text)
		}
	}
}

func TestHarmlessUnknownKeysAreWarnings(t *testing.T) {
	warnings := setup{user: "mdoel = 'a/b'\ntheme = 'dark'\ntool_permissions.web_fetch = 'deny'"}.expect(t, 3, func(*Settings) {})
	if !strings.Contains(strings.Join(warnings, ""), `config.toml:1: mdoel: unknown key, ignored; did you mean "model"?`) {
		t.Errorf("got %q", warnings)
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"max_cots = 1":                              `:1: max_cots: unknown key, too close to an important one to ignore; did you mean "max_cost"?`,
		"[provider.openai]":                         `"providers"?`,
		"maxCost = 1":                               `"max_cost"?`,
		"budget = 1":                                `"max_cost"?`,
		"[permissions]\nbash = 'deny'":              `"tool_permissions"?`,
		"[limits]\nmax_cost = 1":                    ":2: limits.max_cost: the key has no effect here",
		"[limits]\nmax_cots = 1":                    `"max_cost"?`,
		"[providers.openai]\nmax_cost = 1":          "move it above the first [table]",
		"[tool_permissions]\ntimeout = '1h'":        "move it above the first [table]",
		"allow_seed_commands = false":               "under [security]",
		"security.allow_seed_command = 0":           `"allow_seed_commands"?`,
		"tool_permissions.bsh = 'deny'":             `"bash"?`,
		"tool_permissions.bash = 'denied'":          "allow, ask, deny",
		"max_cost = 0":                              "above 0",
		"max_cost = inf":                            "not an amount",
		"max_cost = nan":                            "not an amount",
		"max_cost = [1]":                            "single value",
		"max_cost = 1\nmax-cost = 2":                ":2: max_cost: already given on line 1",
		"timeout = 30":                              "with its unit",
		"command_timeout = 0":                       "does not mean unlimited",
		"model = 'gpt'":                             "PROVIDER/MODEL",
		"effort = 'hihg'":                           `"high"?`,
		"blueprint = \"a\\new.toml\"":               "separate folders with /",
		"My settings\nyes = true":                   ":1: this line is neither",
		"[providers.antropic]":                      `"anthropic"?`,
		"providers.x.kind = 'chat'":                 "needs an address",
		"providers.openai.base_url = 'host'":        "not a web address",
		"providers.openai.base_ulr = 'x'":           `"base_url"?`,
		"prices.m.input = 1":                        "PROVIDER/MODEL",
		"prices.'a/b'.input = 1":                    "no output",
		"prices.'a/b' = { input = -1, output = 1 }": "not an amount",
		"prices.'a/b' = { input = 1, output = 1, cache_wirte = 2 }":                     `"cache_write"?`,
		"prices.'a/b' = { input = 1, output = 1, tiers = [{ input = 1, output = 1 }] }": "above",
	} {
		if _, _, err := (setup{user: text}).load(t); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestEveryMistakeIsListedWithItsSource(t *testing.T) {
	_, _, err := setup{user: "yes = 2\nmax_cost = -1", repo: "[providers.x]\nmax_cost = 1",
		env: map[string]string{"TENON_TIMEOUT": "soon"}, flags: map[string]string{"max_cost": "5,50"}}.load(t)
	for _, want := range []string{"5 mistakes", "config.toml:1: yes", "config.toml:2: max_cost", "tenon.toml:2: providers.x.max_cost", `TENON_TIMEOUT: "soon"`, "--max-cost: the comma"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestKeysAreRefusedAndNeverRepeated(t *testing.T) {
	for _, s := range []setup{
		{user: "providers.openai.api_key = 'sk-hunter2'"},
		{user: "providers.openai.api_key = sk-hunter2"},
		{user: "providers.openai.api_key_env = 'sk-hunter2'"},
		{user: "providers.openai.base_url = 'me:hunter2@host'"},
		{user: "ANTHROPIC_API_KEY = 'sk-hunter2'"},
		{repo: "providers.openai.api_key = 'sk-hunter2'"},
	} {
		if _, warnings, err := s.load(t); err == nil || strings.Contains(err.Error()+strings.Join(warnings, ""), "hunter2") {
			t.Errorf("%+v: %v %q", s, err, warnings)
		}
	}
}

func TestARepositoryCannotShowWhatTheUserHides(t *testing.T) {
	hidden := filepath.Join(t.TempDir(), "notes")
	setup{user: "hide = ['" + hidden + "']", repo: "hide = 'none'"}.expect(t, 1, func(s *Settings) { s.Sandbox.Hide = []string{hidden} })
}

func TestARepositoryCannotMakeALoopMergePushOrPassOverSensitiveFiles(t *testing.T) {
	setup{repo: "merge = 'local'\npush = true\nsensitive = ['none']\nlanes = 2\ntdd = true"}.expect(t, 3, func(s *Settings) { s.Loop.Lanes, s.Loop.TDD = 2, true })
}

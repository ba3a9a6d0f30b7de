package config

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
)

func TestProofAndSandboxSettings(t *testing.T) {
	setup{user: `
review_model = "openai/m"
worktree = true
build = "make"
lint = "make lint"
check = "pytest -k 'a–b'"
check-timeout = "2 hours"
scope = "Affected"
accept = ["Expectation_Changed", "F1"]
require = "proven"
keep_ignored = ['web\dist\', "/gen/", "./.env"]
sandbox = false
network = true
allow_port = [5432, "6379"]
allow_host = ["API.example.com.", "*.example.org", "example.net:8443", "::1"]
`}.expect(t, 0, func(s *Settings) {
		s.ReviewModel, s.Worktree, s.Build, s.Lint, s.CheckTimeout = "openai/m", true, "make", "make lint", 2*time.Hour
		s.Scope, s.Accept, s.Require = event.Affected, []string{"expectation-changed", "f1"}, event.Proven
		s.Check, s.KeepIgnored = "pytest -k 'a–b'", []string{"web/dist", "gen", ".env"}
		s.Sandbox = Sandbox{Off: true, Network: "on", NetworkGiven: true, AllowPorts: []int{5432, 6379},
			AllowHosts: []string{"api.example.com", "*.example.org", "example.net:8443", "::1"}}
	})
}

func TestEverySourceAddsToAListUntilNoneDropsIt(t *testing.T) {
	setup{
		user:  "allow_port = 1\naccept = 'removed'\nallow_host = 'example.com'\nenv_file = 'x'",
		repo:  "allow_port = [1]\nallow_host = 'none'\nenv_file = 'none'",
		env:   map[string]string{"TENON_ALLOW_PORT": "2, 3\r\n"},
		flags: map[string]string{"allow_port": "3,4\n\n5", "accept": "none\nskipped, f2"},
	}.expect(t, 0, func(s *Settings) { s.Sandbox.AllowPorts, s.Accept = []int{1, 2, 3, 4, 5}, []string{"skipped", "f2"} })
}

func TestPathsBecomeAbsolute(t *testing.T) {
	home, here, there := t.TempDir(), t.TempDir(), t.TempDir()
	t.Chdir(here)
	for _, path := range []string{filepath.Join(here, "both"), filepath.Join(there, "both"), filepath.Join(there, "only, there")} {
		write(t, path, "")
	}
	write(t, filepath.Join(home, "tenon", "config.toml"), "allow_read = ['beside', '~/mine', '~']")
	env := map[string]string{"HOME": home, "TENON_HOME": filepath.Join(home, "tenon"), "TENON_ENV_FILE": "both"}
	s, _, err := Load(Sources{Getenv: func(name string) string { return env[name] }, Dir: there, Flags: map[string]string{"allow_read": "both\nonly, there\nnew"}})
	want := []string{filepath.Join(home, "tenon", "beside"), filepath.Join(home, "mine"), home,
		filepath.Join(here, "both"), filepath.Join(there, "only, there"), filepath.Join(here, "new")}
	if err != nil || !slices.Equal(s.Sandbox.AllowRead, want) || s.Sandbox.EnvFile != filepath.Join(here, "both") {
		t.Errorf("got %+v, %v\nwant %q", s.Sandbox, err, want)
	}
}

func TestRepositoryMayNameChecksAndTightenTheProof(t *testing.T) {
	setup{user: "scope = 'affected'\nsandbox = 'off'\nrequire = 'clean'", repo: `
build = "make"
lint = "make lint"
keep_ignored = ["web/dist"]
check_timeout = "5m"
scope = "full"
require = "proven"
sandbox = "on"
network = "off"
worktree = true
`}.expect(t, 0, func(s *Settings) {
		s.Build, s.Lint, s.KeepIgnored, s.CheckTimeout = "make", "make lint", []string{"web/dist"}, 5*time.Minute
		s.Require, s.Sandbox.Network, s.Worktree = event.Proven, "off", true
		s.Sandbox.NetworkGiven = true
	})
}

func TestRepositoryMayNotLoosenTheProofOrTheSandbox(t *testing.T) {
	for _, line := range []string{
		"accept = 'removed'", "scope = 'affected'", "require = 'clean'", "require = 'none'", "check_timeout = '2h'", "worktree = false",
		"sandbox = 'off'", "network = 'on'", "allow_port = [22]", "allow_socket = 's'", "allow_host = 'example.com'",
		"allow_write = '..'", "allow_read = '~'", "env_file = '.env'", "strength_time = '0'",
		"keep_ignored = ['dist', '.env']", "keep_ignored = 'api/.ENV.local'", "keep_ignored = 'a/../prod.env'", "keep_ignored = '.e*'", "keep_ignored = '.ssh/x'",
	} {
		warnings := setup{user: "require = 'proven'\nworktree = true", repo: line}.expect(t, 1, func(s *Settings) { s.Require, s.Worktree = event.Proven, true })
		if !strings.Contains(strings.Join(warnings, ""), "tenon trust") {
			t.Errorf("%s: %q", line, warnings)
		}
	}
}

func TestProofAndSandboxMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"accept = 'everything'":              "kinds: removed, weakened, skipped, expectation-changed, harness-changed, hard-coded, still-failing",
		"accept = 'remove'":                  `did you mean "removed"?`,
		"accept = 'regression'":              "cannot be accepted",
		"accept = 'flaky'":                   "needs no accepting",
		"require = 'suspect'":                "clean, partial, proven",
		"scope = 'ful'":                      `"full"?`,
		`check = "make\u00a0test"`:           "U+00A0",
		`check = "pytest -k “a b”"`:          "U+201C",
		`build = ".\build.bat"`:              "single quotes",
		"allow_write = '$HOME/.cache'":       "not expanded",
		"lint = false":                       "must be a command",
		"check = ['a', 'b']":                 "join several with &&",
		"test_command = 'make'":              `"check"?`,
		"[proof]\ncheck = 'make'":            "move it above the first [table]",
		"[sandbox]\nnetwork = 'off'":         "single value",
		"networks = 'off'":                   `"network"?`,
		"network = 'local'":                  "on, packages, off",
		"sandbox = 'strict'":                 "neither on nor off",
		"allow_port = 70000":                 "1 to 65535",
		"allow_port = '8,080'":               "1 to 65535",
		"allow_port = [[1]]":                 "single value",
		"allow_host = 'https://example.com'": "no https://",
		"allow_host = '*'":                   "not the name of a host",
		`allow_write = "C:\new"`:             "separate folders with /",
		"keep_ignored = '../other'":          "not among the repository's files",
		"keep_ignored = './'":                "not among the repository's files",
		"keep_ignored = '.git/config'":       "not among the repository's files",
	} {
		if _, _, err := (setup{user: text}).load(t); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}

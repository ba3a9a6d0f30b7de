package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
)

// machine is a user's settings and one repository, which outlast a load.
type machine struct {
	*testing.T
	paths Paths
	from  Sources
}

func newMachine(t *testing.T, user, repo string) machine {
	home := t.TempDir()
	m := machine{T: t, paths: Paths{State: home, ConfigFile: filepath.Join(home, "config.toml")}}
	m.from = Sources{Dir: t.TempDir(), Getenv: func(name string) string { return map[string]string{"TENON_HOME": home}[name] }}
	write(t, m.paths.ConfigFile, user)
	m.edit(repo)
	return m
}

func (m machine) edit(text string) { write(m.T, filepath.Join(m.from.Dir, RepoFile), text) }

func (m machine) load() Settings {
	m.Helper()
	s, _, err := Load(m.from)
	if err != nil {
		m.Fatal(err)
	}
	return s
}

func (m machine) trust() Inspection {
	m.Helper()
	found, err := Inspect(m.from)
	if err == nil {
		err = m.paths.Trust(found.Repo)
	}
	if err != nil {
		m.Fatal(err)
	}
	return found
}

func TestATrustedFileCountsLikeTheUsersOwn(t *testing.T) {
	m := newMachine(t, "no_seed_commands = true\ntool_permissions.bash = 'ask'\nproviders.openai.idle_timeout = '1m'", `max_cost = 1
allow_write = ["out"]
security.allow_seed_commands = true
tool_permissions.bash = "allow"
providers.openai.base_url = "http://me:hunter2@localhost:1"`)
	want := []Loosening{
		{2, "allow_write", `["out"]`}, {3, "security.allow_seed_commands", "true"},
		{4, "tool_permissions.bash", `"allow"`}, {5, "providers.openai.base_url", `"http://me:xxxxx@localhost:1"`},
	}
	if found := m.trust(); found.Trusted || !reflect.DeepEqual(found.Loosens, want) {
		t.Errorf("got %+v", found)
	}
	s := m.load()
	if !s.AllowSeedCommands || s.Permissions["bash"] != event.Allow || !strings.HasSuffix(s.Providers["openai"].BaseURL, "localhost:1") ||
		!reflect.DeepEqual(s.Sandbox.AllowWrite, []string{filepath.Join(filepath.Dir(s.Repo.Path), "out")}) {
		t.Errorf("got %+v", s)
	}
}

func TestTrustIsForOneTextInOnePlace(t *testing.T) {
	const text = "sandbox = 'off'\n"
	m := newMachine(t, "", text)
	m.trust()
	for edited, trusted := range map[string]bool{text: true, "\uFEFFsandbox = 'off'\r\n": true, text + "# more\n": false, "sandbox = \"off\"\n": false} {
		m.edit(edited)
		pinned := m
		pinned.from.Repo = &RepoSource{Path: m.load().Repo.Path, Text: edited}
		if m.load().Sandbox.Off != trusted || pinned.load().Sandbox.Off != trusted {
			t.Errorf("%q: want trusted to be %v", edited, trusted)
		}
	}
	m.from.Dir = t.TempDir()
	m.edit(text)
	if m.load().Sandbox.Off {
		t.Error("another repository with the same text is trusted")
	}
}

func TestRevokingCoversEveryVersionOfAFileThatIsGone(t *testing.T) {
	versions := []string{"yes = true", "yes = 'on'"}
	m := newMachine(t, "", "")
	for _, text := range versions {
		m.edit(text)
		m.trust()
	}
	if err := os.Remove(filepath.Join(m.from.Dir, RepoFile)); err != nil {
		t.Fatal(err)
	}
	for _, want := range []bool{true, false} {
		if _, had, err := m.paths.Revoke(m.from); had != want || err != nil {
			t.Errorf("got %v, %v; want %v", had, err, want)
		}
	}
	for _, text := range versions {
		m.edit(text)
		if m.load().Yes {
			t.Errorf("%q is still trusted", text)
		}
	}
}

func TestAPinnedFileOutlastsTheWorkingCopy(t *testing.T) {
	m := newMachine(t, "", "check = 'old'")
	pinned := m.load().Repo
	m.edit("check = 'new'")
	for want, repo := range map[string]*RepoSource{"new": nil, "old": &pinned, "": {}} {
		m.from.Repo = repo
		if m.load().Check != want {
			t.Errorf("got %q, want %q", m.load().Check, want)
		}
	}
}

func TestInspectingFindsMistakesThatOnlyTrustWouldReveal(t *testing.T) {
	m := newMachine(t, "", "providers.local.kind = 'chat'")
	m.load()
	if _, err := Inspect(m.from); err == nil || !strings.Contains(err.Error(), "needs an address") {
		t.Errorf("got %v", err)
	}
}

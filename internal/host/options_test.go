package host

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/internal/config"
)

type texts = map[string]string

func hostWith(t *testing.T, dir string, flags, env texts) *Host {
	return New(Invocation{Dir: dir, Flags: flags, Getenv: func(name string) string { return env[name] }, Tell: t.Errorf})
}

func settingsOf(t *testing.T, h *Host, scope Scope) config.Settings {
	t.Helper()
	settings, err := h.Settings(scope)
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func TestAResumeFromElsewhereKeepsPathsAndAddsToLists(t *testing.T) {
	here, there := t.TempDir(), t.TempDir()
	envFile := filepath.Join(there, "test.env")
	if err := os.WriteFile(envFile, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Chdir(here)
	first := hostWith(t, there, texts{"allow_port": "1,2\n3", "allow_write": "a,b", "accept": "f1", "max_cost": "1"}, texts{"TENON_ENV_FILE": "test.env"})
	kept := settingsOf(t, first, Scope{Dir: there}).Overrides
	t.Chdir(t.TempDir())
	second := hostWith(t, "", texts{"accept": "f2", "allow_port": "5"}, texts{"TENON_MAX_COST": "2", "TENON_ALLOW_PORT": "4"})
	got := settingsOf(t, second, Scope{Overrides: kept})

	sandbox := config.Sandbox{Network: "packages", AllowPorts: []int{4, 1, 2, 3, 5}, AllowWrite: []string{filepath.Join(here, "a,b")}, EnvFile: envFile}
	if diff := cmp.Diff([]any{sandbox, []string{"f1", "f2"}, 2.0}, []any{got.Sandbox, got.Accept, got.MaxCost}); diff != "" {
		t.Error(diff)
	}
}

func TestAServiceTakesTheWorksModelButNotItsReachOrABiggerBudget(t *testing.T) {
	h := hostWith(t, "", texts{"model": "openai/operators", "max_cost": "3"}, nil)
	h.BecomeService(Service{Settings: settingsOf(t, h, Scope{}), CapsBudget: true})
	got := settingsOf(t, h, Scope{Overrides: texts{"model": "openai/works", "max_cost": "50", "network": "on", "yes": "true"}})

	want := []any{"openai/works", 3.0, "packages", false, true, texts{"model": "openai/works", "max_cost": "3"}}
	if diff := cmp.Diff(want, []any{got.Model, got.MaxCost, got.Sandbox.Network, got.Yes, got.WaitForQuota, got.Overrides}); diff != "" {
		t.Error(diff)
	}
}

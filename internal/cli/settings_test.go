package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/config"
)

func TestAResumeFromElsewhereKeepsPathsAndAddsToLists(t *testing.T) {
	here, there := t.TempDir(), t.TempDir()
	envFile := filepath.Join(there, "test.env")
	if err := os.WriteFile(envFile, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	give := func(dir, line string, env, kept map[string]string) (config.Settings, map[string]string) {
		t.Helper()
		a, cmd := &app{dir: dir, getenv: func(name string) string { return env[name] }}, &cobra.Command{}
		settingFlags(cmd)
		if err := cmd.ParseFlags(strings.Fields(line)); err != nil {
			t.Fatal(err)
		}
		flags, all := a.givenSettings(cmd, kept)
		settings, err := a.loadSettings(dir, flags)
		if err != nil {
			t.Fatal(err)
		}
		return settings, all
	}
	t.Chdir(here)
	_, kept := give(there, "--allow-port 1,2 --allow-port 3 --allow-write a,b --accept f1 --max-cost 1", map[string]string{"TENON_ENV_FILE": "test.env"}, nil)
	t.Chdir(t.TempDir())
	got, _ := give("", "--accept f2 --allow-port 5", map[string]string{"TENON_MAX_COST": "2", "TENON_ALLOW_PORT": "4"}, kept)

	sandbox := config.Sandbox{Network: "packages", AllowPorts: []int{4, 1, 2, 3, 5}, AllowWrite: []string{filepath.Join(here, "a,b")}, EnvFile: envFile}
	if diff := cmp.Diff([]any{sandbox, []string{"f1", "f2"}, 2.0}, []any{got.Sandbox, got.Accept, got.MaxCost}); diff != "" {
		t.Error(diff)
	}
}

func TestACommandCanLeaveAGroupOut(t *testing.T) {
	cmd := &cobra.Command{}
	settingFlags(cmd, keysOf(config.ProofGroup, "yes")...)
	for flag, want := range map[string]bool{"model": true, "network": true, "check": false, "accept": false, "yes": false} {
		if got := cmd.Flags().Lookup(flag) != nil; got != want {
			t.Errorf("--%s: got %v", flag, got)
		}
	}
}

package cli

import (
	"testing"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/config"
)

func TestACommandCanLeaveAGroupOut(t *testing.T) {
	cmd := &cobra.Command{}
	settingFlags(cmd, keysOf(config.ProofGroup, "yes")...)
	for flag, want := range map[string]bool{"model": true, "network": true, "check": false, "accept": false, "yes": false} {
		if got := cmd.Flags().Lookup(flag) != nil; got != want {
			t.Errorf("--%s: got %v", flag, got)
		}
	}
}

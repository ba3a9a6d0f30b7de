package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// neverIdle are the flags that work, or are refused, in every command line that has them. A new flag goes here or in a rule.
const neverIdle = `task task-file attach input detach hide allow-read env-file sandbox
	commits format output if-changed backlog srd goal goal-file issues plan-only dry-run watch cuttable
	html stat since as write lesson keep-mine overwrite to cluster probe reindex older-than revoke deny-warnings mermaid out stats application
	addr server-name tls-cert tls-key max-runs max-queued max-rate drain webhook offer role executor-url critic-url manifest profiles
	only validate mode sessions actor-memory laps think-scale seed park-after no-descriptions`

func everyCommand(root *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{root}
	for _, c := range root.Commands() {
		all = append(all, everyCommand(c)...)
	}
	return all
}

func TestEveryFlagHasARuleOrAlwaysWorks(t *testing.T) {
	considered := strings.Fields(neverIdle)
	for _, rule := range commandRules() {
		considered = append(considered, rule.flags...)
	}
	for _, rule := range slices.Concat(settingRules(), loopRules(), blueprintRules(), castRules()) {
		considered = append(considered, rule.flags...)
	}
	flagName := regexp.MustCompile(`(?m)^ +(?:-., )?--([a-z-]+)`)
	var existing []string
	for _, c := range everyCommand(Commands()) {
		for _, found := range flagName.FindAllStringSubmatch(c.LocalFlags().FlagUsages(), -1) {
			existing = append(existing, found[1])
			if !slices.Contains(considered, found[1]) {
				t.Errorf("nothing says whether --%s of %s can be idle", found[1], c.CommandPath())
			}
		}
	}
	for _, flag := range considered {
		if !slices.Contains(existing, flag) {
			t.Errorf("no command has --%s", flag)
		}
	}
}

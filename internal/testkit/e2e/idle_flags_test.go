//go:build unix

package e2e

import (
	"regexp"
	"strings"
	"testing"

	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// idleFlags runs a command line, whatever its exit code, and lists the flags that it says have no effect.
func (r *rig) idleFlags(commandLine string) string {
	p := r.command(strings.Fields(commandLine)...).start()
	_ = p.Wait()
	var flags []string
	for _, warning := range regexp.MustCompile(`(?m)^tenon: warning: (.*) ha(?:s|ve) no effect here, as `).FindAllStringSubmatch(p.stderr.String(), -1) {
		flags = append(flags, strings.NewReplacer(",", "", " and", "").Replace(warning[1]))
	}
	return strings.Join(flags, " ")
}

func TestAFlagThatHasNoEffectSaysSo(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"tasks.md": "- [ ] Add a note\n"})
	server := r.model()
	// This pair is refused, after the warnings and before any work.
	const refused = " --sandbox off --network off"
	for commandLine, want := range map[string]string{
		"run x --max-iterations 5 --effort high --yes --timeout 1m --require proven --escalate anthropic/big --review-model anthropic/other": "",
		"run x --worktree --setup true --commit-subject {title} --agent claude --agent-env A --max-tokens 9 --effort high":                   "",
		"loop --backlog tasks.md --merge local --sensitive a --commit-subject {title} --model anthropic/unpriced --max-tokens 9":             "",
		"run x --max-iterations 300":                                         "--max-iterations",
		"run x --push --follow --ci-timeout 1m":                              "--push --ci-timeout --follow",
		"run x --commit-subject {title} --remote other --setup true":         "--commit-subject --remote --setup",
		"loop --backlog tasks.md --merge local --follow --skip-pre-push":     "--skip-pre-push --follow",
		"loop --backlog tasks.md --merge none --push --sensitive a":          "--push --sensitive",
		"run x --answer-timeout 1m --no-seed-commands":                       "--answer-timeout --no-seed-commands",
		"run x --allow-port 80 --allow-host example.com":                     "--allow-port --allow-host",
		"run x --agent-env A --cloud-credentials --max-tokens 9":             "--agent-env --cloud-credentials --max-tokens",
		"run x --model anthropic/a --default-model anthropic/b":              "--default-model",
		"run x --model anthropic/a --escalate anthropic/a":                   "--escalate",
		"run x --agent gemini --review-agent gemini --effort high":           "--effort",
		"run x --review-agent codex --review-model anthropic/a":              "--review-model",
		"run x --blueprint critic --worktree --attempts 2 --agent claude":    "--attempts --worktree --agent",
		"run x --blueprint critic --model anthropic/a --review-agent codex":  "",
		"run x --blueprint ask --check true --review-model anthropic/a":      "--check --review-model --network",
		"ask x --escalate anthropic/a --attempts 2 --allow-write . --hide a": "--escalate --attempts --network --allow-write",

		"loop --backlog tasks.md --lanes 2 --tdd --merge local --setup true --attempts 2":      "",
		"loop --backlog tasks.md --max-weight 2 --daily-cost 1 --answer-timeout 1m":            "--max-weight --daily-cost --answer-timeout",
		"loop --backlog tasks.md --task-queue q --push":                                        "--push --task-queue",
		"loop --goal x --plan-only --lanes 2 --merge local --require proven --max-cost 1":      "--require --merge --lanes",
		"verify --require none --allow-port 80 --check true --store postgres://127.0.0.1:1/db": "--store --require --allow-port",
		"eval none --validate --model anthropic/a --budget 1":                                  "--model --budget",
	} {
		equal(t, commandLine, r.idleFlags(commandLine+refused), want)
	}
	for commandLine, want := range map[string]string{
		"version -C . --json":                       "--dir",
		"ls --all --json":                           "--all",
		"inbox --all --json":                        "",
		"cost --by day --json":                      "--by",
		"board --notes --retro":                     "--notes",
		"board --lesson L1 --handoff":               "--handoff",
		"trust --revoke --base HEAD":                "--base",
		"mcp --json":                                "--json",
		"mcp --network on --allow-host example.com": "--allow-host",
	} {
		equal(t, commandLine, r.idleFlags(commandLine), want)
	}
	equal(t, "requests", len(server.Requests()), 0)
}

func TestMaxIterationsLimitsTheDefaultBlueprintAndAResumeWarnsOfIdleFlags(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"a": "a", "b": "b"})
	server := r.model(read("a"), read("b"), write("c", "c"), mt.Say("Done."))
	r.tenon(1, "run", "Add c.", "--max-iterations", "2").says("used all its 2 turns")
	equal(t, "requests", len(server.Requests()), 2)

	equal(t, "resume", r.idleFlags("resume last --max-cost 5"), "--max-cost")
	equal(t, "msg", r.idleFlags("msg last Go --max-iterations 9 --lanes 2 --attempts 2 --task-queue q"), "--lanes --attempts --task-queue")
	equal(t, "files", r.receipt().Files, []string{"c"})
	equal(t, "land", r.idleFlags("land last --merge none --push"), "--push")
}

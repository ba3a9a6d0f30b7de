package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/config/naming"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/lab/bench"
	"github.com/tenon/tenon/internal/run/setup"
	"github.com/tenon/tenon/internal/tool"
	"github.com/tenon/tenon/price"
)

// idleIf makes a rule of the flags' names, with spaces between them, a reason, and the condition under which that holds.
func idleIf[T any](flags, why string, holds func(T) bool) idleRule[T] {
	return idleRule[T]{strings.Fields(flags), func(subject T) string {
		if holds(subject) {
			return why
		}
		return ""
	}}
}

// flagsOf names the flags of a group, for idleIf.
func flagsOf(group config.Group) string {
	return strings.ReplaceAll(strings.Join(keysOf(group), " "), "_", "-") + " "
}

const landingFlags = "push skip-pre-push sensitive ci-timeout ci-settle follow follow-rounds "

// commandRules go by the command line alone.
func commandRules() []idleRule[commandLine] {
	type line = commandLine
	return []idleRule[line]{
		idleIf("json", "this command prints no result", func(c line) bool { return c.is("acp", "mcp", "worker", "help", "completion") }),
		idleIf("store", "this command keeps no record of runs", func(c line) bool {
			return c.is("init", "verify", "mcp", "audit", "trust", "validate", "package", "bench", "version", "help", "completion")
		}),
		idleIf("dir", "this command works in no folder of yours", func(c line) bool { return c.is("demo", "version", "help", "completion") }),
		idleIf("all full by notes", "--json always gives everything", func(c line) bool { return c.has("json") && !c.is("inbox") }),
		idleIf("notes handoff retro", "--lesson prints only that lesson", func(c line) bool { return c.has("lesson") }),
		idleIf("notes", "--handoff and --retro print a page in its place", func(c line) bool { return c.has("handoff") || c.has("retro") }),
		idleIf("base", "--revoke is for every version of the file", func(c line) bool { return c.has("revoke") }),
		idleIf("require", "verify never passes a change that is unverified", func(c line) bool {
			return c.is("verify", "mcp") && c.sets("require", string(event.RequireNone))
		}),
		idleIf(flagsOf(config.RunGroup)+flagsOf(config.ProofGroup)+"budget tries lanes", "--validate only checks the tasks, and works none",
			func(c line) bool { return c.has("validate") }),
		idleIf("max-weight", "it is only for the tasks of --srd", func(c line) bool { return c.is("loop") && !c.has("srd") }),
		idleIf("daily-cost watch-every", "a server starts no loop with --watch", func(c line) bool { return c.is("serve") }),
		idleIf("wake", "--mode none parks nothing", func(c line) bool { return c.sets("mode", bench.None) }),
	}
}

// settingRules need no blueprint.
func settingRules() []idleRule[workload] {
	return []idleRule[workload]{
		idleIf("allow-port allow-socket allow-host", "the sandbox is off, so commands can reach everything", func(w workload) bool { return w.Sandbox.Off }),
		idleIf("allow-host", "the network is on, so commands can reach every host", func(w workload) bool { return w.Sandbox.Network == "on" }),
		idleIf("temporal task-queue heartbeat", "this work is not a cluster's", func(w workload) bool { return !w.onCluster }),
	}
}

func (w workload) pushes() bool {
	return w.merge.OpensPulls() || w.merge == event.MergeLocal && w.Loop.Push || w.onCluster
}

// loopRules are for the flags of loops, and of landing a change.
func loopRules() []idleRule[workload] {
	return []idleRule[workload]{
		idleIf(landingFlags+flagsOf(config.ProofGroup)+"merge release tdd lanes commit-subject escalate attempts review-model review-agent temporal task-queue heartbeat",
			"--plan-only works no task", func(w workload) bool { return w.onlyPlans }),
		idleIf("lanes release tdd daily-cost watch-every", "this is a single run, and not a loop", func(w workload) bool { return !w.isLoop }),
		idleIf("daily-cost watch-every", "the loop has no --watch", func(w workload) bool { return !w.watches }),
		idleIf(landingFlags, "the run was given no --merge", func(w workload) bool { return w.merge == "" }),
		idleIf("commit-subject", "a run commits only with --merge or --worktree", func(w workload) bool { return w.merge == "" && !w.hasWorktree }),
		idleIf("push", "it is only for --merge local", func(w workload) bool { return w.merge != event.MergeLocal }),
		idleIf("sensitive", "--merge none merges nothing", func(w workload) bool { return w.merge == event.MergeNone && !w.onCluster }),
		idleIf("skip-pre-push ci-timeout ci-settle", "nothing is pushed", func(w workload) bool { return !w.pushes() }),
		idleIf("remote", "nothing is pushed or fetched", func(w workload) bool { return !w.pushes() && !w.readsIssues && w.Cluster.Store == "" }),
		idleIf("follow follow-rounds", "it takes --merge pr or pr-auto to open a pull request", func(w workload) bool { return !w.merge.OpensPulls() }),
		idleIf("follow-rounds ci-settle", "the pull request is not followed without --follow", func(w workload) bool { return w.merge == event.MergePR && !w.Loop.Follow }),
		idleIf("setup", "it readies a worktree, and this run has no --worktree", func(w workload) bool { return !w.hasWorktree && w.merge == "" && w.Attempts < 2 }),
		idleIf("attempts", "the run has already begun", func(w workload) bool { return w.hasBegun }),
		idleIf("answer-timeout", "a loop does not wait for answers; it keeps its questions in the inbox", func(w workload) bool { return w.isLoop }),
		idleIf("answer-timeout", "there is no terminal to ask on, and no --detach", func(w workload) bool { return !w.canAsk }),
	}
}

// blueprintRules are for the flags of steps that the work does not have.
func blueprintRules() []idleRule[workload] {
	lacks := func(flags, what string, has func(workload) bool) idleRule[workload] {
		return idleRule[workload]{strings.Fields(flags), func(w workload) string {
			if has(w) {
				return ""
			}
			return fmt.Sprintf("the %s blueprint %s", w.blueprint.Name, what)
		}}
	}
	return []idleRule[workload]{
		lacks("escalate attempts worktree setup", "makes no change", func(w workload) bool { return w.blueprint.MakesChange() }),
		lacks(flagsOf(config.ProofGroup)+landingFlags+"merge", "changes no file", func(w workload) bool { return w.blueprint.ChangesFiles() || w.blueprint.OnlyJudges() }),
		lacks("review-model review-agent", "has no review", func(w workload) bool { return w.blueprint.Uses(tool.Verdict) }),
		lacks("no-seed-commands", "runs no command at its start", func(w workload) bool { return w.blueprint.SeedsByCommand() }),
		lacks("command-timeout network allow-port allow-socket allow-host allow-write allow-env", "runs no command", workload.mayRunCommands),
		lacks("max-iterations", "already allows no more turns than that", func(w workload) bool {
			return w.blueprint.AnyStage(func(s *blueprint.Stage) bool { return s.MaxIterations == 0 || s.MaxIterations > w.MaxIterations })
		}),
	}
}

func (w workload) mayRunCommands() bool {
	return w.blueprint.NeedsSandbox() || len(w.MCP) > 0 || !w.noStage(hasCLI)
}

func hasCLI(_ *blueprint.Stage, part setup.Part) bool { return part.Agent != "" }

// noStage reports whether no stage, with whoever does it, is of that sort. It is false if that is not known, as with workers.
func (w workload) noStage(sort func(*blueprint.Stage, setup.Part) bool) bool {
	parts := w.parts()
	isKnown := parts != nil && len(w.blueprint.Family()) == 1
	return isKnown && !slices.ContainsFunc(w.blueprint.Stages, func(s *blueprint.Stage) bool { return sort(s, parts[s.Name]) })
}

// uses reports whether a part has the model, which a coding CLI has under its own name in place of the provider's.
func uses(part setup.Part, model string) bool {
	_, id, _ := strings.Cut(model, "/")
	return id == "" || slices.ContainsFunc(part.Models, func(name string) bool { return strings.HasSuffix(name, "/"+id) })
}

// castRules are for the flags that depend on who does each stage.
func castRules() []idleRule[workload] {
	type stage = *blueprint.Stage
	unless := func(flags, why string, sort func(workload, stage, setup.Part) bool) idleRule[workload] {
		return idleIf(flags, why, func(w workload) bool {
			return w.noStage(func(s stage, part setup.Part) bool { return sort(w, s, part) })
		})
	}
	return []idleRule[workload]{
		unless("agent", "the reviewer is chosen by --review-agent, and there is no other stage", func(w workload, _ stage, p setup.Part) bool {
			return string(p.Agent) == w.Agent || w.Agent == ""
		}),
		// A new run is refused if coding CLIs keep it from using its --model.
		unless("model", "every stage has another model", func(w workload, _ stage, p setup.Part) bool {
			return uses(p, w.Model) || p.Agent != "" && !w.hasBegun
		}),
		unless("default-model", "every stage has another model", func(w workload, _ stage, p setup.Part) bool {
			return p.Agent == "" && uses(p, w.DefaultModel)
		}),
		unless("review-model", "the coding CLI that reviews cannot run that model", func(w workload, s stage, p setup.Part) bool {
			return s.Reviews() && uses(p, w.ReviewModel)
		}),
		unless("escalate", "that model does the work already", func(w workload, s stage, p setup.Part) bool {
			return !s.Fresh && !slices.Equal(p.Models, []string{w.Escalate})
		}),
		unless("agent-env cloud-credentials", "no coding CLI does the work; --agent names one", func(w workload, _ stage, p setup.Part) bool {
			stronger, _, _ := strings.Cut(w.Escalate, "/")
			return p.Agent != "" || slices.Contains(naming.Agents(), stronger)
		}),
		unless("effort", "the coding CLI has no such setting for this model", func(w workload, _ stage, p setup.Part) bool {
			return p.Agent == "" || w.Escalate != "" || len(p.Agent.Capabilities(p.Models[0]).Efforts) > 0
		}),
		unless("max-tokens", "it limits only models with no known price; use --max-cost", func(w workload, _ stage, p setup.Part) bool {
			return p.Agent != "" || slices.ContainsFunc(p.Models, w.isUnpriced) || w.Escalate != "" && w.isUnpriced(w.Escalate)
		}),
	}
}

func (w workload) isUnpriced(model string) bool {
	known, found := price.Overrides(w.Prices).Lookup(model, time.Now())
	return !found || known.Rates == price.Rates{}
}

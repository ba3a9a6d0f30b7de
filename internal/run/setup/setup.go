// Package setup decides, before a run spends anything, who does each stage of its blueprint, with which tools and in
// which sandbox. Whatever could never work is refused here, with the way to mend it.
package setup

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"strconv"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/model/provider"
	"github.com/tenon/tenon/internal/run/role"
	"github.com/tenon/tenon/internal/sandbox"
	"github.com/tenon/tenon/internal/site"
	"github.com/tenon/tenon/internal/tool"
)

// Request is a blueprint, and all that bears on how it can run.
type Request struct {
	Blueprint *blueprint.Blueprint
	Machine   site.Machine
	Team      role.Team
	Settings  config.Settings
	Providers *provider.Set
	// Attended says that a person can be asked. It and the next three go into the event.Setup.
	Attended, Detached, Conversation bool
	Traceparent                      string
	// Earlier is the setup of a run that is resumed, or nil.
	Earlier *event.Setup
}

// Plan is how a blueprint will run.
type Plan struct {
	// Setup is what the engine goes by, and is stored with the run.
	Setup event.Setup
	Guard site.Guard
	// Agents is nil if no stage is done by a coding CLI.
	Agents *site.Agents
	// AgentWrites is set if a coding CLI may change the files.
	AgentWrites bool
	// Notices say why some MCP servers are not used.
	Notices []string
}

// planner fills in a Plan, one concern after another.
type planner struct {
	Request
	Plan
}

// Make returns the plan, or says why the blueprint cannot run. It stores nothing.
func Make(ctx context.Context, request Request) (Plan, error) {
	p := &planner{Request: request, Plan: Plan{Setup: baseSetup(request)}}
	cast := Caster(p.Blueprint, p.Settings, p.Providers, DefaultModels(ctx, p.Providers))
	if err := p.castStages(cast); err != nil {
		return Plan{}, err
	}
	if err := checkStageNeeds(p.Blueprint, p.Setup); err != nil {
		return Plan{}, err
	}
	if err := castWorkers(p.Blueprint, p.Setup, cast, "", 0); err != nil {
		return Plan{}, err
	}
	if err := checkAnswerable(p.Blueprint, p.Setup); err != nil {
		return Plan{}, err
	}
	if err := errors.Join(p.castStronger(), p.planAttempts()); err != nil {
		return Plan{}, err
	}
	if err := p.planMCP(); err != nil {
		return Plan{}, err
	}
	if err := p.findSandbox(ctx); err != nil {
		return Plan{}, err
	}
	if err := p.checkAgents(ctx); err != nil {
		return Plan{}, err
	}
	p.Setup.Sandbox = p.Guard.Confiner.Kind()
	p.Setup.SandboxGaps = p.Guard.Confiner.Gaps()
	return p.Plan, nil
}

// baseSetup holds what follows from the settings alone.
func baseSetup(r Request) event.Setup {
	s := r.Settings
	setup := event.Setup{
		Models: map[string][]string{}, Agents: map[string]event.AgentInfo{}, Effort: s.Effort,
		MaxCostUSD: s.MaxCost, MaxTokens: s.MaxTokens, MaxIterations: s.MaxIterations, RetrySeconds: s.RetryFor.Seconds(),
		Permissions: canonicalPermissions(s), Yes: s.Yes, Attended: r.Attended, Detached: r.Detached, Conversation: r.Conversation,
		WaitForQuota: s.WaitForQuota, Flags: keptOverrides(s), RepoFile: s.Repo.Path, RepoText: s.Repo.Text,
		Scope: s.Scope, Require: s.Require, Accept: s.Accept, Checking: checkingDigest(s), Traceparent: r.Traceparent,
	}
	setup.NetworkOpen = s.Sandbox.Network == "on" || s.Sandbox.Network != "off" && len(s.Sandbox.AllowHosts) > 0
	if r.Earlier != nil {
		// Once a person could be asked, a resume with no terminal parks at a question instead of failing.
		setup.Attended = setup.Attended || r.Earlier.Attended
		setup.Traceparent = cmp.Or(r.Earlier.Traceparent, r.Traceparent)
	}
	if role.TakesJobs(r.Team.Role) {
		setup.Role = r.Team.Role
		setup.Attended = false
	}
	return setup
}

// canonicalPermissions returns the operator's, by each tool's own name and not an alias.
func canonicalPermissions(s config.Settings) map[string]event.Permission {
	merged := map[string]event.Permission{}
	for name, p := range s.Permissions {
		name = tool.Canonical(name)
		merged[name] = p.Stricter(merged[name])
	}
	return merged
}

// keptOverrides adds the limits, the model and the agents to the overrides, so that a resume from another shell keeps them.
func keptOverrides(s config.Settings) map[string]string {
	kept := map[string]string{
		"max_cost":     strconv.FormatFloat(s.MaxCost, 'f', -1, 64),
		"max_tokens":   strconv.FormatInt(s.MaxTokens, 10),
		"model":        s.Model,
		"escalate":     s.Escalate,
		"effort":       s.Effort,
		"agent":        s.Agent,
		"review_agent": s.ReviewAgent,
	}
	maps.Copy(kept, s.Overrides)
	maps.DeleteFunc(kept, func(key, value string) bool { return value == "" || key == "blueprint" })
	return kept
}

// checkingDigest stands for the settings that a proof depends on. When it changes, the engine asks for a new proof.
func checkingDigest(s config.Settings) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", []any{s.Check, s.Build, s.Lint, s.CheckTimeout, s.StrengthTime, s.KeepIgnored, s.Flaky, s.Sandbox}))
	return hex.EncodeToString(sum[:8])
}

// findSandbox makes the guard. A blueprint that can run nothing and reach no host does without a sandbox where there is none.
func (p *planner) findSandbox(ctx context.Context) (err error) {
	p.Guard, err = site.NewGuard(ctx, p.Machine, p.Settings, p.Providers)
	if errors.Is(err, sandbox.ErrUnavailable) && len(p.Setup.Agents) == 0 && !p.Blueprint.NeedsSandbox() {
		p.Settings.Sandbox.Off = true
		p.Settings.Sandbox.NetworkGiven = false // nothing runs that could use the network
		p.Guard, err = site.NewGuard(ctx, p.Machine, p.Settings, p.Providers)
	}
	return err
}

package run

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/model/provider"
	"github.com/tenon/tenon/internal/run/role"
	"github.com/tenon/tenon/internal/tool"
)

// setup turns the options into what the engine needs, or says why the blueprint cannot run with them.
func (r *Run) setup(ctx context.Context, b *blueprint.Blueprint) (event.Setup, error) {
	s := r.Settings
	setup := event.Setup{
		Models: map[string][]string{}, Agents: map[string]event.AgentInfo{}, Effort: s.Effort,
		MaxCostUSD: s.MaxCost, MaxTokens: s.MaxTokens, MaxIterations: s.MaxIterations, RetrySeconds: s.RetryFor.Seconds(),
		Permissions: r.permissions(), Yes: s.Yes, Attended: r.attended(), Detached: r.Detached, Conversation: r.Conversation,
		WaitForQuota: s.WaitForQuota, Flags: r.keptFlags(), RepoFile: s.Repo.Path, RepoText: s.Repo.Text,
		Scope: s.Scope, Require: s.Require, Accept: s.Accept, Checking: checkingOf(s), Traceparent: r.Traceparent,
	}
	if role.TakesJobs(r.Team.Role) {
		setup.Role = r.Team.Role
		setup.Attended = false
	}
	if r.state != nil {
		setup.Traceparent = cmp.Or(r.state.Setup.Traceparent, r.Traceparent)
	}
	cast := Caster(b, s, r.Providers, sync.OnceValues(func() ([]string, error) { return r.Providers.Defaults(ctx) }))
	for _, stage := range b.Stages {
		if agent := r.standIn(b, stage); agent != "" {
			setup.Models[stage.Name] = []string{agent}
			setup.Agents[stage.Name] = event.AgentInfo{Agent: agent}
			continue
		}
		part, err := cast(stage)
		if err != nil {
			return setup, r.suggestAgent(err)
		}
		setup.Models[stage.Name] = part.Models
		if part.Agent != "" {
			setup.Agents[stage.Name] = event.AgentInfo{Agent: string(part.Agent)}
		}
	}
	if err := r.checkModelIsUsed(setup); err != nil {
		return setup, err
	}
	if name := b.Compaction.Model; s.Model == "" && r.Providers.Configured(providerOf(name)) {
		setup.Summarizer = name
	}
	if err := checkStageNeeds(b, setup); err != nil {
		return setup, err
	}
	if err := castWorkers(b, setup, cast, "", 0); err != nil {
		return setup, err
	}
	if err := checkAnswerable(b, setup); err != nil {
		return setup, err
	}
	if err := r.planMCP(b, &setup); err != nil {
		return setup, err
	}
	if err := r.confine(ctx, b, len(setup.Agents) > 0); err != nil {
		return setup, err
	}
	if len(setup.Agents) > 0 {
		if err := r.checkAgents(ctx, b, &setup); err != nil {
			return setup, err
		}
	}
	setup.Sandbox, setup.SandboxGaps = r.guard.Confiner.Kind(), r.guard.Confiner.Gaps()
	return setup, nil
}

// attended holds for good once a person could be asked: with no terminal, the run then parks at a question.
func (r *Run) attended() bool {
	return r.Detached || r.Parks || r.Ask != nil || r.state != nil && r.state.Setup.Attended
}

// permissions are the operator's, by each tool's own name.
func (r *Run) permissions() map[string]event.Permission {
	merged := map[string]event.Permission{}
	for name, p := range r.Settings.Permissions {
		merged[tool.Canonical(name)] = p.Stricter(merged[tool.Canonical(name)])
	}
	return merged
}

// keptFlags adds the limits, the model and the agents to the given flags, so that a resume from another shell keeps them.
func (r *Run) keptFlags() map[string]string {
	s := r.Settings
	flags := map[string]string{
		"max_cost":     strconv.FormatFloat(s.MaxCost, 'f', -1, 64),
		"max_tokens":   strconv.FormatInt(s.MaxTokens, 10),
		"model":        s.Model,
		"effort":       s.Effort,
		"agent":        s.Agent,
		"review_agent": s.ReviewAgent,
	}
	maps.Copy(flags, r.Flags)
	maps.DeleteFunc(flags, func(key, value string) bool { return value == "" || key == "blueprint" })
	return flags
}

// chooser returns a function that lists a stage's candidate models, best first.
// What best lists stands in only where nothing else is left.
func chooser(s config.Settings, providers *provider.Set, best func() ([]string, error)) func(*blueprint.Stage) ([]string, error) {
	return func(stage *blueprint.Stage) ([]string, error) {
		if s.ReviewModel != "" && stage.Reviews() {
			return []string{s.ReviewModel}, providers.Check(s.ReviewModel)
		}
		if s.Model != "" {
			return []string{s.Model}, providers.Check(s.Model)
		}
		names := slices.DeleteFunc(slices.Clone(stage.Models), func(name string) bool { return !providers.Configured(providerOf(name)) })
		switch {
		case stage.AllowUserDefault && s.DefaultModel != "":
			err := providers.Check(s.DefaultModel)
			if err != nil && len(names) == 0 {
				return nil, fmt.Errorf("default_model: %w", err)
			}
			if err == nil && !slices.Contains(names, s.DefaultModel) {
				names = append(names, s.DefaultModel)
			}
		case len(names) > 0:
		case stage.AllowUserDefault:
			return best()
		default:
			return nil, fmt.Errorf("stage %s can only use %s, and no such provider is set up. Set its key (tenon doctor lists the variables), or pass --model",
				stage.Name, strings.Join(stage.Models, ", "))
		}
		return names, nil
	}
}

func providerOf(name string) string {
	providerName, _, _ := strings.Cut(name, "/")
	return providerName
}

// checkAnswerable refuses a run that would have to ask with nobody there to answer.
func checkAnswerable(b *blueprint.Blueprint, setup event.Setup) error {
	var asking []string
	for _, stage := range b.Stages {
		for _, name := range stage.Tools {
			if b.Permission(stage, name, setup.Permissions) == event.Ask && setup.Agents[stage.Name].Agent == "" && !slices.Contains(asking, name) {
				asking = append(asking, name)
			}
		}
	}
	if len(asking) == 0 || setup.Attended || setup.Yes {
		return nil
	}
	return fmt.Errorf("blueprint %s asks before it uses %s, and there is no terminal to ask on. Pass --yes to allow them, "+
		"or change them under [tool_permissions] in config.toml; a single run can also take --detach, and be answered with tenon respond", b.Name, strings.Join(asking, ", "))
}

// LastSetup returns the setup that a run was last started or resumed with.
func LastSetup(s *store.Store, id string) (setup event.Setup, err error) {
	err = s.Each(id, 0, func(r store.Record) error {
		switch b := r.Event.Body.(type) {
		case *event.RunStarted:
			setup = b.Setup
		case *event.RunResumed:
			setup = b.Setup
		}
		return nil
	})
	return setup, err
}

// checkingOf stands for the settings that a proof depends on.
func checkingOf(s config.Settings) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", []any{s.Check, s.Build, s.Lint, s.CheckTimeout, s.KeepIgnored, s.Flaky, s.Sandbox}))
	return hex.EncodeToString(sum[:8])
}

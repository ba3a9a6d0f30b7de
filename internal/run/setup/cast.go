package setup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/agentcli"
	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/model/provider"
	"github.com/tenon/tenon/internal/run/role"
	"github.com/tenon/tenon/internal/tool"
)

// Part is who does a stage: a coding CLI, or else the built-in engine.
type Part struct {
	Agent agentcli.Agent
	// Models are the engine's candidates, best first. A CLI has one entry, AGENT or AGENT/MODEL.
	Models []string
}

// Cast says who does a stage.
type Cast func(*blueprint.Stage) (Part, error)

// DefaultModels returns a function that lists the providers' best models. It asks them at most once.
func DefaultModels(ctx context.Context, providers *provider.Set) func() ([]string, error) {
	return sync.OnceValues(func() ([]string, error) { return providers.Defaults(ctx) })
}

// Caster returns the Cast of a blueprint. The defaults stand in where no model is named.
func Caster(b *blueprint.Blueprint, s config.Settings, providers *provider.Set, defaults func() ([]string, error)) Cast {
	// authorCLI does the stages for which tenon has no model of its own.
	authorCLI := s.Agent
	for _, stage := range b.Stages {
		authorCLI = cmp.Or(authorCLI, stage.Agent)
	}
	forEngine := s
	if authorCLI != "" && !providers.Configured(providerOf(s.Model)) {
		forEngine.Model = "" // a model that tenon cannot reach is meant for the CLI
	}
	return func(stage *blueprint.Stage) (Part, error) {
		cli, namesEngineModel := chosenCLI(stage, s, providers)
		if cli == "" {
			models, err := engineModels(stage, forEngine, providers, defaults)
			if err == nil || authorCLI == "" || namesEngineModel {
				return Part{Models: models}, err
			}
			cli = authorCLI
		}
		return agentPart(agentcli.Agent(cli), stage, s, providers), nil
	}
}

// chosenCLI returns the coding CLI that the settings or the stage name, or "". It also reports whether
// --review-model names a model for tenon's own engine, for which no CLI may stand in.
func chosenCLI(stage *blueprint.Stage, s config.Settings, providers *provider.Set) (cli string, namesEngineModel bool) {
	switch maker := providerOf(s.ReviewModel); {
	case !stage.Reviews():
		return cmp.Or(s.Agent, stage.Agent), false
	case s.ReviewAgent != "" || s.ReviewModel == "":
		return cmp.Or(s.ReviewAgent, stage.Agent), false
	case isCLIName(maker) && !providers.Configured(maker):
		return maker, false
	}
	return "", true
}

func isCLIName(name string) bool { return slices.Contains(agentcli.Agents(), agentcli.Agent(name)) }

func providerOf(model string) string {
	name, _, _ := strings.Cut(model, "/")
	return name
}

// engineModels lists a stage's candidate models, best first. The defaults stand in only where nothing else is left.
func engineModels(stage *blueprint.Stage, s config.Settings, providers *provider.Set, defaults func() ([]string, error)) ([]string, error) {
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
		return names, nil
	case len(names) > 0:
		return names, nil
	case stage.AllowUserDefault:
		return defaults()
	}
	return nil, fmt.Errorf("stage %s can only use %s, and no such provider is set up. Set its key (tenon doctor lists the variables), or name another model",
		stage.Name, strings.Join(stage.Models, ", "))
}

// agentPart gives a CLI the first of the wanted models that it can run, or else leaves the choice to the CLI.
func agentPart(agent agentcli.Agent, stage *blueprint.Stage, s config.Settings, providers *provider.Set) Part {
	wanted := []string{s.Model}
	if stage.Reviews() {
		wanted = []string{s.ReviewModel, s.Model}
	}
	if stage.Agent == string(agent) {
		wanted = append(wanted, stage.Models...)
	}
	for _, name := range wanted {
		if maker, id, _ := strings.Cut(name, "/"); id != "" && canRun(agent, maker, providers) {
			return Part{agent, []string{string(agent) + "/" + id}}
		}
	}
	return Part{agent, []string{string(agent)}}
}

// providersOfCLI lists the providers whose models each coding CLI can run.
var providersOfCLI = map[agentcli.Agent][]string{
	agentcli.Claude:  {"anthropic", "bedrock", "vertex"},
	agentcli.Codex:   {"openai", "azure"},
	agentcli.Gemini:  {"gemini", "vertex"},
	agentcli.Copilot: {"anthropic", "openai", "gemini"},
}

// canRun reports whether a provider's model can be asked of a CLI. A provider that tenon does not know may be in the CLI's own settings.
func canRun(agent agentcli.Agent, maker string, providers *provider.Set) bool {
	known := isCLIName(maker) || slices.ContainsFunc(providers.Status(), func(p provider.Status) bool { return p.Name == maker })
	return maker == string(agent) || slices.Contains(providersOfCLI[agent], maker) || !known
}

// castStages puts each stage's models, and its CLI or peer, into the setup.
func (p *planner) castStages(cast Cast) error {
	for _, stage := range p.Blueprint.Stages {
		if standIn := p.standIn(stage); standIn != "" {
			p.Setup.Models[stage.Name] = []string{standIn}
			p.Setup.Agents[stage.Name] = event.AgentInfo{Agent: standIn}
			continue
		}
		part, err := cast(stage)
		if err != nil {
			return p.suggestAgent(err)
		}
		p.Setup.Models[stage.Name] = part.Models
		if part.Agent != "" {
			p.Setup.Agents[stage.Name] = event.AgentInfo{Agent: string(part.Agent)}
		}
	}
	if name := p.Blueprint.Compaction.Model; p.Settings.Model == "" && p.Providers.Configured(providerOf(name)) {
		p.Setup.Summarizer = name
	}
	return p.checkModelIsUsed()
}

// standIn names who does a stage in place of this process's models and CLIs: a peer, or the proof alone. It is usually empty.
func (p *planner) standIn(stage *blueprint.Stage) string {
	switch {
	case p.Blueprint.Uses(tool.Plan):
		return "" // planning is the planner's own, whatever tools it takes
	case stage.Reviews() && p.Team.Peers[role.Critic] != nil:
		return event.ByCritic
	case stage.Works() && p.Team.Peers[role.Executor] != nil:
		return event.ByExecutor
	case stage.Reviews() && p.Team.Role == role.Critic && stage.Agent == "" && p.hasNoModel():
		return event.ByProof
	}
	return ""
}

// hasNoModel is false for a model that is set and broken, which must fail the review and not weaken it.
func (p *planner) hasNoModel() bool {
	s := p.Settings
	named := cmp.Or(s.Model, s.ReviewModel, s.DefaultModel, s.Agent, s.ReviewAgent) != ""
	anySetUp := slices.ContainsFunc(p.Providers.Status(), func(status provider.Status) bool { return status.Configured || status.Problem != "" })
	return !named && !anySetUp
}

// checkModelIsUsed refuses a --model that no stage can take, as CLIs do them all. One from a settings file may be meant for other runs.
func (p *planner) checkModelIsUsed() error {
	_, id, _ := strings.Cut(p.Settings.Model, "/")
	given := p.Settings.Overrides["model"] != "" && id != ""
	if !given || len(p.Setup.Agents) == 0 || p.Earlier != nil || len(p.Team.Peers) > 0 {
		return nil
	}
	for _, names := range p.Setup.Models {
		if slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, "/"+id) }) {
			return nil
		}
	}
	return fmt.Errorf("no stage can use the model %s: it is not one of the CLI's, and its provider is not set up or has no stage. Name one of the CLI's models, or none", p.Settings.Model)
}

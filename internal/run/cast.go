package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/agentcli"
	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/model/provider"
	"github.com/tenon/tenon/internal/sandbox/proc"
	"github.com/tenon/tenon/internal/tool"
)

// Part is who does a stage: an agent CLI, or else the built-in engine.
type Part struct {
	Agent agentcli.Agent
	// Models are the engine's candidates, best first. A CLI has one entry, AGENT or AGENT/MODEL.
	Models []string
}

// Caster returns a function that says who does each stage of a blueprint. What best lists stands in where no model is named.
func Caster(b *blueprint.Blueprint, s config.Settings, providers *provider.Set, best func() ([]string, error)) func(*blueprint.Stage) (Part, error) {
	author := s.Agent
	for _, stage := range b.Stages {
		author = cmp.Or(author, stage.Agent)
	}
	builtIn := s
	if author != "" && !providers.Configured(providerOf(s.Model)) {
		builtIn.Model = "" // then it is meant for the CLI
	}
	choose := chooser(builtIn, providers, best)
	return func(stage *blueprint.Stage) (Part, error) {
		agent := cmp.Or(s.Agent, stage.Agent)
		if stage.Reviews() {
			agent = cmp.Or(s.ReviewAgent, stage.Agent)
		}
		reviewModel := stage.Reviews() && s.ReviewModel != ""
		if cli := providerOf(s.ReviewModel); reviewModel && s.ReviewAgent == "" && slices.Contains(agentcli.Agents(), agentcli.Agent(cli)) && !providers.Configured(cli) {
			agent, reviewModel = cli, false
		}
		if agent == "" || reviewModel && s.ReviewAgent == "" {
			names, err := choose(stage)
			if err == nil || author == "" || reviewModel {
				return Part{Models: names}, err
			}
			agent = author
		}
		return agentPart(agentcli.Agent(agent), stage, s, providers), nil
	}
}

func agentPart(agent agentcli.Agent, stage *blueprint.Stage, s config.Settings, providers *provider.Set) Part {
	wanted := []string{s.Model}
	if stage.Reviews() {
		wanted = []string{s.ReviewModel, s.Model}
	}
	if stage.Agent == string(agent) {
		wanted = append(wanted, stage.Models...)
	}
	for _, name := range wanted {
		if maker, id, _ := strings.Cut(name, "/"); id != "" && suits(agent, maker, providers) {
			return Part{agent, []string{string(agent) + "/" + id}}
		}
	}
	return Part{agent, []string{string(agent)}}
}

// suits reports whether a provider's model can be asked of the CLI. One that tenon does not know may be in the CLI's own settings.
func suits(agent agentcli.Agent, name string, providers *provider.Set) bool {
	own := map[agentcli.Agent][]string{
		agentcli.Claude: {"anthropic", "bedrock", "vertex"}, agentcli.Codex: {"openai", "azure"},
		agentcli.Gemini: {"gemini", "vertex"}, agentcli.Copilot: {"anthropic", "openai", "gemini"},
	}
	known := slices.Contains(agentcli.Agents(), agentcli.Agent(name)) || slices.ContainsFunc(providers.Status(), func(p provider.Status) bool { return p.Name == name })
	return name == string(agent) || slices.Contains(own[agent], name) || !known
}

// checkModelIsUsed refuses a --model that no stage can take. One from a settings file may be meant for other runs.
func (r *Run) checkModelIsUsed(setup event.Setup) error {
	_, id, _ := strings.Cut(r.Settings.Model, "/")
	for _, names := range setup.Models {
		if slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, "/"+id) }) {
			return nil
		}
	}
	if r.Flags["model"] == "" || id == "" || len(setup.Agents) == 0 || r.state != nil || len(r.Team.Peers) > 0 {
		return nil
	}
	return fmt.Errorf("no stage can use the model %s: it is not one of the CLI's, and its provider is not set up or has no stage. Name one of the CLI's models, or leave out --model", r.Settings.Model)
}

// AgentOptions are those with which tenon finds and inspects the CLIs.
func AgentOptions(host Host) agentcli.Options {
	return agentcli.Options{Environ: host.Environ, StateDir: agentsDir(host.Paths.State)}
}

func agentsDir(state string) string { return filepath.Join(state, "agents") }

// suggestAgent adds to the error of a run that has no model the CLIs that could do it.
func (r *Run) suggestAgent(err error) error {
	runner := agentcli.New(AgentOptions(r.Host))
	var flags []string
	for _, agent := range agentcli.Agents() {
		if runner.Installed(agent) {
			flags = append(flags, "--agent "+string(agent))
		}
	}
	if flags == nil || r.Settings.Model+r.Settings.ReviewModel != "" {
		return err
	}
	return fmt.Errorf("%w. Or use a coding CLI that is installed here, with its own sign-in: pass %s", err, strings.Join(flags, " or "))
}

// checkAgents finds each CLI healthy and able to keep to its stage's permissions, and keeps its credential from all else.
func (r *Run) checkAgents(ctx context.Context, b *blueprint.Blueprint, setup *event.Setup) error {
	options := AgentOptions(r.Host)
	options.Secrets = slices.Concat(r.Providers.Secrets(), r.guard.Confiner.Secrets(), r.Settings.MCPSecrets(proc.Getenv(r.Environ)))
	options.Prices = r.Settings.Prices
	options.Spawn = r.spawnAgent
	options.Confined = !r.Settings.Sandbox.Off
	options.Resolve = agentcli.LocalFiles
	options.GuardGit = !r.guard.Confiner.ShieldsGit()
	r.agents.runner = agentcli.New(options)
	var secrets []string
	for _, stage := range b.Stages {
		agent := agentcli.Agent(setup.Agents[stage.Name].Agent)
		if !isCLI(string(agent)) {
			continue
		}
		if _, err := agentPermission(b, stage, *setup); err != nil {
			return err
		}
		ready, err := r.agents.runner.Check(ctx, r.agentRequest(agent))
		if errors.Is(err, agentcli.ErrCloudCredentials) {
			return fmt.Errorf("%w; pass --cloud-credentials, knowing that the model's commands can then read them", err)
		} else if err != nil {
			return err
		}
		setup.Agents[stage.Name] = ready.AgentInfo
		secrets = append(secrets, ready.Secrets...)
	}
	var err error
	r.guard, err = NewGuard(ctx, r.Host, r.Settings, r.Providers, secrets...)
	return err
}

// agentPermission is the most that a CLI may be allowed in a stage. It cannot ask, and cannot be told of single tools.
func agentPermission(b *blueprint.Blueprint, stage *blueprint.Stage, setup event.Setup) (agentcli.Permission, error) {
	agent := agentcli.Agent(setup.Agents[stage.Name].Agent)
	var edits, commands bool
	for _, name := range stage.Tools {
		switch permission := b.Permission(stage, name, setup.Permissions); {
		case !tool.Changes(name) || stage.Fresh || permission == event.Deny:
		case permission == event.Ask && !setup.Yes:
			return "", fmt.Errorf("stage %s asks before it uses %s, and %s cannot stop to ask. Pass --yes to allow it, or deny it under [tool_permissions] in config.toml", stage.Name, name, agent)
		default:
			edits = edits || tool.Writes(name)
			commands = commands || name == tool.Bash
		}
	}
	switch {
	case commands:
		return agentcli.Unrestricted, nil
	case !edits:
		return agentcli.ReadOnly, nil
	case !agent.Capabilities("").EditsAlone:
		return "", fmt.Errorf("stage %s may edit files and not run commands, which %s cannot be held to. Allow bash, or use another agent", stage.Name, agent)
	}
	return agentcli.WorkspaceWrite, nil
}

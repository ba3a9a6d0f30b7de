package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/agentcli"
	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/site"
	"github.com/tenon/tenon/internal/tool"
)

// suggestAgent adds to the error of a run that has no model the CLIs that could do it.
func (p *planner) suggestAgent(err error) error {
	runner := agentcli.New(p.Machine.AgentOptions())
	var flags []string
	for _, agent := range agentcli.Agents() {
		if runner.Installed(agent) {
			flags = append(flags, "--agent "+string(agent))
		}
	}
	if flags == nil || p.Settings.Model != "" || p.Settings.ReviewModel != "" {
		return err
	}
	return fmt.Errorf("%w. Or use a coding CLI that is installed here, with its own sign-in: pass %s", err, strings.Join(flags, " or "))
}

// checkAgents finds each CLI healthy and able to keep to its stage's permissions. It then makes the guard again, to
// keep the CLIs' credentials from everything else.
func (p *planner) checkAgents(ctx context.Context) (err error) {
	setups := []event.Setup{p.Setup}
	if p.Setup.Stronger != nil {
		setups = append(setups, p.Setup.Escalated())
	}
	if !slices.ContainsFunc(setups, func(s event.Setup) bool { return len(s.Agents) > 0 }) {
		return nil
	}
	p.Agents = site.NewAgents(p.Machine, p.Guard, p.Settings, p.Providers)
	var credentials []string
	for _, setup := range setups {
		for _, stage := range p.Blueprint.Stages {
			secrets, err := p.checkAgent(ctx, stage, setup)
			if err != nil {
				return err
			}
			credentials = append(credentials, secrets...)
		}
	}
	p.Guard, err = site.NewGuard(ctx, p.Machine, p.Settings, p.Providers, credentials...)
	return err
}

// checkAgent completes the setup's entry for the stage's CLI, if it has one, and returns that CLI's credentials.
func (p *planner) checkAgent(ctx context.Context, stage *blueprint.Stage, setup event.Setup) (credentials []string, err error) {
	name := setup.Agents[stage.Name].Agent
	if name == "" || event.IsPeer(name) || name == event.ByProof {
		return nil, nil
	}
	permission, err := AgentPermission(p.Blueprint, stage, setup)
	if err != nil {
		return nil, err
	}
	if permission != agentcli.ReadOnly {
		p.AgentWrites = true
	}
	ready, err := p.Agents.Check(ctx, agentcli.Agent(name))
	if errors.Is(err, agentcli.ErrCloudCredentials) {
		return nil, fmt.Errorf("%w; pass --cloud-credentials, knowing that the model's commands can then read them", err)
	}
	setup.Agents[stage.Name] = ready.AgentInfo
	return ready.Secrets, err
}

// AgentPermission is the most that a CLI may be allowed in a stage. It cannot ask, and cannot be told of single tools.
func AgentPermission(b *blueprint.Blueprint, stage *blueprint.Stage, setup event.Setup) (agentcli.Permission, error) {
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

package setup

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/agentcli"
	"github.com/tenon/tenon/event"
)

// castStronger says who does each stage once --escalate's model has taken over. Fresh stages and peers stay as they are.
func (p *planner) castStronger() error {
	if p.Settings.Escalate == "" || !p.Blueprint.MakesChange() {
		return nil
	}
	stronger := &event.Casting{Models: maps.Clone(p.Setup.Models), Agents: maps.Clone(p.Setup.Agents)}
	for _, stage := range p.Blueprint.Stages {
		if stage.Fresh || p.standIn(stage) != "" {
			continue
		}
		part, err := p.strongerPart(agentcli.Agent(p.Setup.Agents[stage.Name].Agent))
		if err != nil {
			return fmt.Errorf("--escalate: %w", err)
		}
		stronger.Models[stage.Name] = part.Models
		delete(stronger.Agents, stage.Name)
		if part.Agent != "" {
			stronger.Agents[stage.Name] = event.AgentInfo{Agent: string(part.Agent)}
		}
	}
	if maps.EqualFunc(stronger.Models, p.Setup.Models, slices.Equal) {
		return nil // the author is that model already
	}
	p.Setup.Stronger = stronger
	if err := checkStageNeeds(p.Blueprint, p.Setup.Escalated()); err != nil {
		return fmt.Errorf("--escalate: %w", err)
	}
	return checkAnswerable(p.Blueprint, p.Setup.Escalated())
}

// strongerPart keeps a stage's CLI, if it has one that can run the stronger model.
func (p *planner) strongerPart(cli agentcli.Agent) (Part, error) {
	name := p.Settings.Escalate
	switch maker, id, _ := strings.Cut(name, "/"); {
	case cli != "" && canRun(cli, maker, p.Providers):
		return Part{cli, []string{string(cli) + "/" + id}}, nil
	case isCLIName(maker) && !p.Providers.Configured(maker):
		return Part{agentcli.Agent(maker), []string{name}}, nil
	}
	return Part{Models: []string{name}}, p.Providers.Check(name)
}

// planAttempts leaves a conversation to one author, since its task may be a mere question.
func (p *planner) planAttempts() error {
	if p.Settings.Attempts < 2 || !p.Blueprint.MakesChange() || p.Conversation {
		return nil
	}
	p.Setup.Attempts = p.Settings.Attempts
	unattended := p.Setup
	unattended.Attended = false
	if checkAnswerable(p.Blueprint, unattended) != nil {
		return fmt.Errorf("blueprint %s asks before it uses some tools, and attempts cannot stop to ask. Pass --yes to allow them, or leave out --attempts", p.Blueprint.Name)
	}
	return nil
}

package setup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/tool"
)

// checkStageNeeds refuses a run with a stage that needs what its CLI, or a run with nobody there, cannot give.
func checkStageNeeds(b *blueprint.Blueprint, setup event.Setup) error {
	for _, stage := range b.Stages {
		agent := setup.Agents[stage.Name].Agent
		if lacking := engineOnlyTools(b, stage, setup); agent != "" && len(lacking) > 0 {
			return fmt.Errorf("stage %s needs %s, which only tenon's own engine has, and %s is to do the stage. Give it a model in place of the agent, or take that from the stage",
				stage.Name, strings.Join(lacking, ", "), agent)
		}
		for _, name := range stage.RequiredTools {
			if !setup.Attended && !tool.Asks(name) && b.Permission(stage, name, setup.Permissions) == event.Ask {
				return fmt.Errorf("stage %s lists %s in required_tools, so only a person can approve it, and there is no terminal to ask on. Pass --detach, and answer with tenon respond", stage.Name, name)
			}
		}
	}
	return nil
}

// engineOnlyTools lists the stage's tools for which a coding CLI has nothing of its own.
func engineOnlyTools(b *blueprint.Blueprint, stage *blueprint.Stage, setup event.Setup) []string {
	return slices.DeleteFunc(slices.Clone(stage.Tools), func(name string) bool {
		own := tool.Has(name, tool.NoCLIEquivalent)
		permission := b.Permission(stage, name, setup.Permissions)
		waits := slices.Contains(stage.RequiredTools, name) && (tool.Asks(name) || permission == event.Ask)
		return !own && !waits || permission == event.Deny
	})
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

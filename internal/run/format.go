package run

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
		if lacking := enginesOwn(b, stage, setup); agent != "" && len(lacking) > 0 {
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

// enginesOwn lists the stage's tools for which a coding CLI has nothing of its own.
func enginesOwn(b *blueprint.Blueprint, stage *blueprint.Stage, setup event.Setup) []string {
	return slices.DeleteFunc(slices.Clone(stage.Tools), func(name string) bool {
		own := slices.Contains([]string{tool.AskUserText, tool.AskUserChoice, tool.EditDocument, tool.SubmitOutput, tool.WebFetch, tool.FanOut}, name)
		permission := b.Permission(stage, name, setup.Permissions)
		waits := slices.Contains(stage.RequiredTools, name) && (tool.Asks(name) || permission == event.Ask)
		return !own && !waits || permission == event.Deny
	})
}

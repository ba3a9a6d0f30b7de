package setup

import (
	"fmt"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
)

// castWorkers adds the models of the workers' stages to setup, or says why workers could not run. prefix is that of b's own stages.
func castWorkers(b *blueprint.Blueprint, setup event.Setup, cast Cast, prefix string, depth int) error {
	for _, stage := range b.Reached() {
		if stage.FanOut == nil || depth >= blueprint.MaxDepth {
			continue
		}
		worker := b.Worker(stage)
		theirs := setup
		below := prefix + stage.ModelPrefix()
		theirs.Agents, theirs.Permissions = nil, b.WorkerPermissions(stage, setup.Permissions)
		err := castWorker(worker, theirs, cast, below)
		if err == nil {
			err = castWorkers(worker, theirs, cast, below, depth+1)
		}
		if err != nil {
			return fmt.Errorf("the workers of stage %s: %w", stage.Name, err)
		}
	}
	return nil
}

func castWorker(worker *blueprint.Blueprint, setup event.Setup, cast Cast, prefix string) error {
	used := *worker
	used.Stages = worker.Reached()
	for _, stage := range used.Stages {
		part, err := cast(stage)
		if err != nil {
			return err
		}
		if part.Agent != "" {
			return fmt.Errorf("%s is to do stage %s, and only tenon's own engine can be a worker. Give the stage a model in place of the agent", part.Agent, stage.Name)
		}
		setup.Models[prefix+stage.Name] = part.Models
	}
	if err := checkStageNeeds(&used, setup); err != nil {
		return err
	}
	return checkAnswerable(&used, setup)
}

package acp

import (
	"encoding/json"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
)

// plan is the list of stages that the editor shows: those visited for the newest prompt, and those that follow if all goes well.
type plan struct {
	blueprint blueprint.Blueprint
	visited   []string
	// stageOpen is set until the newest stage has ended, and runAtRest while the run has ended or waits.
	stageOpen, runAtRest bool
}

func newPlan(started *event.RunStarted) (p plan) {
	_ = json.Unmarshal(started.Definition, &p.blueprint) // without it, no stage is shown ahead
	return p
}

// add applies an event, and reports whether the plan should be sent again.
func (p *plan) add(body event.Body) bool {
	switch b := body.(type) {
	case *event.StageEntered:
		if b.Restart {
			p.visited = nil
		}
		p.visited = append(p.visited, b.Stage)
		p.stageOpen = true
	case *event.StageEnded:
		p.stageOpen = false
		return false
	case *event.RunResumed:
		p.runAtRest = false
		return p.stageOpen
	case *event.RunEnded, *event.RunWaiting:
		p.runAtRest = true
	default:
		return false
	}
	return len(p.visited) > 0
}

func (p *plan) entries() (entries []sdk.PlanEntry) {
	add := func(name string, status sdk.PlanEntryStatus) {
		entries = append(entries, sdk.PlanEntry{Content: name, Priority: sdk.PlanEntryPriorityMedium, Status: status})
	}
	for _, name := range p.visited {
		add(name, sdk.PlanEntryStatusCompleted)
	}
	if !p.stageOpen {
		return entries
	}
	last := len(entries) - 1
	entries[last].Status = sdk.PlanEntryStatusInProgress
	if p.runAtRest {
		entries[last].Status = sdk.PlanEntryStatusPending
	}
	for _, name := range p.ahead(p.visited[last]) {
		add(name, sdk.PlanEntryStatusPending)
	}
	return entries
}

// ahead returns the stages after one, by following each stage's first unconditional or approving edge until a stage repeats.
func (p *plan) ahead(from string) []string {
	path := []string{from}
	for stage := p.blueprint.Stage(from); stage != nil; {
		i := slices.IndexFunc(stage.Edges, func(e *blueprint.Edge) bool {
			return e.Condition == blueprint.Always || e.Condition == blueprint.OnApproval
		})
		if i < 0 || slices.Contains(path, stage.Edges[i].Target) {
			break
		}
		path = append(path, stage.Edges[i].Target)
		stage = p.blueprint.Stage(stage.Edges[i].Target)
	}
	return path[1:]
}

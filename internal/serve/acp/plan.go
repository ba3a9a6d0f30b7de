package acp

import (
	"encoding/json"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
)

// plan is the stages: those visited for the newest prompt, and those that follow if all goes well.
type plan struct {
	blueprint blueprint.Blueprint
	visited   []string
	// open is set until the newest visit has ended, and resting while the run is at rest.
	open, resting bool
}

func newPlan(started *event.RunStarted) (p plan) {
	_ = json.Unmarshal(started.Definition, &p.blueprint) // without it, no stage is shown ahead
	return p
}

// add reports whether the event changes the plan.
func (p *plan) add(body event.Body) bool {
	switch b := body.(type) {
	case *event.StageEntered:
		if b.Restart {
			p.visited = nil
		}
		p.visited = append(p.visited, b.Stage)
		p.open = true
	case *event.StageEnded:
		p.open = false
		return false
	case *event.RunResumed:
		p.resting = false
		return p.open
	case *event.RunEnded, *event.RunWaiting:
		p.resting = true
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
	if !p.open {
		return entries
	}
	last := len(entries) - 1
	entries[last].Status = sdk.PlanEntryStatusInProgress
	if p.resting {
		entries[last].Status = sdk.PlanEntryStatusPending
	}
	for _, name := range p.ahead(p.visited[last]) {
		add(name, sdk.PlanEntryStatusPending)
	}
	return entries
}

// ahead follows each stage's first ordinary way out, until that leads back.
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

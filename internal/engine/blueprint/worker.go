package blueprint

import (
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config/naming"
	"github.com/tenon/tenon/internal/tool"
)

// MaxDepth is how deep workers may be nested. A run's own workers are at depth 1.
const MaxDepth = 3

// FanOut says who does the items that a stage splits its work into. The way to its merge stage is among the stage's edges.
type FanOut struct {
	// One of Stage and Agent is set.
	Stage       string     `json:"worker_stage,omitempty"`
	Agent       *Blueprint `json:"worker_agent,omitempty"`
	SplitPrompt string     `json:"split_prompt,omitempty"`
	Merge       string     `json:"merge_stage,omitempty"`
	// MaxWorkers and MaxItems are 0 for no limit.
	MaxWorkers int    `json:"max_workers,omitempty"`
	MaxItems   int    `json:"max_items,omitempty"`
	Region     string `json:"results_region"`
	FailAll    bool   `json:"fail_all,omitempty"`
}

// Worker returns the blueprint that the stage's workers run. Proof, review and what follows the fan-out are left to the parent.
func (b *Blueprint) Worker(s *Stage) *Blueprint {
	f := s.FanOut
	w := *b
	w.Entry = f.Stage
	if f.Agent != nil {
		w = *f.Agent
	}
	source := w
	leftToParent := func(e *Edge) bool {
		followsFanOut := f.Agent == nil && (e.Implied || e.Target == f.Merge)
		return source.Stage(e.Target).Fresh || followsFanOut
	}
	w.RequireChanges = false
	w.Stages = nil
	for _, stage := range source.Stages {
		own := *stage
		inherited := slices.DeleteFunc(slices.Clone(s.RequiredTools), func(name string) bool { return !stage.Grants(name) })
		own.RequiredTools = slices.Concat(stage.RequiredTools, inherited)
		own.Edges = slices.DeleteFunc(slices.Clone(stage.Edges), leftToParent)
		for i, e := range own.Edges {
			if e.Gate != nil {
				edge := *e
				gate := *e.Gate
				gate.RequireProof = false
				edge.Gate = &gate
				own.Edges[i] = &edge
			}
		}
		w.Stages = append(w.Stages, &own)
	}
	return &w
}

// WorkerPermissions are the operator's permissions for the stage's workers, tightened so that none is wider than the parent's.
// A worker stage belongs to the parent's own blueprint, so only the entries of the stage that fans out bind it further.
func (b *Blueprint) WorkerPermissions(s *Stage, operator map[string]event.Permission) map[string]event.Permission {
	ceiling := map[string]event.Permission{}
	for _, name := range slices.Concat(tool.Names(), mcpKeysIn(operator, b.Permissions, s.Permissions), []string{naming.AllMCPTools}) {
		p := naming.PermissionIn(operator, name)
		switch own := naming.PermissionIn(s.Permissions, name); {
		case s.FanOut.Agent != nil:
			p = b.Permission(s, name, operator)
		case own != event.Allow:
			p = own.Stricter(p)
		}
		if p != "" {
			ceiling[name] = p
		}
	}
	return ceiling
}

// ModelPrefix comes before the names of the workers' stages in event.Setup.Models.
func (s *Stage) ModelPrefix() string {
	if s.FanOut.Agent == nil {
		return ""
	}
	return s.Name + "/"
}

// Reached lists the stages that edges lead to from the entry, and the entry.
func (b *Blueprint) Reached() []*Stage {
	next := map[string][]string{}
	for _, s := range b.Stages {
		next[s.Name] = s.targets()
	}
	reached := reachable(next, b.Entry)
	return slices.DeleteFunc(slices.Clone(b.Stages), func(s *Stage) bool { return !reached[s.Name] && s.Name != b.Entry })
}

// Family lists the blueprint and all that its worker_agent keys lead to.
func (b *Blueprint) Family() []*Blueprint {
	family := []*Blueprint{b}
	for _, s := range b.Stages {
		if s.FanOut != nil && s.FanOut.Agent != nil {
			family = append(family, s.FanOut.Agent.Family()...)
		}
	}
	return family
}

// passOverWorkerStages keeps an implied edge from leading the parent into a stage that follows its fan-out only to be its workers'.
func (b *Blueprint) passOverWorkerStages() {
	workers := map[string]bool{}
	for i, s := range b.Stages {
		if s.FanOut != nil {
			workers[s.FanOut.Stage] = true
		}
		if len(s.Edges) != 1 || !s.Edges[0].Implied {
			continue
		}
		if next := slices.IndexFunc(b.Stages[i+1:], func(later *Stage) bool { return !workers[later.Name] }); next < 0 {
			s.Edges = nil
		} else {
			s.Edges[0].Target = b.Stages[i+1+next].Name
		}
	}
}

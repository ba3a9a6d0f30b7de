package stored

import (
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/journal/store"
)

// maxSamples keeps the outline of a long run small. They are spread evenly.
const maxSamples = 240

// Outline is what only the engine can read from a run's events: its graph, and what filled its context.
type Outline struct {
	Entry   string          `json:"entry"`
	Stages  []OutlineStage  `json:"stages"`
	Context []ContextSample `json:"context"`
}

// OutlineStage is a node of the graph.
type OutlineStage struct {
	Name string `json:"name"`
	// Fresh is set for a stage that starts with a context of its own, as a reviewer does.
	Fresh bool          `json:"fresh"`
	Edges []OutlineEdge `json:"edges"`
}

// OutlineEdge is a way out of a stage.
type OutlineEdge struct {
	To        string `json:"to"`
	Condition string `json:"condition"`
	// Proof is set when the change must pass its proof to take it.
	Proof bool `json:"proof"`
}

// ContextSample holds the estimated tokens of one request, by region.
type ContextSample struct {
	Seq int64 `json:"seq"`
	// Request counts the run's requests from 1.
	Request int            `json:"request"`
	Stage   string         `json:"stage"`
	Window  int            `json:"window"`
	Regions map[string]int `json:"regions"`
}

// ReadOutline replays a stored run.
func ReadOutline(s *store.Store, id string) (Outline, error) {
	var state *engine.State
	samples := []ContextSample{}
	stage := ""
	requests := 0
	stride := 1
	err := s.Each(id, 0, func(r store.Record) (err error) {
		if state == nil {
			state, err = engine.New(r.Event, ecosystem.IsCode)
			return err
		}
		state.Apply(r.Event)
		switch b := r.Event.Body.(type) {
		case *event.StageEntered:
			stage = b.Stage
		case *event.ModelRequested:
			requests++
			if (requests-1)%stride == 0 {
				regions, window := state.Context()
				samples = append(samples, ContextSample{r.Event.Seq, requests, stage, window, regions})
			}
			if len(samples) > maxSamples {
				stride *= 2
				samples = slices.DeleteFunc(samples, func(c ContextSample) bool { return (c.Request-1)%stride != 0 })
			}
		}
		return nil
	})
	if err != nil || state == nil {
		return Outline{}, err
	}
	outline := Outline{Entry: state.Blueprint.Entry, Context: samples}
	for _, stage := range state.Blueprint.Stages {
		node := OutlineStage{Name: stage.Name, Fresh: stage.Fresh, Edges: []OutlineEdge{}}
		for _, edge := range stage.Edges {
			node.Edges = append(node.Edges, OutlineEdge{edge.Target, string(edge.Condition), edge.Gate != nil && edge.Gate.RequireProof})
		}
		outline.Stages = append(outline.Stages, node)
	}
	return outline, nil
}

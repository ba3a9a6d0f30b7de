package blueprint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/internal/tool"
)

const defaultWorkers = 4

// readFanOut reads the keys in any stage, and keeps them in one of that mode.
func (d *decoder) readFanOut(s *Stage, v *tomldoc.Value, t *tomldoc.Fields, mode string) {
	d.Bool(t.Get("allow_as_worker"), false)
	stage := t.Get("worker_stage")
	agent := t.Get("worker_agent")
	f := &FanOut{
		Stage: d.stageRef(stage), Merge: d.stageRef(t.Get("merge_stage")), SplitPrompt: d.Text(t.Get("split_prompt")),
		MaxWorkers: d.Count(t.Get("max_workers"), defaultWorkers), MaxItems: d.Count(t.Get("max_items"), 0),
		Region:  cmp.Or(d.regionRef(t.Get("results_region")), ConversationRegion),
		FailAll: d.Choice(t.Get("on_worker_failure"), "continue", "continue", "fail_all") == "fail_all",
	}
	if mode != "fan_out" {
		d.require(v, stage == nil && agent == nil && !s.Grants(tool.FanOut), "bad-fan-out", "only a stage that fans out has workers, or the tool fan_out", `set mode = "fan_out"`)
		return
	}
	sources := slices.DeleteFunc([]*tomldoc.Value{stage, agent, v.Get("worker_query")}, func(v *tomldoc.Value) bool { return v == nil })
	d.require(v, len(sources) == 1, "bad-fan-out", "a fan-out needs exactly one source of workers", "give one of worker_stage and worker_agent")
	d.require(v, !s.Fresh, "bad-fan-out", "a fresh stage works on a copy, and cannot fan out", `set context = "shared"`)
	d.require(t.Get("results_region"), f.Region != TaskRegion, "bad-fan-out", "what workers say must not pass for the user's task", "name another region")
	if f.Stage != "" {
		worker := d.stages.Get(f.Stage)
		d.require(stage, d.Bool(worker.Get("allow_as_worker"), false), "bad-fan-out", fmt.Sprintf("stage %q may not be a worker", f.Stage), "give it allow_as_worker = true")
		d.workerStages[s.Name] = []string{f.Stage}
	}
	if agent != nil {
		f.Agent = d.workerAgent(agent)
	}
	s.FanOut = f
	s.grant(tool.FanOut)
}

// workerAgent loads another blueprint, whose findings join this one's.
func (d *decoder) workerAgent(v *tomldoc.Value) *Blueprint {
	name := d.FilePath(v)
	if name == "" {
		return nil
	}
	if d.depth >= MaxDepth {
		d.Error(v.Place, "bad-fan-out", fmt.Sprintf("workers would be nested more than %d deep", MaxDepth), "name a blueprint that does not fan out again")
		return nil
	}
	file, text, ok := d.openReferenced(v, name)
	if !ok {
		return nil
	}
	key := fmt.Sprint(d.depth, file)
	if _, loaded := d.workers[key]; !loaded {
		d.workers[key] = d.decode(d.flatten(file, text, nil), d.depth+1)
	}
	return d.workers[key]
}

// leadToMerge makes the merge stage the one normal way on. An edge that is declared to it keeps its gate and transform.
func (d *decoder) leadToMerge(s *Stage, v *tomldoc.Value) {
	if s.FanOut == nil || s.FanOut.Merge == "" {
		return
	}
	merge := s.FanOut.Merge
	d.require(v, merge != s.Name || s.MaxRevisits != nil, "unbounded-self-edge", "the stage leads to itself and could do so for ever", "give the stage max_revisits")
	s.AllowComplete = false
	s.Edges = slices.DeleteFunc(s.Edges, func(e *Edge) bool { return e.Condition == Always && (e.Target != merge || e.Implied) })
	if len(s.targetsOn(Always)) == 0 {
		s.Edges = slices.Insert(s.Edges, 0, &Edge{Target: merge, Condition: Always})
	}
}

// checkWorkers refuses a worker that would begin on a copy of the tree.
func (d *decoder) checkWorkers() {
	b := d.blueprint
	for _, s := range b.Stages {
		if s.FanOut == nil {
			continue
		}
		first := b.Stage(s.FanOut.Stage)
		if agent := s.FanOut.Agent; agent != nil {
			first = agent.Stage(agent.Entry)
		}
		if first != nil && first.Fresh {
			d.Error(b.Places[stagePath(s.Name)], "bad-fan-out", fmt.Sprintf("workers cannot begin in stage %q, which works on a copy", first.Name),
				`give that stage context = "shared"; a worker's conversation is its own anyway`)
		}
	}
}

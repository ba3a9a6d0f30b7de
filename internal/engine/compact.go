package engine

import (
	"cmp"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/window"
)

const (
	// summaryReasoning is how many tokens a summary's output limit adds for thinking.
	summaryReasoning = 4000
	// transcriptPercent is the most of the summariser's window that its input may take.
	transcriptPercent = 60
	taskExcerptBytes  = 2000
)

// transform carries out the transform of the edge being taken. It is nil when that is done.
func (s *State) transform() Effect {
	if s.models.failure != nil {
		return s.recoverModel()
	}
	// A CLI keeps its own context.
	if plan := s.edgePlan(); plan != nil && s.agent() == "" {
		return s.compact(plan)
	}
	return nil
}

func (s *State) edgePlan() *window.Plan {
	v := s.visit
	for _, edge := range v.stage.Edges {
		if edge.Target == v.ended.Next && !s.crossed {
			return s.window.PlanEdge(s.limits(), edge)
		}
	}
	return nil
}

// currentPlan is the rebuild whose summaries are being fetched. Nothing that
// happens meanwhile changes the window, so planning again gives the same one.
func (s *State) currentPlan() *window.Plan {
	if s.visit.ended != nil {
		return s.edgePlan()
	}
	return s.plan()
}

// compact fetches the plan's summaries one by one, then records the rebuild.
func (s *State) compact(plan *window.Plan) Effect {
	job := s.nextJob(plan)
	if job == nil {
		compaction := plan.Compaction(s.models.summaries)
		if s.visit.ended == nil {
			compaction.Progress = s.progressNote()
		}
		return Record{compaction}
	}
	name := s.summaryModel()
	if _, cameBackEmpty := s.models.summaries[job.Key()]; cameBackEmpty {
		if own := s.stageModel(); own != name {
			return Record{&event.ModelSwitched{From: name, To: own, Purpose: event.ForSummary, Fault: event.FaultRequest}}
		}
		return Record{s.flag(event.FlagSummaryFailed, job.Region)}
	}
	if effect := s.describe(name, event.ForSummary); effect != nil {
		return effect
	}
	system, messages := s.summaryRequest(job, name)
	size := window.Tokens(system) + window.MessageTokens(messages[0])
	want := min(job.Limit+summaryReasoning, s.outputOf(name), s.windowOf(name)/4)
	return s.reserve(&event.ModelRequested{Model: name, Purpose: event.ForSummary, MaxOutput: want, InputTokens: size, Job: job.Key()}, 0, size)
}

// nextJob is the first job that has no summary, or nil.
func (s *State) nextJob(plan *window.Plan) *window.Job {
	if plan == nil {
		return nil
	}
	for _, job := range plan.Jobs {
		if s.models.summaries[job.Key()] == "" {
			return job
		}
	}
	return nil
}

// forgoSummary gives up on the summary that just failed. Its content stays, as far as it fits.
func (s *State) forgoSummary() Effect {
	region := ""
	if job := s.nextJob(s.currentPlan()); job != nil {
		region = job.Region
	}
	return Record{s.flag(event.FlagSummaryFailed, region)}
}

func (s *State) summaryRequest(job *window.Job, name string) (system string, messages []event.Message) {
	limit := window.Bytes(s.windowOf(name) * transcriptPercent / 100)
	task := window.CutMiddle(s.Started.Task, min(taskExcerptBytes, limit/8))
	text := strings.Join([]string{
		window.Section("task", task),
		window.Section("content", window.CutMiddle(s.window.Transcript(job), limit-len(task))),
		summaryInstruction(job),
	}, "\n\n")
	return cmp.Or(s.Blueprint.Compaction.SystemPrompt, summarySystem), []event.Message{event.UserText(text)}
}

// summaryText is the summary in a reply, or empty. One that was cut off is still of use.
func summaryText(b *event.ModelReplied) string {
	if b.Stop == event.Refused {
		return ""
	}
	return strings.TrimSpace(b.Message.Text())
}

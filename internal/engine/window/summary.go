package window

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
)

const (
	// A transcript shortens arguments and results to these many bytes: a summary needs their gist only.
	transcriptArgs   = 400
	transcriptResult = 1000
	leastSummary     = 64
)

// Job is one region's content that a model must summarise before a rebuild.
type Job struct {
	Region string
	// Prompt is the edge's own instruction, if it has one.
	Prompt string
	// Limit is the most tokens that the summary keeps.
	Limit int

	into    string
	newest  int64
	entries []*Entry
	turns   []*turn
}

// Key identifies the job's content, so that a stored summary is used for exactly what it covers.
func (j *Job) Key() string {
	return fmt.Sprintf("%s:%d+%d@%d", j.Region, len(j.entries), len(j.turns), j.newest)
}

// Transcript writes out what a job covers. Reasoning is never part of it.
func (w *Window) Transcript(j *Job) string {
	var parts []string
	for _, e := range j.entries {
		parts = append(parts, strings.TrimPrefix(e.Title+"\n"+e.Text, "\n"))
	}
	texts := w.resultTexts()
	for _, t := range j.turns {
		if text := t.message.Text(); text != "" {
			parts = append(parts, fmt.Sprintf("%s: %s", t.message.Role, text))
		}
		for i, call := range t.message.Calls() {
			parts = append(parts, describeCall(call, t.answers[i], texts))
		}
	}
	return strings.Join(parts, "\n\n")
}

func describeCall(call event.Call, a answer, texts map[int64]string) string {
	verdict := "result"
	if a.result.Failed {
		verdict = "failed"
	}
	return fmt.Sprintf("call: %s %s\n%s: %s", call.Name, CutMiddle(string(call.Args), transcriptArgs),
		verdict, CutMiddle(cmp.Or(texts[a.entry], droppedOutput), transcriptResult))
}

// job returns the region's job, making it if need be. A summary goes to the region's history, or else stays in place.
func (p *planner) job(r *blueprint.Region) *Job {
	if i := slices.IndexFunc(p.jobs, func(j *Job) bool { return j.Region == r.Name }); i >= 0 {
		return p.jobs[i]
	}
	// In place, half the threshold leaves space for new entries before the next summary.
	into := r.Name
	capacity := r.Threshold(p.Limits.Window) / 2
	for _, history := range p.regions {
		if history.Kind == blueprint.CompactHistory && history.Source == r.Name {
			into = history.Name
			capacity = history.Budget(p.Limits.Window)
			break
		}
	}
	j := &Job{Region: r.Name, into: into, Limit: min(p.Summary, max(capacity, leastSummary))}
	p.jobs = append(p.jobs, j)
	p.size += j.Limit
	return j
}

// summarise marks a region's unprotected entries for a summary. A lone summary is left as it is.
func (p *planner) summarise(r *blueprint.Region) {
	entries := slices.DeleteFunc(p.live(r.Name), func(e *Entry) bool { return p.protected[e.turn] })
	if p.Unsummarisable[r.Name] || len(entries) == 0 || len(entries) == 1 && entries[0].kind == summary {
		return
	}
	p.cover(p.job(r), entries)
}

func (p *planner) cover(j *Job, entries []*Entry) {
	for _, e := range entries {
		p.dropEntry(e)
		j.entries = append(j.entries, e)
		j.newest = max(j.newest, e.ID)
	}
}

// summariseTurns marks the older turns, and the seed or summary before them, keeping about that many tokens of the newest.
func (p *planner) summariseTurns(r *blueprint.Region, keep int) {
	turns := slices.DeleteFunc(p.liveTurns(), func(t *turn) bool { return p.protected[t.id] })
	for keep > 0 && len(turns) > 0 {
		keep -= p.weight(turns[len(turns)-1])
		if keep > 0 {
			turns = turns[:len(turns)-1]
		}
	}
	if p.Unsummarisable[r.Name] || !slices.ContainsFunc(turns, func(t *turn) bool { return t.tokens > 0 }) {
		return
	}
	j := p.job(r)
	p.cover(j, slices.DeleteFunc(p.live(r.Name), func(e *Entry) bool { return e.kind == result }))
	for _, t := range turns {
		p.dropTurn(t)
		j.turns = append(j.turns, t)
		if t.tokens > 0 {
			j.newest = max(j.newest, t.id)
		}
	}
}

package window

import (
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
)

// Shares of the window, in percent. A rebuild is due when a request and its
// reply would pass the first, and frees space until the request is within the second.
const (
	fullPercent   = 90
	targetPercent = 70
	// stalePercent is the least that a rebuild must free when it drops nothing else.
	stalePercent = 3
)

// Limits are the sizes, in tokens, that a plan works within.
type Limits struct {
	Window int
	// Reply is the space to leave for the answer.
	Reply   int
	Summary int
	// StaleAfter is the number of replies after which tool output is stale, or 0 if it never is.
	StaleAfter int
	// Unsummarisable has the regions whose summary has just failed.
	Unsummarisable map[string]bool
}

// Plan is a rebuild that still lacks its summaries. Planning again from the same window gives the same plan.
type Plan struct {
	Reason string
	Jobs   []*Job

	dropTurns, dropEntries []int64
	clip                   int
}

// Compaction turns the plan into its event, given each job's summary by key.
func (p *Plan) Compaction(summaries map[string]string) *event.ContextCompacted {
	c := &event.ContextCompacted{Reason: p.Reason, DropTurns: p.dropTurns, DropEntries: p.dropEntries, ClipResults: p.clip}
	for _, j := range p.Jobs {
		c.Summaries = append(c.Summaries, event.Summary{ID: j.newest, Region: j.into, Text: CutEnd(summaries[j.Key()], Bytes(j.Limit))})
	}
	return c
}

// Full reports whether the next request and its reply would crowd a window of that size.
func (w *Window) Full(l Limits) bool { return w.Size()+l.Reply > l.Window*fullPercent/100 }

// Plan returns the rebuild that is due before the next request, or nil if none is due or none would free anything.
// With rejected, the provider has refused the request as too long.
func (w *Window) Plan(l Limits, rejected bool) *Plan {
	reason := w.due(l, rejected)
	if reason == "" {
		return w.planSaving(l)
	}
	p := newPlanner(w, l, max(w.newestReply(), 0))
	p.applyRules()
	if p.dropsNothing() && !rejected && !w.Full(l) {
		return nil
	}
	if rejected {
		p.dropOldResults(func() bool { return true })
	}
	p.freeSpace()
	if p.dropsNothing() && !w.worthRewriting(l, rejected) {
		return nil
	}
	return p.plan(reason)
}

// worthRewriting reports whether a rebuild that drops no content would still shed enough to pay for the lost cache.
func (w *Window) worthRewriting(l Limits, rejected bool) bool {
	return w.meter.stale > 0 && (rejected || w.scale(w.meter.stale) > l.Window*stalePercent/100)
}

// PlanEdge returns the rebuild that an edge's transform asks for, or nil if it would change nothing.
func (w *Window) PlanEdge(l Limits, edge *blueprint.Edge) *Plan {
	p := newPlanner(w, l, len(w.turns))
	for _, r := range w.regions {
		switch {
		case slices.Contains(edge.Clear, r.Name):
			p.clear(r)
		case !slices.Contains(edge.Compact, r.Name):
		case r.Name == blueprint.ConversationRegion:
			p.summariseTurns(r, 0)
		case w.RegionTokens(r.Name) > l.Summary:
			p.summarise(r)
		}
	}
	if p.dropsNothing() {
		return nil
	}
	for _, j := range p.jobs {
		j.Prompt = edge.CompactPrompt
	}
	p.applyRules()
	return p.plan("on the way to " + edge.Target)
}

// due names the reason for a rebuild, or is empty.
func (w *Window) due(l Limits, rejected bool) string {
	switch {
	case rejected:
		return "the provider found the request too long"
	case w.Full(l):
		return "the window is nearly full"
	}
	for _, r := range w.regions {
		if w.overLimit(r, l) {
			return r.Name + " passed its limit"
		}
	}
	return ""
}

func (w *Window) overLimit(r *blueprint.Region, l Limits) bool {
	switch {
	case r.Name == blueprint.ConversationRegion:
		items := 0
		tokens := w.RegionTokens(r.Name)
		for _, t := range w.turns {
			items += 1 + len(t.answers)
			tokens += t.tokens
		}
		if r.Kind == blueprint.Compacting {
			return tokens > r.Threshold(l.Window)
		}
		tooManyItems := r.Kind == blueprint.SlidingWindow && items > r.MaxItems+r.Overflow
		return tokens > r.Budget(l.Window) || tooManyItems
	case r.Kind == blueprint.Compacting:
		return w.RegionTokens(r.Name) > r.Threshold(l.Window)
	case r.Kind == blueprint.CompactHistory:
		// Merging costs no cache right after the rebuild that overfilled the history.
		return !w.Answered && w.RegionTokens(r.Name) > r.Budget(l.Window)
	}
	return false
}

// planner marks what a rebuild would remove, and tracks the size of what is left.
type planner struct {
	*Window
	Limits
	goneTurns, goneEntries map[int64]bool
	// protected has the turns that must survive with their entries.
	protected map[int64]bool
	// results has each turn's results that are labelled conversation.
	results map[int64][]*Entry
	jobs    []*Job
	clip    int
	// size is an estimate; times density, it is in the model's tokens.
	size    int
	density float64
}

// newPlanner protects unseen reports, and every turn from the given index on.
func newPlanner(w *Window, l Limits, protectedFrom int) *planner {
	p := &planner{Window: w, Limits: l, goneTurns: map[int64]bool{}, goneEntries: map[int64]bool{}, protected: map[int64]bool{}, results: map[int64][]*Entry{}}
	// The provider's count may call the window full where the estimate alone would not.
	p.density = max(w.meter.density, float64(w.Size())/float64(max(w.meter.estimate, 1)), 1)
	p.size = w.frameTokens() + Tokens(w.instructions) + Tokens(w.progress) + Tokens(w.handoff.text) + len(w.images)*imageTokens
	for i, t := range w.turns {
		p.protected[t.id] = t.keep || i >= protectedFrom
		p.size += t.tokens + len(t.answers)*(blockOverhead+Tokens(droppedOutput))
	}
	for _, e := range w.entries {
		p.size += e.shownTokens()
		if e.kind == result && e.Region == blueprint.ConversationRegion {
			p.results[e.turn] = append(p.results[e.turn], e)
		}
	}
	return p
}

// shownTokens is the most that an entry takes in a request. Only the conversation's results never need their title.
func (e *Entry) shownTokens() int {
	if e.Region == blueprint.ConversationRegion {
		return Tokens(e.Text)
	}
	return Tokens(e.Title) + Tokens(e.Text)
}

func (p *planner) dropsNothing() bool { return len(p.goneTurns)+len(p.goneEntries)+p.clip == 0 }

func (p *planner) plan(reason string) *Plan {
	plan := &Plan{Reason: reason, Jobs: p.jobs, clip: p.clip}
	for _, t := range p.turns {
		if p.goneTurns[t.id] {
			plan.dropTurns = append(plan.dropTurns, t.id)
		}
	}
	for _, e := range p.entries {
		if p.goneEntries[e.ID] {
			plan.dropEntries = append(plan.dropEntries, e.ID)
		}
	}
	return plan
}

// live returns the entries of a region that are not yet marked, oldest first.
func (p *planner) live(region string) []*Entry {
	return slices.DeleteFunc(p.Entries(region), func(e *Entry) bool { return p.goneEntries[e.ID] })
}

func (p *planner) liveTurns() []*turn {
	return slices.DeleteFunc(slices.Clone(p.turns), func(t *turn) bool { return p.goneTurns[t.id] })
}

// dropEntry marks an entry unless it is protected, and reports whether it did.
func (p *planner) dropEntry(e *Entry) bool {
	if p.goneEntries[e.ID] || p.protected[e.turn] {
		return false
	}
	p.goneEntries[e.ID] = true
	p.size -= e.shownTokens()
	if e.kind == note {
		p.goneTurns[e.turn] = true
	}
	return true
}

// dropTurn marks a turn unless it is protected. Results labelled conversation go with it; others outlive it.
func (p *planner) dropTurn(t *turn) bool {
	if p.goneTurns[t.id] || p.protected[t.id] {
		return false
	}
	p.goneTurns[t.id] = true
	p.size -= t.tokens + len(t.answers)*(blockOverhead+Tokens(droppedOutput))
	for _, e := range p.ownResults(t) {
		p.dropEntry(e)
	}
	return true
}

// ownResults returns the turn's unmarked results that are labelled conversation.
func (p *planner) ownResults(t *turn) []*Entry {
	return slices.DeleteFunc(slices.Clone(p.results[t.id]), func(e *Entry) bool { return p.goneEntries[e.ID] })
}

// weight is what a turn counts against the conversation's budget.
func (p *planner) weight(t *turn) int { return t.tokens + sumTokens(p.ownResults(t)) }

func sumTokens(entries []*Entry) int {
	total := 0
	for _, e := range entries {
		total += Tokens(e.Text)
	}
	return total
}

func (p *planner) clear(r *blueprint.Region) {
	if r.Name == blueprint.ConversationRegion {
		for _, t := range p.turns {
			p.dropTurn(t)
		}
	}
	for _, e := range p.live(r.Name) {
		p.dropEntry(e)
	}
}

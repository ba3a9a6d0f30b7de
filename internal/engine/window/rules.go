package window

import (
	"math"

	"github.com/tenon/tenon/internal/engine/blueprint"
)

// leastClip is the fewest bytes that a result is cut down to; less would tell the model nothing.
const leastClip = 400

// applyRules marks what each region's kind does not let survive a rebuild.
func (p *planner) applyRules() {
	for _, r := range p.regions {
		entries := p.live(r.Name)
		budget := r.Budget(p.Limits.Window)
		switch {
		case r.Name == blueprint.ConversationRegion:
			p.ruleConversation(r)
		case r.Name == blueprint.StuckReportRegion, r.Name == blueprint.ErrorReportRegion:
			p.keepNewest(entries, len(entries), budget)
		case r.Kind == blueprint.Pinned:
		case r.Kind == blueprint.Compacting:
			if sumTokens(entries) > r.Threshold(p.Limits.Window) {
				p.summarise(r)
			}
		case r.Kind == blueprint.CompactHistory:
			if len(entries) > 1 && sumTokens(entries) > budget {
				p.summarise(r)
			}
		case r.Kind == blueprint.SlidingWindow && len(entries) > r.MaxItems+r.Overflow:
			p.keepNewest(entries, r.MaxItems, budget)
		default:
			p.keepNewest(entries, len(entries), budget)
		}
	}
}

// keepNewest drops the oldest entries until the rest are within both limits. The newest always stays.
func (p *planner) keepNewest(entries []*Entry, items, budget int) {
	count := len(entries)
	tokens := sumTokens(entries)
	for _, e := range entries {
		if count <= 1 || count <= items && tokens <= budget {
			return
		}
		if p.dropEntry(e) {
			count--
			tokens -= Tokens(e.Text)
		}
	}
}

// ruleConversation trims well below the limit, so that the next rebuild is many turns away.
func (p *planner) ruleConversation(r *blueprint.Region) {
	turns := p.liveTurns()
	items := 0
	tokens := sumTokens(p.live(r.Name))
	for _, t := range turns {
		items += 1 + len(t.answers)
		tokens += t.tokens
	}
	if r.Kind == blueprint.Compacting {
		if threshold := r.Threshold(p.Limits.Window); tokens > threshold {
			p.summariseTurns(r, threshold/8)
		}
		return
	}
	maxItems, maxTokens := math.MaxInt, math.MaxInt
	if r.Kind == blueprint.SlidingWindow && items > r.MaxItems+r.Overflow {
		maxItems = r.MaxItems
	}
	if budget := r.Budget(p.Limits.Window); tokens > budget {
		maxTokens = budget / 2
	}
	for _, t := range turns {
		if items <= maxItems && tokens <= maxTokens {
			return
		}
		weight := p.weight(t)
		if p.dropTurn(t) {
			items -= 1 + len(t.answers)
			tokens -= weight
		}
	}
}

// crowded reports whether what is left still takes more than the target share of the window.
func (p *planner) crowded() bool { return p.excess(p.Limits.Window*targetPercent/100) > 0 }

// excess is how many estimated tokens must go for the request to be within that many real ones.
func (p *planner) excess(tokens int) int { return p.size - int(float64(tokens)/p.density) }

// freeSpace frees space, the cheapest loss first: whatever needs no model comes before any summary.
func (p *planner) freeSpace() {
	p.eachWhileCrowded(blueprint.Clearable, p.clear)
	p.dropTemporary()
	p.dropOldResults(p.crowded)
	p.eachWhileCrowded(blueprint.Compacting, p.summarise)
	for _, r := range p.regions {
		if r.Name == blueprint.ConversationRegion && p.crowded() {
			p.summariseTurns(r, 0)
		}
	}
	p.dropOldest()
	p.clipNewest()
}

func (p *planner) eachWhileCrowded(kind blueprint.Kind, free func(*blueprint.Region)) {
	for _, r := range p.regions {
		if r.Kind == kind && r.Name != blueprint.ConversationRegion && p.crowded() {
			free(r)
		}
	}
}

// dropTemporary drops temporary entries, oldest first, only as far as needed.
func (p *planner) dropTemporary() {
	for _, e := range p.entries {
		if e.kind != summary && p.region(e.Region).Kind == blueprint.Temporary && p.crowded() {
			p.dropEntry(e)
		}
	}
}

// dropOldResults drops the results that droppable passes, oldest first.
func (p *planner) dropOldResults(needed func() bool) {
	for _, e := range p.entries {
		if p.droppable(e) && needed() {
			p.dropEntry(e)
		}
	}
}

// droppable reports whether the entry is a tool result that is neither durable nor due a summary of its own.
func (w *Window) droppable(e *Entry) bool {
	r := w.region(e.Region)
	return e.kind == result && (r.Name == blueprint.ConversationRegion || !r.Durable() && r.Kind != blueprint.Compacting)
}

// dropOldest gives up working content that could not be summarised, only as far as needed.
func (p *planner) dropOldest() {
	for _, e := range p.entries {
		if e.Region != blueprint.ConversationRegion && !p.region(e.Region).Durable() && p.crowded() {
			p.dropEntry(e)
		}
	}
	for _, t := range p.turns {
		if p.crowded() {
			p.dropTurn(t)
		}
	}
}

// clipNewest shortens the protected results when they alone keep the request from fitting.
func (p *planner) clipNewest() {
	excess := p.excess(p.Limits.Window*fullPercent/100 - p.Limits.Reply)
	var results []*Entry
	longest := 0
	for _, e := range p.entries {
		if p.clippable(e) && !p.goneEntries[e.ID] {
			results = append(results, e)
			longest = max(longest, len(e.Text))
		}
	}
	if excess <= 0 || len(results) == 0 {
		return
	}
	if clip := max(Bytes(sumTokens(results)-excess)/len(results), leastClip); clip < longest {
		p.clip = clip
	}
}

func (w *Window) clippable(e *Entry) bool { return e.kind == result && !w.region(e.Region).Durable() }

func (w *Window) region(name string) *blueprint.Region {
	for _, r := range w.regions {
		if r.Name == name {
			return r
		}
	}
	return &blueprint.Region{Name: name, Kind: blueprint.Temporary}
}

package window

import "github.com/tenon/tenon/event"

const (
	// leastSaving, in tokens, keeps a short run's context whole: all that it could save is cents.
	leastSaving = 20_000
	// briefResult is the most tokens of a result that says more than its removal would save, such as that an edit was made.
	briefResult = 50
)

// planSaving returns the rebuild that drops stale tool output, once that is half of the request, and otherwise nil.
// The rebuild has the other half written to the cache again, at 12.5 times the price of reading it, so it has paid
// for itself within twelve requests.
func (w *Window) planSaving(l Limits) *Plan {
	if l.StaleAfter == 0 || w.Size() < leastSaving {
		return nil
	}
	plan := &Plan{Reason: "old tool output was half of each request"}
	fresh := w.firstOfLastReplies(l.StaleAfter)
	tokens := 0
	for _, e := range w.entries {
		if e.turn < fresh && !e.Lasting && Tokens(e.Text) > briefResult && w.droppable(e) {
			plan.dropEntries = append(plan.dropEntries, e.ID)
			tokens += Tokens(e.Text)
		}
	}
	if w.scale(tokens) < leastSaving || 2*tokens < w.meter.estimate {
		return nil
	}
	return plan
}

// firstOfLastReplies is the id of the oldest of the model's last n replies, or 0 if it has made fewer.
func (w *Window) firstOfLastReplies(n int) int64 {
	for i := len(w.turns) - 1; i >= 0; i-- {
		if w.turns[i].message.Role != event.Assistant {
			continue
		}
		n--
		if n == 0 {
			return w.turns[i].id
		}
	}
	return 0
}

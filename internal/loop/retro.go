package loop

import (
	"fmt"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop/board"
)

// history is what one lane's runs went through. Each remark cites its event, as RUN#SEQ.
type history struct {
	turns, proofs, reviews int
	seconds                float64
	tokens                 int64
	setbacks, followUps    []string
}

func (h *history) add(l board.Lane, e event.Event) {
	at := fmt.Sprintf("%s, %s#%d: ", l.ID, e.Run, e.Seq)
	switch b := e.Body.(type) {
	case *event.ProofFinished:
		h.proofs = h.proofs + 1
		h.seconds = h.seconds + b.Proof.Seconds
		if len(b.Proof.Blocking()) > 0 {
			h.setbacks = append(h.setbacks, at+"the proof was "+string(b.Proof.Verdict)+". "+b.Proof.Blocking()[0].Message)
		}
	case *event.ReviewFinished:
		h.reviews++
		if b.Review.Verdict != event.Approve {
			h.setbacks = append(h.setbacks, at+"the review said "+string(b.Review.Verdict)+". "+b.Review.Summary)
			return
		}
		for _, f := range b.Review.Findings {
			h.followUps = append(h.followUps, "[ ] "+f.Note+" ("+strings.TrimSpace(f.Severity+" "+f.File)+"; "+strings.TrimSuffix(at, ": ")+")")
		}
	case *event.NoteAdded:
		switch b.Kind {
		case event.NoteLane:
			h.setbacks = append(h.setbacks, at+strings.TrimPrefix(b.Text[:min(len(b.Text), 200)], "The task is not done. "))
		case event.NoteStrength:
			h.setbacks = append(h.setbacks, at+"the author was sent back for hollow tests or untested functions.")
		}
	case *event.RunEnded:
		if b.Status == event.Failed {
			h.setbacks = append(h.setbacks, at+b.Reason)
		}
	}
}

// Retrospective computes from the journals what worked and what did not. Its follow-ups are only proposed, as a backlog, and so are its lessons.
func Retrospective(s *store.Store, b *board.Board) (string, []Lesson, error) {
	lessons, err := Lessons(s, b)
	if err != nil {
		return "", nil, err
	}
	var p page
	fmt.Fprintf(&p, "# Retrospective of %s\n\n| Lane | Status | Runs | Turns | Tokens | Proofs | Seconds in them | Reviews | Rebases | Salvaged |\n|---|---|---|---|---|---|---|---|---|---|\n", b.ID)
	var smooth, setbacks, followUps []string
	for _, l := range b.Lanes() {
		var h history
		for _, id := range l.Runs {
			receipt := storedReceipts(s)(id)
			h.turns, h.tokens = h.turns+receipt.Turns, h.tokens+receipt.Usage.Total()
			if err := s.Each(id, 0, func(r store.Record) error { h.add(l, r.Event); return nil }); err != nil {
				return "", nil, err
			}
		}
		fmt.Fprintf(&p, "| %s | %s | %d | %d | %d | %d | %.0f | %d | %d | %t |\n", l.ID, l.Status, len(l.Runs), h.turns, h.tokens, h.proofs, h.seconds, h.reviews, l.Rebases, l.Salvaged)
		if l.End != nil && l.End.Cause == "" && len(l.Runs) == 1 && h.setbacks == nil {
			smooth = append(smooth, l.ID+", run "+l.Run)
		}
		setbacks = append(setbacks, h.setbacks...)
		followUps = append(followUps, h.followUps...)
	}
	err = s.Each(b.ID, 0, func(r store.Record) error {
		if over, ok := r.Event.Body.(*event.LaneHandedOver); ok && over.Why == event.Rebase {
			setbacks = append(setbacks, fmt.Sprintf("%s, %s#%d: it did not fit main, and went back to an author. If another task was the cause, a needs: line would have ordered the two.", over.Lane, b.ID, r.Event.Seq))
		}
		return nil
	})
	p.section("Landed at the first try", smooth)
	p.section("Setbacks", setbacks)
	p.section("Proposed follow-ups", followUps)
	p.offer(b.ID, lessons)
	return p.String(), lessons, err
}

func (p *page) offer(loop string, lessons []Lesson) {
	var items []string
	for _, l := range lessons {
		items = append(items, fmt.Sprintf("%s (%s, from %s): %s", l.ID, l.Lane, l.From, l.Text))
	}
	p.section("Lessons", items)
	if len(lessons) > 0 {
		fmt.Fprintf(p, "\nTo make one a line for AGENTS.md: `tenon board %s --lesson %s`\n", loop, lessons[0].ID)
	}
}

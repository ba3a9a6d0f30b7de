package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/engine/window"
)

// maxRounds is how often one interaction point is asked.
const maxRounds = 4

// points is a visit's way through its interaction points.
type points struct {
	// passed counts those approved; rounds, the answers that the next one has had.
	passed, rounds int
	// answer has not been acted on. rewrite is set when it is a new text.
	answer           *event.QuestionAnswered
	rewrite, unclear bool
}

func (p *points) answered(kind event.QuestionKind, b *event.QuestionAnswered) {
	p.answer = b
	p.rewrite = kind == event.AskEdit
	p.unclear = false
	if !p.rewrite {
		p.rounds++
	}
}

func (s *State) pointDecided(b *event.PointDecided) {
	v := s.visit
	v.points.answer = nil
	switch b.Decision {
	case event.PointApproved, event.PointSkipped:
		v.points = points{passed: v.points.passed + 1}
	case event.PointEdited:
		v.final = b.Text
		v.finalTurn = s.seq
	case event.PointUnclear:
		v.points.unclear = true
	}
}

// interact asks the stage's next point, or acts on its answer. It is nil once every point is approved.
func (s *State) interact() Effect {
	v := s.visit
	if v.points.passed == len(v.stage.Points) {
		return nil
	}
	p := v.stage.Points[v.points.passed]
	switch answer := v.points.answer; {
	case answer != nil && answer.Unanswered:
		return s.cancel(p, "nobody answered in time")
	case answer != nil && v.points.rewrite:
		return s.rewritten(p, strings.TrimSpace(answer.Answer))
	case answer != nil:
		return s.decide(p, strings.TrimSpace(answer.Answer))
	case v.points.rounds == 0 && !s.canAsk() && !p.Insists:
		return append(s.keepDocument(p), &event.PointDecided{Point: p.Name, Decision: event.PointSkipped})
	}
	question := &event.QuestionAsked{Kind: p.Kind, Prompt: p.Prompt, Options: p.Options, Document: v.final, Point: p.Name, Insists: true}
	if v.capped && v.final == "" {
		question.Document = "(The stage ran out of turns, and has no final text.)"
	}
	if v.points.unclear {
		question.Prompt = "That answer could not be used. " + p.Prompt
	}
	return append(s.keepDocument(p), question)
}

func (s *State) keepDocument(p *blueprint.Point) Record {
	if p.Region == "" || s.visit.final == "" {
		return nil
	}
	text := window.CutEnd(s.visit.final, window.Bytes(s.Blueprint.Region(p.Region).Budget(s.limits().Window)))
	return Record{&event.RegionWritten{Region: p.Region, Source: event.FromReply, Text: text, Replace: true}}
}

// decide acts on an answer. A slip of the finger must not approve, so a closed question takes only its options.
func (s *State) decide(p *blueprint.Point, answer string) Effect {
	option := blueprint.MatchOption(answer, p.Options)
	directive, directs := p.Directives[option]
	edits := slices.Contains(p.Edit, option)
	agrees := consentOf(&event.QuestionAnswered{Answer: answer}) == yes
	skips := answer == "" && !p.Required
	comments := answer != "" && p.Kind == event.AskText && !beginsWithNo(answer)
	confirms := agrees && p.Kind == event.AskConfirm
	understood := option != "" || skips || comments || confirms
	switch said := cmp.Or(option, answer); {
	case slices.Contains(p.Abort, option), !directs && !edits && refuses(said):
		return s.cancel(p, fmt.Sprintf("the answer was %q", said))
	case understood && !directs && !edits:
		return approval(p, said, agrees)
	case s.visit.points.rounds >= maxRounds:
		return s.cancel(p, fmt.Sprintf("it was not approved in %d rounds", maxRounds))
	case edits:
		return Record{&event.QuestionAsked{Kind: event.AskEdit, Prompt: "Edit the text.", Document: s.visit.final, Point: p.Name, Insists: true}}
	case directs:
		return Record{&event.NoteAdded{Kind: event.NoteAnswer, Text: fromUser(option + "\n" + directive)}}
	}
	return Record{&event.PointDecided{Point: p.Name, Decision: event.PointUnclear}}
}

func refuses(answer string) bool {
	word := strings.ToLower(strings.Trim(answer, " .!"))
	return word == "n" || word == "no" || strings.HasPrefix(word, "no,")
}

// beginsWithNo is true of "No way" and of "No problem" alike, so such an answer is asked for again.
func beginsWithNo(answer string) bool {
	words := strings.FieldsFunc(strings.ToLower(answer), func(r rune) bool { return !unicode.IsLetter(r) })
	return len(words) > 0 && slices.Contains([]string{"no", "nope", "not", "don", "stop"}, words[0])
}

// approval records that a point is approved. An answer that says more than a bare yes joins the task, for later stages to see.
func approval(p *blueprint.Point, said string, bare bool) Effect {
	record := Record{&event.PointDecided{Point: p.Name, Decision: event.PointApproved}}
	if said == "" || bare {
		return record
	}
	return append(record, &event.NoteAdded{Kind: event.NotePoint, Region: blueprint.TaskRegion, Text: fmt.Sprintf("Asked %q, the user answered: %s", p.Prompt, said)})
}

func (s *State) rewritten(p *blueprint.Point, text string) Effect {
	if text == "" || text == s.visit.final {
		return Record{&event.PointDecided{Point: p.Name, Decision: event.PointEdited, Text: s.visit.final}}
	}
	return Record{
		&event.PointDecided{Point: p.Name, Decision: event.PointEdited, Text: text},
		&event.NoteAdded{Kind: event.NotePoint, Text: "The user rewrote your final text. This version counts:\n" + text},
	}
}

func (s *State) cancel(p *blueprint.Point, why string) Effect {
	return s.finish(s.visit.ending(), nil, failed(event.CauseCancelled, "cancelled at %s in stage %s: %s", p.Name, s.visit.stage.Name, why))
}

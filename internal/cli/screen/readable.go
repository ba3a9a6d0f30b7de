package screen

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/report/prose"
)

// This file takes the markup out of what models wrote, before package prose puts it among tenon's own words.
// That shows any escape sequence as text, so these texts get no colour.

// labelRoom is left free beside a table, for the label and the indentation that come before it.
const labelRoom = 12

// Markdown returns a model's text as this stream shows it: rendered on a terminal, and otherwise as it was written.
func (s *Stream) Markdown(text string) string {
	if !s.IsTerminal() {
		return prose.Plain(text)
	}
	return renderMarkdown(text, s.Style(), s.Width())
}

func (s *Stream) readable(text string) string {
	if !s.IsTerminal() {
		return text
	}
	return renderMarkdown(text, false, s.Width()-labelRoom)
}

// Receipt returns a copy of a receipt for this stream.
func (s *Stream) Receipt(r event.Receipt) event.Receipt {
	r.Summary = s.readable(r.Summary)
	r.Reason = s.readableReason(r.Cause, r.Reason)
	if r.Review != nil {
		r.Review = s.readableReview(r.Review)
	}
	if q := r.Question; q != nil {
		r.Question = s.readableQuestion(q)
		if r.Reason == q.Prompt {
			r.Reason = r.Question.Prompt
		}
	}
	return r
}

// LoopReport returns a copy of a loop's report for this stream.
func (s *Stream) LoopReport(r event.LoopReport) event.LoopReport {
	r.Inbox = s.Inbox(r.Inbox)
	r.Lanes = slices.Clone(r.Lanes)
	for i := range r.Lanes {
		lane := &r.Lanes[i]
		lane.Reason = s.readableReason(lane.Cause, lane.Reason)
		lane.MinorFindings = s.readableComments(lane.MinorFindings)
		lane.Caveats = slices.Clone(lane.Caveats)
		for j, caveat := range lane.Caveats {
			lane.Caveats[j] = s.readable(caveat)
		}
	}
	return r
}

// Inbox returns a copy of a loop's items for this stream.
func (s *Stream) Inbox(written []event.InboxItem) []event.InboxItem {
	items := slices.Clone(written)
	for i := range items {
		item := &items[i]
		item.Reason = s.readableReason(item.Cause, item.Reason)
		if item.Decision != nil {
			item.Decision = new(*item.Decision)
			item.Decision.Question = s.readable(item.Decision.Question)
			item.Decision.Context = s.readable(item.Decision.Context)
			item.Decision.Reason = s.readable(item.Decision.Reason)
		}
	}
	return items
}

// WriteLoopLine shows what happens to a loop, and what its runs warn of.
func (s *Stream) WriteLoopLine(e event.Event) (err error) {
	if written, ok := e.Body.(*event.LaneEnded); ok {
		ended := *written
		ended.Reason = s.readableReason(ended.Cause, ended.Reason)
		e.Body = &ended
	}
	if line := prose.LoopLine(e); line != "" {
		_, err = fmt.Fprintln(s, line)
	}
	return err
}

// readableReason leaves a reason as it is unless a model gave it. The others quote commands, paths and tests.
func (s *Stream) readableReason(cause event.Cause, reason string) string {
	if cause != event.CauseGaveUp {
		return reason
	}
	return s.readable(reason)
}

func (s *Stream) readableReview(written *event.Review) *event.Review {
	review := *written
	review.Summary = s.readable(review.Summary)
	review.Findings = s.readableComments(review.Findings)
	return &review
}

func (s *Stream) readableComments(written []event.Comment) []event.Comment {
	comments := slices.Clone(written)
	for i, c := range comments {
		comments[i].Note = s.readable(c.Note)
	}
	return comments
}

// readableQuestion leaves what is to be allowed or accepted as it is, since each character of that counts.
func (s *Stream) readableQuestion(written *event.QuestionAsked) *event.QuestionAsked {
	q := *written
	if q.Kind != event.AskPermission && q.Kind != event.AskAccept {
		q.Prompt = s.readable(q.Prompt)
		q.Document = s.readable(q.Document)
	}
	return &q
}

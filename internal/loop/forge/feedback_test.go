package forge

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/testkit/forgetest"
)

// inReview is a rig with pull request 1, the writers ann and bob, and the triager tim.
func inReview(t *testing.T) *rig {
	t.Parallel()
	r := newRig(t)
	r.propose("x")
	for login, level := range map[string]string{"ann": "maintain", "bob": "admin", "tim": "triage", "lint[bot]": "write"} {
		r.hub.SetPermission(login, level)
	}
	return r
}

func (r *rig) say(login, body string) int {
	return r.hub.AddComment(forgetest.Comment{Number: 1, Author: login, Body: body})
}

// waiting checks the bodies of the comments that have no answer, and returns the feedback.
func (r *rig) waiting(want ...string) Feedback {
	r.t.Helper()
	feedback, err := r.Feedback(r.t.Context(), 1)
	r.ok(err)
	var bodies []string
	for _, c := range feedback.Comments {
		bodies = append(bodies, c.Body)
	}
	r.equal(bodies, want)
	return feedback
}

func TestOnlyWritersGiveWorkAndEachCommentIsAnsweredOnce(t *testing.T) {
	r := inReview(t)
	r.ok(r.EnsureComment(t.Context(), 1, "review", "tenon's own"))
	id := r.hub.AddReviewComment(1, "ann", "a", 7, "inline")
	r.say(forgetest.Login, "by the token's owner")
	r.hub.AddReview(1, "bob", "CHANGES_REQUESTED", "review")
	r.hub.AddReview(1, "ann", "APPROVED", "approval")
	r.hub.Resolve(r.hub.AddReviewComment(1, "ann", "a", 1, "resolved"))
	for _, login := range []string{"tim", "stranger", "lint[bot]"} {
		r.say(login, "ignored")
		r.hub.ReplyAs(login, id, "ignored")
		r.hub.AddReviewComment(1, login, "a", 2, "ignored")
		r.hub.AddReview(1, login, "CHANGES_REQUESTED", "ignored")
	}
	r.hub.AddReviewComment(1, "bob", "a", 0, "whole file")
	got := r.waiting("inline", "by the token's owner", "review", "whole file")
	r.equal(got.Comments[0], Comment{ID: fmt.Sprint("inline-", id), Author: "ann", Path: "a", Line: 7, Hunk: "@@ -7 +7 @@", Body: "inline"})
	r.equal([]any{got.Comments[3].Line, got.ChangesRequestedBy}, []any{0, []string{"bob"}})
	said, err := r.WritersComments(t.Context(), 1)
	r.ok(err)
	r.equal(said, got.Comments[1:2])

	r.hub.Inject(forgetest.Fault{On: "/replies", After: true}, forgetest.Fault{On: "POST /repos/acme/widgets/issues", Status: 502, After: true})
	for _, c := range append(got.Comments, got.Comments...) {
		r.ok(r.Answer(t.Context(), 1, c.ID, "Done, @ann"))
	}
	replies := r.hub.Replies(1)
	r.equal([]any{len(replies), replies[0].InReplyTo, strings.Contains(fmt.Sprint(replies), "@ann")}, []any{4, id, false})
	r.waiting()
	charged := r.hub.Charged()
	r.waiting()
	r.equal(r.hub.Charged(), charged)
	r.fails(r.Answer(t.Context(), 1, "7", "Done"), "not the ID")
}

func TestAThreadGoesOn(t *testing.T) {
	r := inReview(t)
	id := r.hub.AddReviewComment(1, "ann", "a", 7, "first")
	first := r.waiting("first").Comments[0]
	r.hub.ReplyAs("bob", id, "meanwhile")
	r.ok(r.Answer(t.Context(), 1, first.ID, "Done"))
	second := r.waiting("meanwhile").Comments[0]
	r.equal(second.Earlier, "ann: first\n\ntenon: Done")

	marker := "<!-- tenon:answers " + second.ID + " -->\n\nDone"
	r.hub.ReplyAs("stranger", id, marker)
	r.waiting("meanwhile")
	r.say(forgetest.Login, "> "+marker)
	quote := r.waiting("meanwhile", "> "+marker).Comments[1]
	r.ok(r.Answer(t.Context(), 1, second.ID, "Done too"))
	r.ok(r.Answer(t.Context(), 1, quote.ID, "Yes"))
	r.waiting()

	gone := r.say("ann", "never mind")
	r.hub.DeleteComment(gone)
	r.ok(r.Answer(t.Context(), 1, fmt.Sprint("comment-", gone), "Done"))
	r.equal(len(r.hub.Replies(1)), 3)
}

func TestADraftGivesNoWorkUntilItIsSubmitted(t *testing.T) {
	r := inReview(t)
	r.hub.AddReview(1, forgetest.Login, "PENDING", "")
	r.hub.AddReviewComment(1, forgetest.Login, "a", 1, "draft")
	r.waiting()
	r.hub.AddReview(1, forgetest.Login, "COMMENTED", "")
	r.waiting("draft")
}

func TestNoMergePastARequestForChanges(t *testing.T) {
	r := inReview(t)
	head := r.remote("rev-parse", "x")
	r.hub.AddReview(1, "ann", "CHANGES_REQUESTED", "")
	r.hub.AddReviewComment(1, "ann", "a", 1, "a later remark")
	_, err := r.Merge(t.Context(), 1, head, "")
	r.fails(err, "changes are requested by ann")
	r.hub.AddReview(1, "ann", "APPROVED", "")
	_, err = r.Merge(t.Context(), 1, head, "")
	r.ok(err)
}

func TestIssuesAreGivenByWriters(t *testing.T) {
	r := inReview(t)
	n := r.hub.AddIssueAs("stranger", "Title", "Body", "go")
	expect := func(want string) {
		t.Helper()
		issues, err := r.Issues(t.Context(), "go")
		r.ok(err)
		got := "none"
		for _, issue := range issues {
			got, _, _ = strings.Cut(issue.Body+"/"+issue.Objection, ",")
		}
		r.equal(got, want)
	}
	expect("none")
	r.hub.EditIssueAs("stranger", n, "Before")
	r.hub.LabelAs("ann", n, "go")
	expect("Before/")
	r.hub.EditIssueAs("stranger", n, "After")
	expect("After/stranger")
	r.hub.EditIssueAs("ann", n, "Ticked")
	expect("Ticked/stranger")
	r.hub.LabelAs("bob", n, "go")
	expect("Ticked/")
	charged := r.hub.Charged()
	expect("Ticked/")
	r.equal(r.hub.Charged(), charged)
	r.hub.RenameAs("stranger", n, "Other")
	expect("Ticked/stranger")
	r.hub.LabelAs("tim", n, "go")
	expect("none")

	issue, err := r.Issue(t.Context(), n)
	r.ok(err)
	r.equal(issue, Issue{Number: n, Title: "Other", Body: "Ticked"})
	_, err = r.Issue(t.Context(), 1)
	r.fails(err, "tenon follow 1")
}

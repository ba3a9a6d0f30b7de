package forge

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"

	"github.com/tenon/tenon/internal/files/lazy"
)

// Feedback is what people with write access want of a pull request.
type Feedback struct {
	// Comments have no answer of tenon's yet, and are oldest first. They are the newest comment of each unresolved
	// thread, the bodies of reviews that are no approvals, and ordinary comments.
	Comments []Comment
	// ChangesRequestedBy names the writers whose request for changes stands, sorted.
	ChangesRequestedBy []string
}

// discussion is all that tenon and writers have said in a pull request.
type discussion struct {
	reviews []*github.PullRequestReview
	// inline are the comments in threads. The rest are ordinary comments and the bodies of reviews.
	inline, rest []post
}

func (c *Client) discussionOf(ctx context.Context, number int) (d discussion, err error) {
	if d.reviews, err = c.reviews(ctx, number); err != nil {
		return d, err
	}
	if d.inline, err = c.inlinePosts(ctx, number, d.reviews); err != nil {
		return d, err
	}
	if d.rest, err = c.ordinaryPosts(ctx, number); err != nil {
		return d, err
	}
	if d.inline, err = c.attribute(ctx, d.inline); err != nil {
		return d, err
	}
	d.rest, err = c.attribute(ctx, append(d.rest, reviewPosts(d.reviews)...))
	return d, err
}

// isAnswered reports whether one of the posts is tenon's answer to the comment.
func isAnswered(id string, posts []post) bool {
	return slices.ContainsFunc(posts, func(p post) bool { return p.byTenon && p.marker == answerMarker+id })
}

// openThreads gives the newest comment by a writer in each thread, unless it is answered.
func openThreads(inline []post) []post {
	var open []post
	seen := map[int64]bool{}
	for i, p := range slices.Backward(inline) {
		if !p.byWriter || seen[p.thread] {
			continue
		}
		seen[p.thread] = true
		if !isAnswered(p.ID, inline) {
			p.Earlier = transcript(slices.Concat(inline[:i], inline[i+1:]), p.thread)
			open = append(open, p)
		}
	}
	slices.Reverse(open)
	return open
}

func transcript(posts []post, thread int64) string {
	var said []string
	for _, p := range posts {
		if p.byTenon {
			p.Author = "tenon"
		}
		if p.thread == thread {
			said = append(said, p.Author+": "+p.Body)
		}
	}
	return strings.Join(said, "\n\n")
}

// Feedback reads what waits for an answer in a pull request.
func (c *Client) Feedback(ctx context.Context, number int) (Feedback, error) {
	d, err := c.discussionOf(ctx, number)
	if err != nil {
		return Feedback{}, err
	}
	open, err := c.dropResolved(ctx, number, openThreads(d.inline))
	if err != nil {
		return Feedback{}, err
	}
	for _, p := range d.rest {
		if p.byWriter && !isAnswered(p.ID, d.rest) {
			open = append(open, p)
		}
	}
	slices.SortStableFunc(open, byTime)
	var feedback Feedback
	for _, p := range open {
		feedback.Comments = append(feedback.Comments, p.Comment)
	}
	feedback.ChangesRequestedBy, err = c.objectors(ctx, d.reviews)
	return feedback, err
}

var commentIDForm = lazy.Regexp(`^(` + inlinePost + `|` + reviewPost + `|` + ordinaryPost + `)-\d+$`)

// Answer replies to a comment that Feedback gave: in its thread, or else in an ordinary comment that links to it.
// It does nothing if the comment has an answer or is gone. The text is made inert.
func (c *Client) Answer(ctx context.Context, number int, commentID, text string) error {
	if !commentIDForm().MatchString(commentID) {
		return fmt.Errorf("%q is not the ID of a comment", commentID)
	}
	text = Inert(text)
	return c.do(ctx, fmt.Sprintf("answer %s in #%d", commentID, number), func() error {
		d, err := c.discussionOf(ctx, number)
		posts := slices.Concat(d.inline, d.rest)
		i := slices.IndexFunc(posts, func(p post) bool { return p.ID == commentID })
		switch {
		case err != nil || i < 0 || isAnswered(commentID, posts):
		case posts[i].thread != 0:
			err = c.reply(ctx, number, posts[i].thread, mark(answerMarker+commentID, text))
		default:
			body := fmt.Sprintf("In reply to [%s](%s):\n\n%s", posts[i].Author, posts[i].url, text)
			_, _, err = c.sdk().Issues.CreateComment(ctx, c.repo.Owner, c.repo.Name, number, github.IssueCommentRequest{Body: mark(answerMarker+commentID, body)})
		}
		return err
	})
}

// reply uses the route for replies. The SDK's method uses the one for new threads, without the fields that it requires.
func (c *Client) reply(ctx context.Context, number int, thread int64, body string) error {
	path := fmt.Sprintf("repos/%s/%s/pulls/%d/comments/%d/replies", c.repo.Owner, c.repo.Name, number, thread)
	req, err := c.sdk().NewRequest(ctx, http.MethodPost, path, map[string]string{"body": body})
	if err == nil {
		_, err = c.sdk().Do(req, nil)
	}
	return err
}

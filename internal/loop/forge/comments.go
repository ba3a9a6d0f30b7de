package forge

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"
)

// EnsureComment leaves one ordinary comment for each key on an issue or pull request, and keeps its text current.
func (c *Client) EnsureComment(ctx context.Context, number int, key, body string) error {
	sum := sha256.Sum256([]byte(key))
	marker := fmt.Sprintf("<!-- tenon:%x -->", sum[:12])
	request := github.IssueCommentRequest{Body: cutBody(marker + "\n\n" + body)}
	return c.do(ctx, fmt.Sprintf("comment in #%d", number), func() error {
		old, err := c.ownComment(ctx, number, marker)
		switch {
		case err != nil:
		case old == nil:
			_, _, err = c.sdk().Issues.CreateComment(ctx, c.repo.Owner, c.repo.Name, number, request)
		case strings.TrimSpace(old.GetBody()) != strings.TrimSpace(request.Body):
			_, _, err = c.sdk().Issues.UpdateComment(ctx, c.repo.Owner, c.repo.Name, old.GetID(), request)
		}
		return err
	})
}

// ownComment finds the marked comment, if any. Anyone can copy a marker, so the author must match too.
func (c *Client) ownComment(ctx context.Context, number int, marker string) (*github.IssueComment, error) {
	comments, err := fetchAllPages(ctx, c, fmt.Sprintf("read the comments of #%d", number), func(at page) ([]*github.IssueComment, *github.Response, error) {
		return c.sdk().Issues.ListComments(ctx, c.repo.Owner, c.repo.Name, number, &github.IssueListCommentsOptions{ListOptions: at.ListOptions})
	})
	comments = slices.DeleteFunc(comments, func(m *github.IssueComment) bool { return !strings.HasPrefix(m.GetBody(), marker) })
	if len(comments) == 0 {
		return nil, err
	}
	self, _, err := c.sdk().Users.Get(ctx, "")
	// An app's token is refused this request, and comments as a bot.
	_, limited := limitWait(err, 0)
	app := status(err) == http.StatusForbidden && !limited
	if err != nil && !app {
		return nil, err
	}
	for _, m := range comments {
		isOwn := m.GetUser().GetLogin() == self.GetLogin()
		if app {
			isOwn = m.GetUser().GetType() == "Bot"
		}
		if isOwn {
			return m, nil
		}
	}
	return nil, nil
}

package forge

import (
	"context"
	"fmt"
	"time"

	"github.com/google/go-github/v93/github"
)

// Comment is what a person with write access said.
type Comment struct {
	// ID is "inline-", "review-" or "comment-" and GitHub's number.
	ID, Author string
	// Path, Line and Hunk place an inline comment. Line is 0 for a whole file. If the line has changed since, it is
	// the number that it had then.
	Path       string
	Line       int
	Hunk, Body string
	// Earlier is what writers and tenon said before it in its thread, each as "NAME: TEXT".
	Earlier string
}

// The kinds of post.
const (
	inlinePost   = "inline"
	reviewPost   = "review"
	ordinaryPost = "comment"
)

// post is an inline comment, a review's body or an ordinary comment, by anyone.
type post struct {
	Comment
	number  int64
	account *github.User
	at      time.Time
	url     string
	marker  string
	// thread is the number of the first comment in an inline comment's thread.
	thread int64
	// byTenon and byWriter exclude each other, and are set by attribute.
	byTenon, byWriter bool
}

func newPost(kind string, number int64, account *github.User, body string, at github.Timestamp, url string) post {
	marker, text := cutMarker(body)
	comment := Comment{ID: fmt.Sprintf("%s-%d", kind, number), Author: account.GetLogin(), Body: normalized(text)}
	return post{Comment: comment, number: number, account: account, at: at.Time, url: url, marker: marker}
}

// attribute keeps the posts of tenon and of writers, and says which is which. A marked post of another writer is
// from that person's tenon: were it work, two of them would answer each other without end.
func (c *Client) attribute(ctx context.Context, posts []post) (kept []post, err error) {
	for _, p := range posts {
		isSelf := false
		if p.marker != "" {
			if isSelf, err = c.isSelf(ctx, p.account); err != nil {
				return nil, err
			}
		}
		writes := false
		if !isSelf && p.Body != "" {
			if writes, err = c.isWriterAccount(ctx, p.account); err != nil {
				return nil, err
			}
		}
		if isSelf || writes {
			p.byTenon = p.marker != ""
			p.byWriter = !p.byTenon
			kept = append(kept, p)
		}
	}
	return kept, nil
}

func (c *Client) ordinaryPosts(ctx context.Context, number int) ([]post, error) {
	comments, err := fetchAllPages(ctx, c, fmt.Sprintf("read the comments of #%d", number), func(at page) ([]*github.IssueComment, *github.Response, error) {
		return c.sdk().Issues.ListComments(ctx, c.repo.Owner, c.repo.Name, number, &github.IssueListCommentsOptions{ListOptions: at.ListOptions})
	})
	var posts []post
	for _, m := range comments {
		posts = append(posts, newPost(ordinaryPost, m.GetID(), m.GetUser(), m.GetBody(), m.GetCreatedAt(), m.GetHTMLURL()))
	}
	return posts, err
}

// WritersComments lists the ordinary comments by people with write access, oldest first, without tenon's own.
func (c *Client) WritersComments(ctx context.Context, number int) ([]Comment, error) {
	posts, err := c.ordinaryPosts(ctx, number)
	if err != nil {
		return nil, err
	}
	posts, err = c.attribute(ctx, posts)
	var comments []Comment
	for _, p := range posts {
		if p.byWriter {
			comments = append(comments, p.Comment)
		}
	}
	return comments, err
}

// EnsureComment leaves one ordinary comment for each key on an issue or pull request, and keeps its text current.
func (c *Client) EnsureComment(ctx context.Context, number int, key, body string) error {
	request := github.IssueCommentRequest{Body: mark(digest(key), body)}
	return c.do(ctx, fmt.Sprintf("comment in #%d", number), func() error {
		old, err := c.ownComment(ctx, number, digest(key))
		switch {
		case err != nil:
		case old == nil:
			_, _, err = c.sdk().Issues.CreateComment(ctx, c.repo.Owner, c.repo.Name, number, request)
		case old.Body != normalized(cutBody(body)):
			_, _, err = c.sdk().Issues.UpdateComment(ctx, c.repo.Owner, c.repo.Name, old.number, request)
		}
		return err
	})
}

// ownComment finds the marked comment, if any. Anyone can copy a marker, so the author must match too.
func (c *Client) ownComment(ctx context.Context, number int, marker string) (*post, error) {
	posts, err := c.ordinaryPosts(ctx, number)
	for _, p := range posts {
		if p.marker != marker {
			continue
		}
		if isOwn, err := c.isSelf(ctx, p.account); isOwn || err != nil {
			return &p, err
		}
	}
	return nil, err
}

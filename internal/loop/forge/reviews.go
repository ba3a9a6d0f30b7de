package forge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/google/go-github/v93/github"
)

const changesRequested = "CHANGES_REQUESTED"

// reviews lists those of a pull request in the order of their submission.
func (c *Client) reviews(ctx context.Context, number int) ([]*github.PullRequestReview, error) {
	reviews, err := fetchAllPages(ctx, c, fmt.Sprintf("read the reviews of #%d", number), func(at page) ([]*github.PullRequestReview, *github.Response, error) {
		return c.sdk().PullRequests.ListReviews(ctx, c.repo.Owner, c.repo.Name, number, &at.ListOptions)
	})
	slices.SortStableFunc(reviews, func(a, b *github.PullRequestReview) int { return a.GetSubmittedAt().Compare(b.GetSubmittedAt().Time) })
	return reviews, err
}

// objectors lists the writers whose request for changes stands. As on GitHub, only an approval or a dismissal ends
// it: each reply in a thread is a review too, which merely comments.
func (c *Client) objectors(ctx context.Context, reviews []*github.PullRequestReview) ([]string, error) {
	standing := map[string]*github.User{}
	for _, review := range reviews {
		switch login := review.GetUser().GetLogin(); review.GetState() {
		case changesRequested:
			standing[login] = review.GetUser()
		case "APPROVED", "DISMISSED":
			delete(standing, login)
		}
	}
	var objectors []string
	for _, login := range slices.Sorted(maps.Keys(standing)) {
		writes, err := c.isWriterAccount(ctx, standing[login])
		if err != nil {
			return nil, err
		}
		if writes {
			objectors = append(objectors, login)
		}
	}
	return objectors, nil
}

// reviewPosts gives the bodies of the reviews that may ask for something.
func reviewPosts(reviews []*github.PullRequestReview) (posts []post) {
	for _, r := range reviews {
		if r.GetState() == changesRequested || r.GetState() == "COMMENTED" {
			posts = append(posts, newPost(reviewPost, r.GetID(), r.GetUser(), r.GetBody(), r.GetSubmittedAt(), r.GetHTMLURL()))
		}
	}
	return posts
}

// inlinePosts lists the inline comments of the submitted reviews, in the order in which others could first see them.
// The token's own account is shown its drafts as well.
func (c *Client) inlinePosts(ctx context.Context, number int, reviews []*github.PullRequestReview) ([]post, error) {
	comments, err := fetchAllPages(ctx, c, fmt.Sprintf("read the review comments of #%d", number), func(at page) ([]*github.PullRequestComment, *github.Response, error) {
		return c.sdk().PullRequests.ListComments(ctx, c.repo.Owner, c.repo.Name, number, &github.PullRequestListCommentsOptions{ListOptions: at.ListOptions})
	})
	submitted := map[int64]github.Timestamp{}
	for _, r := range reviews {
		submitted[r.GetID()] = r.GetSubmittedAt()
	}
	var posts []post
	for _, m := range comments {
		at, isListed := submitted[m.GetPullRequestReviewID()]
		p := newPost(inlinePost, m.GetID(), m.GetUser(), m.GetBody(), at, m.GetHTMLURL())
		if !isListed {
			// Its review is newer than the list. A person's may be a draft, but tenon's never is.
			p.at = m.GetCreatedAt().Time
		}
		if isDraft := at.IsZero() && p.marker == ""; isDraft {
			continue
		}
		p.thread = cmp.Or(m.GetInReplyTo(), m.GetID())
		p.Path = m.GetPath()
		p.Hunk = m.GetDiffHunk()
		if m.GetSubjectType() != "file" {
			p.Line = cmp.Or(m.GetLine(), m.GetOriginalLine())
		}
		posts = append(posts, p)
	}
	slices.SortStableFunc(posts, byTime)
	return posts, err
}

func byTime(a, b post) int { return a.at.Compare(b.at) }

const threadsQuery = `query ReviewThreads($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
      }
    }
  }
}`

// resolvedAge is how late it may be noticed that a thread was reopened without a new comment.
const resolvedAge = 10 * time.Minute

// dropResolved removes the comments whose threads are resolved. It asks only if one is not known to be.
func (c *Client) dropResolved(ctx context.Context, number int, posts []post) ([]post, error) {
	posts = slices.DeleteFunc(posts, func(p post) bool {
		resolved, _ := c.resolved.get(p.ID, resolvedAge)
		return resolved
	})
	if len(posts) == 0 {
		return nil, nil
	}
	resolved, err := c.resolvedThreads(ctx, number)
	return slices.DeleteFunc(posts, func(p post) bool {
		isResolved := resolved[strconv.FormatInt(p.thread, 10)]
		c.resolved.put(p.ID, isResolved)
		return isResolved
	}), err
}

// resolvedThreads gives the numbers of the first comments of resolved threads.
func (c *Client) resolvedThreads(ctx context.Context, number int) (map[string]bool, error) {
	resolved := map[string]bool{}
	for values := c.about(number); ; {
		var data struct {
			Repository struct {
				PullRequest struct{ ReviewThreads threadPage }
			}
		}
		err := c.do(ctx, fmt.Sprintf("read the threads of #%d", number), func() error { return c.graphQL(ctx, threadsQuery, values, &data) })
		threads := data.Repository.PullRequest.ReviewThreads
		for _, thread := range threads.Nodes {
			for _, first := range thread.Comments.Nodes {
				resolved[first.FullDatabaseID] = thread.IsResolved
			}
		}
		if err != nil || !threads.PageInfo.HasNextPage {
			return resolved, err
		}
		values["after"] = threads.PageInfo.EndCursor
	}
}

type threadPage struct {
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
	Nodes []struct {
		IsResolved bool
		Comments   struct {
			Nodes []struct{ FullDatabaseID string }
		}
	}
}

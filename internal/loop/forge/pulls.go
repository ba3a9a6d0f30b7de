package forge

import (
	"context"
	"fmt"
	"net/http"

	"github.com/google/go-github/v93/github"
)

// NewPull describes a pull request between two branches of the repository.
type NewPull struct {
	Head, Base, Title, Body string
	// HeadSHA is optional. With it, a pull request that has merged this very commit is returned, not opened again.
	HeadSHA string
}

// Pull is a pull request as GitHub last showed it.
type Pull struct {
	Number       int
	URL, HeadSHA string
	// State is "open" or "closed".
	State  string
	Merged bool
	// MergeSHA is where the merge left the base branch. It is empty until then.
	MergeSHA string
}

func pullOf(p *github.PullRequest) Pull {
	pull := Pull{Number: p.GetNumber(), URL: p.GetHTMLURL(), HeadSHA: p.GetHead().GetSHA(), State: p.GetState()}
	// Lists leave out "merged", and until the merge the commit is that of a trial.
	if p.GetMerged() || !p.GetMergedAt().IsZero() {
		pull.Merged = true
		pull.MergeSHA = p.GetMergeCommitSHA()
	}
	return pull
}

// Pull reads a pull request.
func (c *Client) Pull(ctx context.Context, number int) (Pull, error) {
	var p *github.PullRequest
	err := c.do(ctx, fmt.Sprintf("read pull request #%d", number), func() (err error) {
		p, _, err = c.sdk().PullRequests.Get(ctx, c.repo.Owner, c.repo.Name, number)
		return err
	})
	return pullOf(p), err
}

// EnsurePull opens a pull request for a pushed branch, or updates the body and base of the one that is open.
func (c *Client) EnsurePull(ctx context.Context, want NewPull) (Pull, error) {
	want.Title = cutTitle(want.Title)
	want.Body = cutBody(want.Body)
	var p *github.PullRequest
	err := c.do(ctx, fmt.Sprintf("open a pull request from %s to %s", want.Head, want.Base), func() (err error) {
		p, err = c.findPull(ctx, want, github.PullRequestListOptions{State: "all", Head: c.repo.Owner + ":" + want.Head})
		if err == nil && p == nil {
			p, err = c.createPull(ctx, want)
		}
		if err == nil && p.GetState() == "open" {
			p, err = c.updatePull(ctx, p, want)
		}
		return err
	})
	return pullOf(p), err
}

func (c *Client) findPull(ctx context.Context, want NewPull, filter github.PullRequestListOptions) (*github.PullRequest, error) {
	pulls, err := fetchAllPages(ctx, c, "look for the pull request of "+want.Head, func(at page) ([]*github.PullRequest, *github.Response, error) {
		filter.ListOptions = at.ListOptions
		return c.sdk().PullRequests.List(ctx, c.repo.Owner, c.repo.Name, &filter)
	})
	var open *github.PullRequest
	for _, p := range pulls {
		head := p.GetHead()
		sameBase := p.GetBase().GetRef() == want.Base
		switch {
		case head.GetRef() != want.Head || head.GetRepo().GetID() != p.GetBase().GetRepo().GetID():
		case pullOf(p).Merged && sameBase && head.GetSHA() == want.HeadSHA:
			return p, nil
		case p.GetState() == "open" && (open == nil || sameBase):
			open = p
		}
	}
	return open, err
}

func (c *Client) createPull(ctx context.Context, want NewPull) (*github.PullRequest, error) {
	p, _, err := c.sdk().PullRequests.Create(ctx, c.repo.Owner, c.repo.Name,
		github.CreatePullRequest{Head: want.Head, Base: want.Base, Title: &want.Title, Body: &want.Body})
	if status(err) == http.StatusUnprocessableEntity {
		// It may be a duplicate: one opened just now, or missed because the repository has a new owner.
		if old, _ := c.findPull(ctx, want, github.PullRequestListOptions{State: "open"}); old != nil {
			return old, nil
		}
	}
	return p, err
}

func (c *Client) updatePull(ctx context.Context, p *github.PullRequest, want NewPull) (*github.PullRequest, error) {
	change := &github.PullRequest{Body: &want.Body}
	if p.GetBase().GetRef() != want.Base {
		change.Base = &github.PullRequestBranch{Ref: &want.Base}
	} else if p.GetBody() == want.Body {
		return p, nil
	}
	p, _, err := c.sdk().PullRequests.Edit(ctx, c.repo.Owner, c.repo.Name, p.GetNumber(), change)
	return p, err
}

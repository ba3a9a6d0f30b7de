package forge

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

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

	Title, Body, Head, Base string
	Draft, FromFork         bool
	// OpenedByTenon is set if the token's account opened it through EnsurePull.
	OpenedByTenon bool
	// Conflicts, Behind and Blocked are unset while GitHub works them out, and in what EnsurePull returns.
	Conflicts bool
	// Behind is set if the rules want it brought up to date with its base.
	Behind bool
	// Blocked is set while it waits for a required review, check or other rule.
	Blocked bool
	// Queued is set while it is in the merge queue.
	Queued bool
}

func pullOf(p *github.PullRequest) Pull {
	_, body := cutMarker(p.GetBody())
	pull := Pull{
		Number: p.GetNumber(), URL: p.GetHTMLURL(), HeadSHA: p.GetHead().GetSHA(), State: p.GetState(),
		Title: p.GetTitle(), Body: body, Head: p.GetHead().GetRef(), Base: p.GetBase().GetRef(),
		Draft: p.GetDraft(), FromFork: p.GetHead().GetRepo().GetID() != p.GetBase().GetRepo().GetID(),
	}
	// Lists leave out "merged", and until the merge the commit is that of a trial.
	if p.GetMerged() || !p.GetMergedAt().IsZero() {
		pull.Merged = true
		pull.MergeSHA = p.GetMergeCommitSHA()
	}
	if pull.State == "open" {
		pull.Conflicts = p.Mergeable != nil && !p.GetMergeable()
		pull.Behind = p.GetMergeableState() == "behind"
		pull.Blocked = p.GetMergeableState() == "blocked"
	}
	return pull
}

// describe is pullOf with OpenedByTenon.
func (c *Client) describe(ctx context.Context, p *github.PullRequest) (pull Pull, err error) {
	pull = pullOf(p)
	if marker, _ := cutMarker(p.GetBody()); strings.HasPrefix(marker, pullMarker) {
		pull.OpenedByTenon, err = c.isSelf(ctx, p.GetUser())
	}
	return pull, err
}

// Pull reads a pull request.
func (c *Client) Pull(ctx context.Context, number int) (pull Pull, err error) {
	err = c.do(ctx, fmt.Sprintf("read pull request #%d", number), func() error {
		p, _, err := c.sdk().PullRequests.Get(ctx, c.repo.Owner, c.repo.Name, number)
		if err != nil {
			return err
		}
		if pull, err = c.describe(ctx, p); err != nil || pull.State != "open" {
			return err
		}
		rules, err := c.rulesOf(ctx, pull.Base, rulesAge)
		if err != nil || !rules.mergeQueue {
			return err
		}
		state, err := c.queueStateOf(ctx, number)
		pull.Queued = state.queued
		return err
	})
	return pull, err
}

// PullFor finds the newest pull request from a branch of this repository, in any state.
func (c *Client) PullFor(ctx context.Context, branch string) (pull Pull, found bool, err error) {
	pulls, err := c.pullsFrom(ctx, branch, github.PullRequestListOptions{State: "all", Head: c.repo.Owner + ":" + branch})
	if len(pulls) == 0 {
		return Pull{}, false, err
	}
	pull, err = c.Pull(ctx, pulls[0].GetNumber())
	return pull, err == nil, err
}

// EnsurePull opens a pull request for a pushed branch, or updates the body and base of the one that is open. It
// leaves a body that a person has written or edited.
func (c *Client) EnsurePull(ctx context.Context, want NewPull) (Pull, error) {
	want.Title = cutTitle(want.Title)
	want.Body = markPullBody(want.Body)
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
	if err != nil {
		return Pull{}, err
	}
	return c.describe(ctx, p)
}

// pullsFrom lists the pull requests from a branch of this repository, newest first.
func (c *Client) pullsFrom(ctx context.Context, branch string, filter github.PullRequestListOptions) ([]*github.PullRequest, error) {
	pulls, err := fetchAllPages(ctx, c, "look for the pull request of "+branch, func(at page) ([]*github.PullRequest, *github.Response, error) {
		filter.ListOptions = at.ListOptions
		return c.sdk().PullRequests.List(ctx, c.repo.Owner, c.repo.Name, &filter)
	})
	return slices.DeleteFunc(pulls, func(p *github.PullRequest) bool { return p.GetHead().GetRef() != branch || pullOf(p).FromFork }), err
}

func (c *Client) findPull(ctx context.Context, want NewPull, filter github.PullRequestListOptions) (*github.PullRequest, error) {
	pulls, err := c.pullsFrom(ctx, want.Head, filter)
	var open *github.PullRequest
	for _, p := range pulls {
		sameBase := p.GetBase().GetRef() == want.Base
		switch {
		case pullOf(p).Merged && sameBase && p.GetHead().GetSHA() == want.HeadSHA:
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
	change := &github.PullRequest{}
	if p.GetBody() != want.Body && isUneditedPullBody(p.GetBody()) {
		change.Body = &want.Body
	}
	if p.GetBase().GetRef() != want.Base {
		change.Base = &github.PullRequestBranch{Ref: &want.Base}
	}
	if change.Body == nil && change.Base == nil {
		return p, nil
	}
	p, _, err := c.sdk().PullRequests.Edit(ctx, c.repo.Owner, c.repo.Name, p.GetNumber(), change)
	return p, err
}

package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v93/github"
)

// Refusal says why a pull request may not be merged as it stands.
type Refusal struct {
	Reason string
	// NeedsRebase is set when the head conflicts with the base, or must be brought up to date with it.
	NeedsRebase bool
}

func (r *Refusal) Error() string { return "refused: " + r.Reason }

// Merge rebases a pull request onto its base if its head is still headSHA, and returns the base's new tip. One that
// is already merged is no error. Use errors.As to find a *Refusal.
func (c *Client) Merge(ctx context.Context, number int, headSHA string) (mergeSHA string, err error) {
	if headSHA == "" {
		return "", errors.New("a merge needs the head commit that was approved")
	}
	lookedAgain := false
	err = c.do(ctx, fmt.Sprintf("merge pull request #%d", number), func() (err error) {
		mergeSHA, err = c.merge(ctx, number, headSHA)
		// GitHub's view lags behind pushes and checks, and someone may have merged meanwhile: look once more.
		if _, refused := errors.AsType[*Refusal](err); refused && !lookedAgain {
			lookedAgain = true
			return errUnsettled
		}
		return err
	})
	return mergeSHA, err
}

func (c *Client) merge(ctx context.Context, number int, headSHA string) (string, error) {
	p, _, err := c.sdk().PullRequests.Get(ctx, c.repo.Owner, c.repo.Name, number)
	if pull := pullOf(p); err != nil || pull.Merged {
		return pull.MergeSHA, err
	}
	if err := mergeObstacle(p, headSHA); err != nil {
		return "", err
	}
	result, _, err := c.sdk().PullRequests.Merge(ctx, c.repo.Owner, c.repo.Name, number, "",
		&github.PullRequestOptions{SHA: headSHA, MergeMethod: "rebase"})
	_, message := answer(err)
	switch code := status(err); {
	// Only the wording tells these temporary states from a refusal.
	case strings.HasPrefix(message, "Base branch was modified"), strings.HasPrefix(message, "Merge already in progress"):
		return "", errUnsettled
	case code == http.StatusMethodNotAllowed, code == http.StatusConflict, code == http.StatusUnprocessableEntity:
		return "", &Refusal{Reason: message, NeedsRebase: strings.Contains(message, "be rebased")}
	case err == nil && !result.GetMerged():
		return "", &Refusal{Reason: result.GetMessage()}
	}
	return result.GetSHA(), err
}

// mergeObstacle returns the reason why a pull request may not be merged, or nil. Asking GitHub to merge would not do, because it
// lets an administrator's token merge past branch protection.
func mergeObstacle(p *github.PullRequest, headSHA string) error {
	base := p.GetBase().GetRef()
	switch state := p.GetMergeableState(); {
	case p.GetState() != "open":
		return &Refusal{Reason: "the pull request was closed"}
	case p.GetHead().GetSHA() != headSHA:
		return &Refusal{Reason: fmt.Sprintf("its head has moved from %.12s to %.12s", headSHA, p.GetHead().GetSHA())}
	case p.GetDraft():
		return &Refusal{Reason: "the pull request is a draft"}
	case p.Mergeable == nil:
		return errUnsettled
	case !p.GetMergeable():
		return &Refusal{Reason: "it conflicts with " + base, NeedsRebase: true}
	case state == "behind":
		return &Refusal{Reason: "branch protection requires it to be up to date with " + base, NeedsRebase: true}
	case state == "blocked":
		return &Refusal{Reason: "branch protection of " + base + " blocks it: a required review, check or other rule is not met"}
	}
	return nil
}

// DeleteBranch deletes a branch if it exists. GitHub closes the open pull requests from it and into it.
func (c *Client) DeleteBranch(ctx context.Context, name string) error {
	return c.do(ctx, "delete branch "+name, func() error {
		_, err := c.sdk().Git.DeleteRef(ctx, c.repo.Owner, c.repo.Name, "heads/"+name)
		// A protected branch gets the same status, so the wording decides.
		if _, message := answer(err); message == "Reference does not exist" {
			return nil
		}
		return err
	})
}

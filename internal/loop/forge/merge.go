package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v93/github"

	"github.com/tenon/tenon/internal/files/lazy"
)

// Refusal says why a pull request may not be merged as it stands.
type Refusal struct {
	Reason string
	// NeedsRebase is set when the head conflicts with the base, or must be brought up to date with it.
	NeedsRebase bool
}

func (r *Refusal) Error() string { return "refused: " + r.Reason }

// Merge merges a pull request if its head is still headSHA, and returns the base's new tip. One that is already
// merged is no error. The message, a subject and a body, is that of a squashed or a merge commit; a rebase keeps the
// commit's own. If the base has a merge queue, the error is ErrQueued. Use errors.As to find a *Refusal.
func (c *Client) Merge(ctx context.Context, number int, headSHA, message string) (mergeSHA string, err error) {
	if headSHA == "" {
		return "", errors.New("a merge needs the head commit that was approved")
	}
	lookedAgain := false
	err = c.do(ctx, fmt.Sprintf("merge pull request #%d", number), func() (err error) {
		mergeSHA, err = c.merge(ctx, number, headSHA, message)
		// GitHub's view lags behind pushes and checks, and someone may have merged meanwhile: look once more.
		if _, refused := errors.AsType[*Refusal](err); refused && !lookedAgain {
			lookedAgain = true
			return errUnsettled
		}
		return err
	})
	return mergeSHA, err
}

func (c *Client) merge(ctx context.Context, number int, headSHA, message string) (string, error) {
	p, _, err := c.sdk().PullRequests.Get(ctx, c.repo.Owner, c.repo.Name, number)
	if pull := pullOf(p); err != nil || pull.Merged {
		return pull.MergeSHA, err
	}
	if err := mergeObstacle(p, headSHA); err != nil {
		return "", err
	}
	if err := c.refuseIfChangesRequested(ctx, number); err != nil {
		return "", err
	}
	base := p.GetBase().GetRef()
	rules, err := c.rulesOf(ctx, base, 0)
	if err != nil {
		return "", err
	}
	if rules.mergeQueue {
		return "", c.enqueue(ctx, p)
	}
	if err := rules.obstacle(base); err != nil {
		return "", &Refusal{Reason: err.Error()}
	}
	if err := protectionObstacle(p); err != nil {
		return "", err
	}
	var sha string
	for _, method := range rules.methods(p.GetCommits()) {
		// Not every rule is shown to every token, so GitHub may yet refuse a method.
		if sha, err = c.mergeBy(ctx, method, p, message); !refusesMethod(err) {
			break
		}
	}
	return sha, err
}

func (c *Client) mergeBy(ctx context.Context, method string, p *github.PullRequest, message string) (string, error) {
	options := &github.PullRequestOptions{SHA: p.GetHead().GetSHA(), MergeMethod: method}
	subject, body, _ := strings.Cut(strings.TrimSpace(message), "\n")
	if method == rebase {
		body = ""
	} else if subject != "" {
		options.CommitTitle = subject
		options.DontDefaultIfBlank = true
	}
	result, _, err := c.sdk().PullRequests.Merge(ctx, c.repo.Owner, c.repo.Name, p.GetNumber(), strings.TrimSpace(body), options)
	_, said := answer(err)
	switch code := status(err); {
	// Only the wording tells these temporary states from a refusal.
	case strings.HasPrefix(said, "Base branch was modified"), strings.HasPrefix(said, "Merge already in progress"):
		return "", errUnsettled
	case code == http.StatusMethodNotAllowed, code == http.StatusConflict, code == http.StatusUnprocessableEntity:
		return "", &Refusal{Reason: said, NeedsRebase: strings.Contains(said, "be rebased")}
	case err == nil && !result.GetMerged():
		return "", &Refusal{Reason: result.GetMessage()}
	}
	return result.GetSHA(), err
}

var methodRefusal = lazy.Regexp(`(?i)(merges|commits) are not allowed|cannot be automatically signed|be rebased|must not contain merge commits`)

func refusesMethod(err error) bool {
	refusal, refused := errors.AsType[*Refusal](err)
	return refused && methodRefusal().MatchString(refusal.Reason)
}

// mergeObstacle returns the reason why a pull request may be neither merged nor queued, or nil.
func mergeObstacle(p *github.PullRequest, headSHA string) error {
	switch {
	case p.GetState() != "open":
		return &Refusal{Reason: "the pull request was closed"}
	case p.GetHead().GetSHA() != headSHA:
		return &Refusal{Reason: fmt.Sprintf("its head has moved from %.12s to %.12s", headSHA, p.GetHead().GetSHA())}
	case p.GetDraft():
		return &Refusal{Reason: "the pull request is a draft"}
	case p.Mergeable == nil:
		return errUnsettled
	case !p.GetMergeable():
		return &Refusal{Reason: "it conflicts with " + p.GetBase().GetRef(), NeedsRebase: true}
	}
	return nil
}

// protectionObstacle returns the rule that a pull request does not meet, or nil. Asking GitHub to merge would not
// do, because it lets an administrator's token merge past branch protection.
func protectionObstacle(p *github.PullRequest) error {
	switch pull := pullOf(p); {
	case pull.Behind:
		return &Refusal{Reason: "branch protection requires it to be up to date with " + pull.Base, NeedsRebase: true}
	case pull.Blocked:
		return &Refusal{Reason: "branch protection of " + pull.Base + " blocks it: a required review, check or other rule is not met"}
	}
	return nil
}

// refuseIfChangesRequested is needed because GitHub merges past a request for changes unless reviews are required.
func (c *Client) refuseIfChangesRequested(ctx context.Context, number int) error {
	reviews, err := c.reviews(ctx, number)
	if err != nil {
		return err
	}
	objectors, err := c.objectors(ctx, reviews)
	if err != nil || len(objectors) == 0 {
		return err
	}
	return &Refusal{Reason: "changes are requested by " + strings.Join(objectors, ", ")}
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

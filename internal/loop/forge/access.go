package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"
)

// Needs says what a caller will do besides pushing branches and opening pull requests.
type Needs struct {
	// Base is the branch that the pull requests go into. If it is empty, it is the default branch.
	Base            string
	Merges, ReadsCI bool
	// Unsigned says that the commits will have no signatures.
	Unsigned bool
}

// Check finds what would block a pull request later, and changes nothing. The error names each obstacle and its cure.
func (c *Client) Check(ctx context.Context, needs Needs) error {
	repo, hasScopes, err := c.checkPushing(ctx)
	if err != nil {
		return err
	}
	needs.Base = cmp.Or(needs.Base, repo.GetDefaultBranch())
	var obstacles []error
	if !hasScopes {
		obstacles = append(obstacles, c.tryWriting(ctx, needs.Base))
	}
	if needs.Merges {
		obstacles = append(obstacles, c.checkMerging(ctx, needs))
	}
	if needs.ReadsCI {
		obstacles = append(obstacles, c.checkReadingCI(ctx, needs.Base))
	}
	return errors.Join(obstacles...)
}

func (c *Client) checkPushing(ctx context.Context) (repo *github.Repository, hasScopes bool, err error) {
	err = c.do(ctx, "check access", func() error {
		var resp *github.Response
		if repo, resp, err = c.sdk().Repositories.Get(ctx, c.repo.Owner, c.repo.Name); err != nil {
			return err
		}
		hasScopes = c.hasScopes(resp.Header)
		may := repo.GetPermissions()
		switch {
		case repo.GetArchived():
			return errors.New("the repository is archived. Unarchive it in its settings")
		// An app's token, such as a workflow's, is shown no permissions at all, whatever it may do.
		case may.GetPull() && !may.GetPush():
			return fmt.Errorf("the token in %s may read but not push. Use one of an account with write access", c.variable)
		case hasScopes && lacksScope(resp.Header, repo.GetPrivate()):
			return fmt.Errorf("the token in %s lacks the \"repo\" scope. Add it to the token", c.variable)
		}
		return nil
	})
	return repo, hasScopes, err
}

// lacksScope reports whether the token's scopes keep it from pushing.
func lacksScope(h http.Header, private bool) bool {
	scopes := strings.Fields(strings.ReplaceAll(h.Get("X-OAuth-Scopes"), ",", " "))
	return !slices.Contains(scopes, "repo") && (private || !slices.Contains(scopes, "public_repo"))
}

// hasScopes reports whether the token is a classic or an OAuth one. The other kinds have permissions instead.
func (c *Client) hasScopes(h http.Header) bool {
	return (strings.HasPrefix(c.token, "ghp_") || strings.HasPrefix(c.token, "gho_")) && h.Values("X-OAuth-Scopes") != nil
}

// tryWriting finds the permissions of a fine-grained or an app's token, which GitHub shows only by refusing. It asks
// for a pull request and a branch that cannot be made, and GitHub looks at the permission before the content.
func (c *Client) tryWriting(ctx context.Context, base string) error {
	errPull := c.do(ctx, "check that pull requests can be opened", func() error {
		_, _, err := c.sdk().PullRequests.Create(ctx, c.repo.Owner, c.repo.Name, github.CreatePullRequest{Head: base, Base: base, Title: new("Check access")})
		return unless(err, http.StatusUnprocessableEntity)
	})
	errBranch := c.do(ctx, "check that branches can be written", func() error {
		_, _, err := c.sdk().Git.CreateRef(ctx, c.repo.Owner, c.repo.Name, github.CreateRef{Ref: "refs/heads/" + base, SHA: strings.Repeat("1", 40)})
		// An empty repository answers with a conflict.
		return unless(unless(err, http.StatusUnprocessableEntity), http.StatusConflict)
	})
	return errors.Join(errPull, errBranch)
}

func (c *Client) checkMerging(ctx context.Context, needs Needs) error {
	rules, err := c.rulesOf(ctx, needs.Base, 0)
	if err != nil {
		return err
	}
	err = rules.obstacle(needs.Base)
	if rules.signatures && needs.Unsigned {
		// GitHub blocks such a pull request even though it would sign the squashed commit.
		err = errors.Join(err, fmt.Errorf("%s takes no pull request with an unsigned commit. Have the commits signed, or lift that rule", needs.Base))
	}
	if err != nil {
		return c.fail("check merging", err)
	}
	return nil
}

func (c *Client) checkReadingCI(ctx context.Context, base string) error {
	const what = "check that CI can be read"
	one := github.ListOptions{PerPage: 1}
	ref := "heads/" + base
	var workflowRuns, statuses int
	errRuns := c.do(ctx, what, func() error {
		list, _, err := c.sdk().Actions.ListRepositoryWorkflowRuns(ctx, c.repo.Owner, c.repo.Name, &github.ListWorkflowRunsOptions{ListOptions: one})
		workflowRuns = list.GetTotalCount()
		return unless(err, http.StatusNotFound)
	})
	errStatuses := c.do(ctx, what, func() error {
		combined, _, err := c.sdk().Repositories.GetCombinedStatus(ctx, c.repo.Owner, c.repo.Name, ref, &one)
		statuses = combined.GetTotalCount()
		return err
	})
	if err := errors.Join(errRuns, errStatuses); err != nil || workflowRuns+statuses > 0 {
		return err
	}
	return c.do(ctx, what, func() error {
		_, _, err := c.sdk().Checks.ListCheckRunsForRef(ctx, c.repo.Owner, c.repo.Name, ref, &github.ListCheckRunsOptions{ListOptions: one})
		if isForbidden(err) {
			return fmt.Errorf("there are no workflow runs or commit statuses, and the token in %s may not read the checks of other apps. "+
				"Run a workflow once, or use a classic token or an app's token with checks=read", c.variable)
		}
		return err
	})
}

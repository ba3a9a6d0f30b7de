package forge

import (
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
}

// Check finds what would block a pull request later, as far as GitHub tells without a write. The error names each
// obstacle and its cure.
func (c *Client) Check(ctx context.Context, needs Needs) error {
	repo, err := c.checkPushing(ctx)
	if err != nil || !needs.Merges && !needs.ReadsCI {
		return err
	}
	if needs.Base == "" {
		needs.Base = repo.GetDefaultBranch()
	}
	var obstacles []error
	if needs.Merges {
		obstacles = append(obstacles, c.checkMerging(ctx, needs.Base))
	}
	if needs.ReadsCI {
		obstacles = append(obstacles, c.checkReadingCI(ctx, needs.Base))
	}
	return errors.Join(obstacles...)
}

func (c *Client) checkPushing(ctx context.Context) (repo *github.Repository, err error) {
	err = c.do(ctx, "check access", func() error {
		var resp *github.Response
		if repo, resp, err = c.sdk().Repositories.Get(ctx, c.repo.Owner, c.repo.Name); err != nil {
			return err
		}
		may := repo.GetPermissions()
		switch {
		case repo.GetArchived():
			return errors.New("the repository is archived. Unarchive it in its settings")
		// An app's token, such as a workflow's, is shown no permissions at all, whatever it may do.
		case may.GetPull() && !may.GetPush():
			return fmt.Errorf("the token in %s may read but not push. Use one of an account with write access", c.variable)
		case c.lacksScope(resp.Header, repo.GetPrivate()):
			return fmt.Errorf("the token in %s lacks the \"repo\" scope. Add it to the token", c.variable)
		}
		return nil
	})
	return repo, err
}

// lacksScope reports whether the token's scopes keep it from pushing.
func (c *Client) lacksScope(h http.Header, private bool) bool {
	if !c.hasScopes() || h.Values("X-OAuth-Scopes") == nil {
		return false
	}
	scopes := strings.Fields(strings.ReplaceAll(h.Get("X-OAuth-Scopes"), ",", " "))
	return !slices.Contains(scopes, "repo") && (private || !slices.Contains(scopes, "public_repo"))
}

// hasScopes reports whether the token is a classic or an OAuth one. The other kinds have permissions instead.
func (c *Client) hasScopes() bool {
	return strings.HasPrefix(c.token, "ghp_") || strings.HasPrefix(c.token, "gho_")
}

func (c *Client) checkMerging(ctx context.Context, base string) error {
	rules, err := c.rulesOf(ctx, base, 0)
	if err != nil {
		return err
	}
	if err := rules.obstacle(base); err != nil {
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

package forge

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/google/go-github/v93/github"
)

// The merge methods, by GitHub's names.
const (
	rebase      = "rebase"
	squash      = "squash"
	mergeCommit = "merge"
)

// rulesAge is how long polling goes by a branch's rules before it reads them again.
const rulesAge = time.Hour

// branchRules is what the repository's settings, its rulesets and classic protection together say about merging
// into a branch.
type branchRules struct {
	// allowed are the methods that the settings and the rulesets name.
	allowed                                 []string
	missing, signatures, linear, mergeQueue bool
}

// methods lists the usable merge methods for a pull request of so many commits, best first.
func (r branchRules) methods(commits int) []string {
	order := []string{squash, mergeCommit, rebase}
	if commits == 1 {
		order = []string{rebase, squash, mergeCommit}
	}
	return slices.DeleteFunc(order, func(method string) bool {
		// GitHub cannot sign the commits of a rebase.
		return !slices.Contains(r.allowed, method) || method == rebase && r.signatures || method == mergeCommit && r.linear
	})
}

// obstacle says why no pull request could be merged into the branch, or is nil.
func (r branchRules) obstacle(branch string) error {
	const cure = "Allow squash merging under Settings, General, and in the branch's rulesets"
	switch {
	case r.missing:
		return fmt.Errorf("there is no branch %s. Push it first", branch)
	case r.mergeQueue || len(r.methods(1)) > 0:
		return nil
	case r.signatures && slices.Contains(r.allowed, rebase):
		return fmt.Errorf("%s requires signed commits, which a rebase merge cannot give, and no other method is usable. %s", branch, cure)
	case r.linear && slices.Contains(r.allowed, mergeCommit):
		return fmt.Errorf("%s requires a linear history, and only merge commits are allowed. %s", branch, cure)
	}
	return fmt.Errorf("the rulesets of %s allow none of the repository's merge methods. %s", branch, cure)
}

func (c *Client) rulesOf(ctx context.Context, branch string, maxAge time.Duration) (branchRules, error) {
	return c.rules.load(branch, maxAge, func() (branchRules, error) {
		what := "read the rules of " + branch
		rules, err := c.readSettings(ctx, what, branch)
		if err != nil {
			return rules, err
		}
		pages, err := fetchAllPages(ctx, c, what, func(at page) ([]*github.BranchRules, *github.Response, error) {
			found, resp, err := c.sdk().Repositories.ListRulesForBranch(ctx, c.repo.Owner, c.repo.Name, branch, &at.ListOptions)
			// A private repository on the free plan has no rulesets, and neither has an older server.
			if isForbidden(err) || status(err) == http.StatusNotFound || err == nil && found == nil {
				return nil, resp, nil
			}
			return []*github.BranchRules{found}, resp, err
		})
		for _, found := range pages {
			rules.add(found)
		}
		return rules, err
	})
}

func (r *branchRules) add(rulesets *github.BranchRules) {
	r.signatures = r.signatures || len(rulesets.RequiredSignatures) > 0
	r.linear = r.linear || len(rulesets.RequiredLinearHistory) > 0
	r.mergeQueue = r.mergeQueue || len(rulesets.MergeQueue) > 0
	for _, rule := range rulesets.PullRequest {
		if named := rule.Parameters.AllowedMergeMethods; len(named) > 0 {
			r.allowed = slices.DeleteFunc(r.allowed, func(method string) bool {
				return !slices.Contains(named, github.PullRequestMergeMethod(method))
			})
		}
	}
}

// REST shows classic protection only to administrators, and the merge methods only to some tokens.
const settingsQuery = `query MergeSettings($owner: String!, $name: String!, $branch: String!, $ref: String!) {
  repository(owner: $owner, name: $name) {
    rebaseMergeAllowed squashMergeAllowed mergeCommitAllowed
    mergeQueue(branch: $branch) { id }
    ref(qualifiedName: $ref) { refUpdateRule { requiresSignatures requiresLinearHistory } }
  }
}`

func (c *Client) readSettings(ctx context.Context, what, branch string) (branchRules, error) {
	var data struct {
		Repository struct {
			RebaseMergeAllowed, SquashMergeAllowed, MergeCommitAllowed bool
			MergeQueue                                                 *struct{}
			Ref                                                        *struct {
				RefUpdateRule struct{ RequiresSignatures, RequiresLinearHistory bool }
			}
		}
	}
	values := variables{"owner": c.repo.Owner, "name": c.repo.Name, "branch": branch, "ref": "refs/heads/" + branch}
	err := c.do(ctx, what, func() error { return c.graphQL(ctx, settingsQuery, values, &data, "mergeQueue", "refUpdateRule") })
	repo := data.Repository
	rules := branchRules{missing: repo.Ref == nil, mergeQueue: repo.MergeQueue != nil}
	if repo.Ref != nil {
		rules.signatures = repo.Ref.RefUpdateRule.RequiresSignatures
		rules.linear = repo.Ref.RefUpdateRule.RequiresLinearHistory
	}
	for method, allowed := range map[string]bool{rebase: repo.RebaseMergeAllowed, squash: repo.SquashMergeAllowed, mergeCommit: repo.MergeCommitAllowed} {
		if allowed {
			rules.allowed = append(rules.allowed, method)
		}
	}
	return rules, err
}

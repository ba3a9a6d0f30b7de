package forge

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/google/go-github/v93/github"
)

// Issue is an open issue. Its text is whatever its author last wrote.
type Issue struct {
	Number      int
	Title, Body string
}

// Issues lists the open issues that have the label, oldest first. With commas, they must have each label named.
func (c *Client) Issues(ctx context.Context, label string) ([]Issue, error) {
	if strings.Trim(label, ", \t\n") == "" {
		return nil, errors.New("the label is empty, which would select every issue")
	}
	found, err := fetchAllPages(ctx, c, fmt.Sprintf("list issues labelled %q", label), func(at page) ([]*github.Issue, *github.Response, error) {
		return c.sdk().Issues.ListByRepo(ctx, c.repo.Owner, c.repo.Name, &github.IssueListByRepoOptions{
			State: "open", Labels: []string{label}, Sort: "created", Direction: "asc",
			ListOptions: at.ListOptions, ListCursorOptions: github.ListCursorOptions{After: at.after},
		})
	})
	var issues []Issue
	// An issue labelled meanwhile shifts the pages, and another then comes twice.
	seen := map[int]bool{}
	for _, issue := range found {
		if n := issue.GetNumber(); n != 0 && !issue.IsPullRequest() && !seen[n] {
			seen[n] = true
			issues = append(issues, Issue{n, issue.GetTitle(), issue.GetBody()})
		}
	}
	return issues, err
}

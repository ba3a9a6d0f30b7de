package forge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"
)

// Issue is an issue with the text that it has now.
type Issue struct {
	Number      int
	Title, Body string
	// Objection says why it must wait for a person, or is empty. Only Issues sets it.
	Objection string
	Closed    bool
}

func issueOf(issue *github.Issue) Issue {
	return Issue{Number: issue.GetNumber(), Title: issue.GetTitle(), Body: issue.GetBody(), Closed: issue.GetState() == "closed"}
}

// Issue reads an issue that the user has named.
func (c *Client) Issue(ctx context.Context, number int) (Issue, error) {
	var issue *github.Issue
	err := c.do(ctx, fmt.Sprintf("read issue #%d", number), func() (err error) {
		issue, _, err = c.sdk().Issues.Get(ctx, c.repo.Owner, c.repo.Name, number)
		if err == nil && issue.IsPullRequest() {
			return fmt.Errorf("it is a pull request. To work on it, run: tenon follow %d", number)
		}
		if err == nil && issue.GetNumber() != number {
			return fmt.Errorf("it was moved to %s", issue.GetHTMLURL())
		}
		return err
	})
	if err != nil {
		return Issue{}, err
	}
	return issueOf(issue), nil
}

// Issues lists the open issues to which a person with write access has given the label, oldest first. With commas,
// that must hold for each label named.
func (c *Client) Issues(ctx context.Context, label string) ([]Issue, error) {
	var labels []string
	for name := range strings.SplitSeq(label, ",") {
		if name = strings.TrimSpace(name); name != "" {
			labels = append(labels, name)
		}
	}
	if labels == nil {
		return nil, errors.New("the label is empty, which would select every issue")
	}
	found, err := fetchAllPages(ctx, c, fmt.Sprintf("list issues labelled %q", label), func(at page) ([]*github.Issue, *github.Response, error) {
		return c.sdk().Issues.ListByRepo(ctx, c.repo.Owner, c.repo.Name, &github.IssueListByRepoOptions{
			State: "open", Labels: labels, Sort: "created", Direction: "asc",
			ListOptions: at.ListOptions, ListCursorOptions: github.ListCursorOptions{After: at.after},
		})
	})
	if err != nil {
		return nil, err
	}
	var issues []Issue
	// An issue labelled meanwhile shifts the pages, and another then comes twice.
	seen := map[int]bool{}
	for _, listed := range found {
		issue := issueOf(listed)
		if listed.IsPullRequest() || seen[issue.Number] {
			continue
		}
		seen[issue.Number] = true
		isGiven, err := c.vet(ctx, &issue, labels)
		if err != nil {
			return nil, err
		}
		if isGiven {
			issues = append(issues, issue)
		}
	}
	return issues, nil
}

// vet reports whether writers put on the labels, and sets the issue's Objection. The history is read after the
// text, so it has every edit that the text shows.
func (c *Client) vet(ctx context.Context, issue *Issue, labels []string) (isGiven bool, err error) {
	events, err := fetchAllPages(ctx, c, fmt.Sprintf("read the history of #%d", issue.Number), func(at page) ([]*github.IssueEvent, *github.Response, error) {
		return c.sdk().Issues.ListIssueEvents(ctx, c.repo.Owner, c.repo.Name, issue.Number, &at.ListOptions)
	})
	if err != nil {
		return false, err
	}
	slices.SortStableFunc(events, func(a, b *github.IssueEvent) int { return a.GetCreatedAt().Compare(b.GetCreatedAt().Time) })
	labelling := 0
	for _, label := range labels {
		i := lastLabelling(events, label)
		if i < 0 {
			return false, nil
		}
		if writes, err := c.isWriterAccount(ctx, events[i].GetActor()); !writes {
			return false, err
		}
		labelling = max(labelling, i)
	}
	editors, err := c.editorsSince(ctx, *issue, events[labelling:])
	if err != nil {
		return false, err
	}
	for _, editor := range editors {
		writes, err := c.isWriter(ctx, editor)
		if err != nil {
			return false, err
		}
		if !writes {
			issue.Objection = fmt.Sprintf("%s, who has no write access, edited it after it was labelled. Read it, then take the label off and put it on again",
				cmp.Or(editor, "a deleted account"))
			break
		}
	}
	return true, nil
}

func lastLabelling(events []*github.IssueEvent, label string) int {
	for i, e := range slices.Backward(events) {
		if e.GetEvent() == "labeled" && strings.EqualFold(e.GetLabel().GetName(), label) {
			return i
		}
	}
	return -1
}

// GitHub keeps 100 edits of a text.
const editsQuery = `query IssueEdits($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    issue(number: $number) { userContentEdits(first: 100) { nodes { editedAt editor { login } } } }
  }
}`

// edit is a change of an issue's text. Editor is empty for an account that was deleted.
type edit struct {
	EditedAt time.Time
	Editor   struct{ Login string }
}

// issueVersion is an issue's body under one labelling.
type issueVersion struct {
	labelling int64
	body      [sha256.Size]byte
}

// editorsSince lists who changed the title or the body from the first of the events on.
func (c *Client) editorsSince(ctx context.Context, issue Issue, events []*github.IssueEvent) ([]string, error) {
	version := issueVersion{events[0].GetID(), sha256.Sum256([]byte(issue.Body))}
	edits, err := c.edits.load(version, forever, func() ([]edit, error) {
		var data struct {
			Repository struct {
				Issue struct{ UserContentEdits struct{ Nodes []edit } }
			}
		}
		err := c.do(ctx, fmt.Sprintf("read the edits of #%d", issue.Number), func() error {
			return c.graphQL(ctx, editsQuery, c.about(issue.Number), &data)
		})
		return data.Repository.Issue.UserContentEdits.Nodes, err
	})
	var editors []string
	for _, e := range edits {
		// Times are in whole seconds, so an edit in the second of the labelling may have followed it.
		if !e.EditedAt.Before(events[0].GetCreatedAt().Time) {
			editors = append(editors, e.Editor.Login)
		}
	}
	for _, e := range events {
		if e.GetEvent() == "renamed" {
			editors = append(editors, e.GetActor().GetLogin())
		}
	}
	return editors, err
}

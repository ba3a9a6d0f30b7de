package forge

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/google/go-github/v93/github"
)

// State is the result of CI. Of a commit's checks, the one whose state comes last in this list decides.
type State int

// The states.
const (
	// None means that nothing has reported, as is also the case just after a push.
	None State = iota
	Green
	// Outage means that a check ended with no verdict on the code.
	Outage
	Pending
	Red
)

func (s State) String() string { return [...]string{"none", "green", "outage", "pending", "red"}[s] }

// CI is what check runs and commit statuses say of a commit.
type CI struct {
	State State
	// Failed names the checks that make the state Red or Outage, sorted.
	Failed []string
}

// CI reads the present result for a commit.
func (c *Client) CI(ctx context.Context, sha string) (CI, error) {
	what := fmt.Sprintf("read the checks of %.12s", sha)
	runs, err := fetchAllPages(ctx, c, what, func(at page) ([]*github.CheckRun, *github.Response, error) {
		list, resp, err := c.sdk().Checks.ListCheckRunsForRef(ctx, c.repo.Owner, c.repo.Name, sha, &github.ListCheckRunsOptions{ListOptions: at.ListOptions})
		return list.GetCheckRuns(), resp, err
	})
	if err != nil {
		return CI{}, err
	}
	statuses, err := fetchAllPages(ctx, c, what, func(at page) ([]*github.RepoStatus, *github.Response, error) {
		combined, resp, err := c.sdk().Repositories.GetCombinedStatus(ctx, c.repo.Owner, c.repo.Name, sha, &at.ListOptions)
		return combined.GetStatuses(), resp, err
	})
	if err != nil {
		return CI{}, err
	}
	var ci CI
	for _, run := range latest(runs) {
		ci.add(run.GetName(), runState(run))
	}
	// The combined state is of no use: it reads "pending" when there are no statuses.
	for _, s := range statuses {
		ci.add(s.GetContext(), stateOf(s.GetState()))
	}
	slices.Sort(ci.Failed)
	ci.Failed = slices.Compact(ci.Failed)
	return ci, nil
}

func (ci *CI) add(name string, state State) {
	if state > ci.State {
		*ci = CI{State: state}
	}
	if state == ci.State && (state == Red || state == Outage) {
		ci.Failed = append(ci.Failed, name)
	}
}

// latest drops the runs that a later one of the same name replaces. Two workflows may each have a job called
// "test", so a run in another suite replaces only one that gave no verdict.
func latest(runs []*github.CheckRun) []*github.CheckRun {
	slices.SortFunc(runs, func(a, b *github.CheckRun) int { return cmp.Compare(b.GetID(), a.GetID()) })
	suites := map[string][]int64{}
	return slices.DeleteFunc(runs, func(run *github.CheckRun) bool {
		later := suites[run.GetName()]
		suite := run.GetCheckSuite().GetID()
		suites[run.GetName()] = append(later, suite)
		return slices.Contains(later, suite) || len(later) > 0 && runState(run) == Outage
	})
}

func runState(run *github.CheckRun) State {
	if run.GetStatus() != "completed" {
		return Pending
	}
	return stateOf(run.GetConclusion())
}

// stateOf reads a run's conclusion or a status's state. One that it does not know is never green.
func stateOf(result string) State {
	switch result {
	case "success", "neutral", "skipped":
		return Green
	case "pending":
		return Pending
	case "failure", "action_required":
		return Red
	}
	return Outage
}

package forge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"
)

// State is the result of CI. Of a commit's checks, the one whose state comes last in this list decides.
type State int

// The states.
const (
	// None means that nothing has reported, as is also the case just after a push, or that all was skipped.
	None State = iota
	Green
	// Outage means that a check ended with no verdict on the code.
	Outage
	Red
	Pending
)

func (s State) String() string { return [...]string{"none", "green", "outage", "red", "pending"}[s] }

// CI is what workflow runs, check runs and commit statuses say of a commit.
type CI struct {
	State State
	// Failed names the checks that make the state Red or Outage, sorted.
	Failed []string
	// Jobs are those checks, sorted by name. Two workflows may each have a job of one name.
	Jobs []Job
}

// Job is a job of GitHub Actions, another app's check run, or a commit status.
type Job struct {
	Name, URL string
	// WasRerun is set if its workflow run is past the first attempt. CanRerun is set for a job of GitHub Actions.
	WasRerun, CanRerun bool

	id, run int64
	attempt int
	// output is what a check without a log says of itself.
	output string
}

// CI reads the present result for a commit. A token that may not read check runs, as a fine-grained one may not,
// sees GitHub Actions and commit statuses.
func (c *Client) CI(ctx context.Context, sha string) (CI, error) {
	what := fmt.Sprintf("read the checks of %.12s", sha)
	var ci CI
	covered, err := c.addWorkflows(ctx, what, sha, &ci)
	if err != nil {
		return CI{}, err
	}
	runs, err := fetchAllPages(ctx, c, what, func(at page) ([]*github.CheckRun, *github.Response, error) {
		list, resp, err := c.sdk().Checks.ListCheckRunsForRef(ctx, c.repo.Owner, c.repo.Name, sha, &github.ListCheckRunsOptions{ListOptions: at.ListOptions})
		if isForbidden(err) {
			return nil, resp, nil
		}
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
	for _, run := range latest(slices.DeleteFunc(runs, covered.has)) {
		said := run.GetOutput()
		output := strings.Join([]string{said.GetTitle(), said.GetSummary(), said.GetText()}, "\n")
		ci.add(Job{Name: run.GetName(), URL: run.GetHTMLURL(), output: output}, runState(run))
	}
	// The combined state is of no use: it reads "pending" when there are no statuses.
	for _, s := range statuses {
		ci.add(Job{Name: s.GetContext(), URL: s.GetTargetURL(), output: s.GetDescription()}, stateOf(s.GetState()))
	}
	slices.SortStableFunc(ci.Jobs, func(a, b Job) int { return cmp.Compare(a.Name, b.Name) })
	for _, job := range ci.Jobs {
		ci.Failed = append(ci.Failed, job.Name)
	}
	ci.Failed = slices.Compact(ci.Failed)
	return ci, nil
}

func (ci *CI) add(job Job, state State) {
	if state > ci.State {
		*ci = CI{State: state}
	}
	if state == ci.State && (state == Red || state == Outage) {
		ci.Jobs = append(ci.Jobs, job)
	}
}

// latest drops the runs that a later one of the same name replaces. Two apps may each have a check called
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

func runState(run *github.CheckRun) State { return progress(run.GetStatus(), run.GetConclusion()) }

func progress(status, conclusion string) State {
	if status != "completed" {
		return Pending
	}
	return stateOf(conclusion)
}

// stateOf reads a run's conclusion or a status's state. One that it does not know is never green.
func stateOf(result string) State {
	switch result {
	case "skipped":
		return None
	case "success", "neutral":
		return Green
	case "pending":
		return Pending
	case "failure", "action_required":
		return Red
	}
	return Outage
}

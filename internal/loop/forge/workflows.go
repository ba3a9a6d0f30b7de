package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-github/v93/github"
)

// testingEvents start the workflows that judge a commit. Those of schedules, issues and comments are filed under
// the default branch's tip too, but say nothing about it.
var testingEvents = []string{"push", "pull_request", "pull_request_target", "merge_group", "workflow_dispatch"}

// coverage says which check runs the workflow runs have accounted for. It maps a check suite to the names of its
// jobs, or to nil for all of it. A job may add check runs of its own, which are not jobs.
type coverage map[int64][]string

func (c coverage) has(run *github.CheckRun) bool {
	names, found := c[run.GetCheckSuite().GetID()]
	return found && (names == nil || slices.Contains(names, run.GetName()))
}

// addWorkflows adds the results of GitHub Actions. A workflow run exists from the moment that it is queued, long
// before the check runs of its jobs.
func (c *Client) addWorkflows(ctx context.Context, what, sha string, ci *CI) (coverage, error) {
	runs, err := fetchAllPages(ctx, c, what, func(at page) ([]*github.WorkflowRun, *github.Response, error) {
		list, resp, err := c.sdk().Actions.ListRepositoryWorkflowRuns(ctx, c.repo.Owner, c.repo.Name, &github.ListWorkflowRunsOptions{HeadSHA: sha, ListOptions: at.ListOptions})
		// A server without Actions lacks the route.
		return list.GetWorkflowRuns(), resp, unless(err, http.StatusNotFound)
	})
	covered := coverage{}
	for _, run := range runs {
		covered[run.GetCheckSuiteID()] = nil
	}
	runs = slices.DeleteFunc(runs, func(run *github.WorkflowRun) bool {
		return !slices.Contains(testingEvents, run.GetEvent()) || strconv.FormatInt(run.GetID(), 10) == c.ownRun
	})
	for _, run := range runs {
		if slices.ContainsFunc(runs, func(other *github.WorkflowRun) bool { return replaces(other, run) }) {
			continue
		}
		if covered[run.GetCheckSuiteID()], err = c.addJobs(ctx, what, run, ci); err != nil {
			return nil, err
		}
	}
	return covered, err
}

func workflowState(run *github.WorkflowRun) State {
	switch run.GetConclusion() {
	case "action_required": // It waits for a person to let it start.
		return Outage
	case "startup_failure": // The workflow's file is wrong.
		return Red
	}
	return progress(run.GetStatus(), run.GetConclusion())
}

// replaces reports whether one run of a workflow makes another needless: it is newer and for the same cause, or the
// other was cancelled, as a concurrency group does when a push and its pull request each start one.
func replaces(run, other *github.WorkflowRun) bool {
	state := workflowState(run)
	if run.GetWorkflowID() != other.GetWorkflowID() || state == None || state == Outage {
		return false
	}
	sameCause := run.GetEvent() == other.GetEvent() && run.GetHeadBranch() == other.GetHeadBranch()
	return other.GetConclusion() == "cancelled" || sameCause && run.GetID() > other.GetID()
}

// addJobs adds the result of one workflow run, and returns the names of its jobs if it has ended.
func (c *Client) addJobs(ctx context.Context, what string, run *github.WorkflowRun, ci *CI) (names []string, err error) {
	state := workflowState(run)
	whole := Job{
		Name: run.GetName(), URL: run.GetHTMLURL(), WasRerun: run.GetRunAttempt() > 1, run: run.GetID(), attempt: run.GetRunAttempt(),
		output: fmt.Sprintf("The workflow %s ended as %q with no failed job. Its file may be invalid, or it may wait for approval.", run.GetPath(), run.GetConclusion()),
	}
	if state == Pending || state == None {
		ci.add(whole, state)
		return nil, nil
	}
	jobs, err := fetchAllPages(ctx, c, what, func(at page) ([]*github.WorkflowJob, *github.Response, error) {
		list, resp, err := c.sdk().Actions.ListWorkflowJobs(ctx, c.repo.Owner, c.repo.Name, run.GetID(), &github.ListWorkflowJobsOptions{ListOptions: at.ListOptions})
		return list.GetJobs(), resp, err
	})
	worst := None
	for _, job := range jobs {
		names = append(names, job.GetName())
		jobState := progress(job.GetStatus(), job.GetConclusion())
		if state == Green { // A job with continue-on-error may have failed.
			jobState = min(jobState, Green)
		}
		worst = max(worst, jobState)
		ci.add(Job{
			Name: job.GetName(), URL: cmp.Or(job.GetHTMLURL(), whole.URL), WasRerun: whole.WasRerun, CanRerun: true,
			id: job.GetID(), run: whole.run, attempt: whole.attempt,
		}, jobState)
	}
	if state != Green && worst <= Green {
		ci.add(whole, state)
	}
	return names, err
}

// Rerun starts the failed jobs of the job's workflow run again, since GitHub takes one rerun at a time for a run.
// It does nothing if that has happened since CI gave the job.
func (c *Client) Rerun(ctx context.Context, job Job) error {
	return c.do(ctx, "rerun "+job.Name, func() error {
		if !job.CanRerun {
			return errors.New("only a job of GitHub Actions can be rerun")
		}
		run, _, err := c.sdk().Actions.GetWorkflowRunByID(ctx, c.repo.Owner, c.repo.Name, job.run)
		if err != nil || run.GetRunAttempt() > job.attempt || run.GetStatus() != "completed" {
			return err
		}
		_, err = c.sdk().Actions.RerunFailedJobsByID(ctx, c.repo.Owner, c.repo.Name, job.run)
		if _, message := answer(err); strings.Contains(message, "already running") {
			return nil
		}
		return err
	})
}

package forgetest

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// workflowRun holds the jobs of one Suite of a commit.
type workflowRun struct {
	id, suite, attempt int
	sha                string
}

// A run's ID is also that of its check suite, and so starts above those of other apps. A job's ID is its run's
// times jobsPerRun, plus its place in the run.
const firstRunID, jobsPerRun = 1000, 1000

// Reruns counts the reruns of workflow runs.
func (s *Server) Reruns() int { return int(s.reruns.Load()) }

func (s *Server) runOf(sha string, suite int) *workflowRun {
	for _, run := range s.runs {
		if run.sha == sha && run.suite == suite {
			return run
		}
	}
	run := &workflowRun{id: firstRunID + len(s.runs), suite: suite, attempt: 1, sha: sha}
	s.runs = append(s.runs, run)
	return run
}

// jobsOf gives the last job of each name.
func (s *Server) jobsOf(run *workflowRun) (jobs []Check) {
	for _, c := range s.checksOf(run.sha, false) {
		if c.Actions && c.Suite == run.suite {
			jobs = append(slices.DeleteFunc(jobs, func(earlier Check) bool { return earlier.Name == c.Name }), c)
		}
	}
	return jobs
}

// runByID returns nil if there is no such run, or it has lost its jobs.
func (s *Server) runByID(id int) *workflowRun {
	if i := id - firstRunID; i >= 0 && i < len(s.runs) && s.jobsOf(s.runs[i]) != nil {
		return s.runs[i]
	}
	return nil
}

// onRun gives a handler the workflow run that the path names.
func (s *Server) onRun(handle func(*http.Request, *workflowRun) reply) handler {
	return func(r *http.Request) reply {
		if run := s.runByID(pathNumber(r, "run_id")); run != nil {
			return handle(r, run)
		}
		return notFound()
	}
}

func runResult(jobs []Check) string {
	for _, result := range []string{"pending", "queued", "startup_failure", "action_required", "failure", "timed_out", "cancelled", "success"} {
		if slices.ContainsFunc(jobs, func(job Check) bool { return job.Result == result }) {
			return result
		}
	}
	return jobs[0].Result
}

func (s *Server) runJSON(run *workflowRun) object {
	jobs := s.jobsOf(run)
	name := cmp.Or(jobs[0].Workflow, fmt.Sprint("workflow", run.suite))
	fields := dated(0, object{
		"name": name, "display_title": name, "path": ".github/workflows/" + name + ".yml", "workflow_id": crc32.ChecksumIEEE([]byte(name)),
		"event": cmp.Or(jobs[0].Event, "push"), "head_sha": run.sha, "run_number": run.id, "run_attempt": run.attempt, "check_suite_id": run.id,
		"html_url": fmt.Sprintf("%s/actions/runs/%d", webURL, run.id),
	})
	maps.Copy(fields, progress(runResult(jobs)))
	with(fields, nil, "head_branch head_commit pull_requests")
	with(fields, repository(1, Owner), "repository head_repository")
	return resource(run.id, fields, "jobs logs check_suite artifacts cancel rerun workflow")
}

// listRuns lists the runs of a commit or, if none is named, of the default branch's tip.
func (s *Server) listRuns(r *http.Request) reply {
	sha := r.FormValue("head_sha")
	afresh := sha != "" && cmp.Or(r.FormValue("page"), "1") == "1"
	if sha == "" {
		sha = s.branches()[s.defaultBranch]
	}
	s.checksOf(sha, afresh)
	var list []object
	for _, run := range slices.Backward(s.runs) {
		if run.sha == sha && s.jobsOf(run) != nil {
			list = append(list, s.runJSON(run))
		}
	}
	return paged(r, list, "workflow_runs", nil)
}

func (s *Server) getRun(_ *http.Request, run *workflowRun) reply { return ok(s.runJSON(run)) }

func (s *Server) listJobs(r *http.Request, run *workflowRun) reply {
	var list []object
	for i, job := range s.jobsOf(run) {
		if job.isUnstarted() {
			continue
		}
		id := run.id*jobsPerRun + i
		fields := object{
			"name": job.Name, "run_id": run.id, "run_attempt": run.attempt, "head_sha": run.sha, "labels": []string{},
			"html_url": fmt.Sprintf("%s/actions/runs/%d/job/%d", webURL, run.id, id),
		}
		maps.Copy(fields, progress(job.Result))
		with(fields, moment(0).String(), "created_at started_at")
		with(fields, nil, "completed_at workflow_name head_branch runner_id runner_name runner_group_id runner_group_name")
		list = append(list, resource(id, fields, "run check_run"))
	}
	return paged(r, list, "jobs", nil)
}

func (s *Server) rerun(_ *http.Request, run *workflowRun) reply {
	switch runResult(s.jobsOf(run)) {
	case "pending", "queued":
		return refuse(http.StatusForbidden, "This workflow is already running")
	case "success", "skipped", "startup_failure":
		return refuse(http.StatusForbidden, "This workflow run cannot be retried")
	}
	run.attempt++
	s.reruns.Add(1)
	return reply{status: http.StatusCreated, body: object{}}
}

// redirectToLog sends the client to another host, as GitHub does.
func (s *Server) redirectToLog(r *http.Request) reply {
	id := pathNumber(r, "job_id")
	run := s.runByID(id / jobsPerRun)
	if run == nil || id%jobsPerRun >= len(s.jobsOf(run)) {
		return notFound()
	}
	path := fmt.Sprint("/", id)
	s.logs[path] = runnerLog(s.jobsOf(run)[id%jobsPerRun])
	return reply{status: http.StatusFound, header: map[string]string{"Location": s.logsURL + path + "?sig=madeUpSignature"}}
}

func (s *Server) serveLog(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Header.Get("Authorization") != "" {
		s.t.Errorf("forgetest: the token was sent to the host that stores logs")
	}
	_, _ = io.WriteString(w, s.logs[r.URL.Path])
}

// runnerLog frames a job's output as a runner does.
func runnerLog(job Check) string {
	if strings.Contains(job.Log, "##[") {
		return job.Log
	}
	text := "Current runner version: '2.330.0'\n##[group]Run actions/checkout@v5\nwith:\n  fetch-depth: 1\n##[endgroup]\nSyncing repository\n" +
		"##[group]Run " + job.Name + "\n\x1b[36;1m" + job.Name + "\x1b[0m\nshell: /usr/bin/bash -e {0}\n##[endgroup]\n" + strings.TrimRight(job.Log, "\n") + "\n"
	if job.Result == "failure" {
		text += "##[error]Process completed with exit code 1.\n"
	}
	var log strings.Builder
	log.WriteString("\ufeff")
	for line := range strings.Lines(text + "Post job cleanup.\nCleaning up orphan processes\n") {
		log.WriteString("2026-01-01T00:00:00.0000000Z " + line)
	}
	return log.String()
}

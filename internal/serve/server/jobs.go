package server

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/run/role"
)

func jobBranch(id string) string { return "tenon/job-" + id }

// jobRef names the git ref that keeps the result of an executor's job until the planner has taken it.
func jobRef(id string) string { return "jobs/" + id }

func (s *Server) repository(ctx context.Context) (*worktree.Repository, error) {
	return worktree.OpenRepository(ctx, s.Dir, s.store.Dir)
}

func (s *Server) createJob(w http.ResponseWriter, r *http.Request) error {
	var job role.Job
	if err := readBody(w, r, &job); err != nil {
		return err
	}
	switch {
	case job.Role != s.role():
		return wrongRole("this server is the %s, and the job is for the role %.40q; check the planner's --executor-url and --critic-url", s.role(), job.Role)
	case idempotencyKey(r) == "":
		return badRequest("a job needs an Idempotency-Key, which names it")
	case strings.TrimSpace(job.Task) == "":
		return badRequest("the task is empty")
	case job.MaxCostUSD < 0 || job.MaxTokens < 0:
		return badRequest("max_cost_usd and max_tokens must be above 0, or left out")
	case job.Role == role.Critic && job.Work == "":
		return badRequest("work is missing; a critic needs the commit to judge")
	case job.Rules != nil && (job.Rules.Task == "" || len(job.Rules.Paths) == 0):
		return badRequest("rules need a task and its paths")
	}
	id, err := s.startRunOnce(r, job, func() (*run.Run, error) { return s.startJob(r, role.JobID(idempotencyKey(r)), job) })
	if err != nil {
		return err
	}
	w.Header().Set("Location", "/v1/jobs/"+id)
	return s.replyWithJob(w, r, http.StatusAccepted, id)
}

func (s *Server) startJob(r *http.Request, id string, job role.Job) (*run.Run, error) {
	ctx := context.WithoutCancel(r.Context())
	repo, err := s.repository(ctx)
	if err != nil {
		return nil, err
	}
	task := run.Task{ID: id, Text: job.Task, Dir: s.Dir, Blueprint: s.Blueprints[0], Lane: run.Lane{Branch: jobBranch(id), Base: job.Base}}
	commits := []string{job.Base}
	if job.Work != "" {
		task.Lane.Work = &event.Patch{From: job.Base, To: job.Work}
		commits = append(commits, job.Work)
	}
	for _, commit := range commits {
		if known, err := repo.HasCommit(ctx, commit); err != nil || !known {
			return nil, errors.Join(err, badRequest("%.64q is not the full id of a commit here; all three roles must work on one repository", commit))
		}
	}
	if rules := job.Rules; rules != nil {
		task.Lane.Rules = &event.LaneRules{Task: rules.Task, Paths: rules.Paths, Kind: rules.Kind, TDD: rules.TDD, Decides: rules.Decides}
		task.Blueprint = task.Blueprint.WithDecisions()
	}
	options, err := s.optionsOf(r, choices{}, s.jobFlags(job))
	if err != nil {
		return nil, err
	}
	// An earlier try may have been cut off before the job was stored, or have been made on a disk that is lost.
	if err := repo.Discard(ctx, s.store.Dir, id, jobBranch(id)); err != nil {
		return nil, err
	}
	return s.Host.Start(ctx, task, options)
}

func (s *Server) jobFlags(job role.Job) map[string]string {
	flags := map[string]string{"require": string(job.Require)}
	if job.MaxCostUSD > 0 && job.MaxCostUSD < s.Settings.MaxCost {
		flags["max_cost"] = strconv.FormatFloat(job.MaxCostUSD, 'f', -1, 64)
	}
	if job.MaxTokens > 0 && job.MaxTokens < s.Settings.MaxTokens {
		flags["max_tokens"] = strconv.FormatInt(job.MaxTokens, 10)
	}
	if job.Check != "" && s.Settings.Check == "" {
		flags["check"] = job.Check
	}
	return flags
}

func (s *Server) showJob(w http.ResponseWriter, r *http.Request, id string) error {
	return s.replyWithJob(w, r, http.StatusOK, id)
}

func (s *Server) replyWithJob(w http.ResponseWriter, r *http.Request, code int, id string) (err error) {
	status := role.Status{Role: s.role(), Version: s.Host.Version, Gated: s.Blueprints[0].GatesProof()}
	if status.Receipt, err = s.receipt(id); err != nil {
		return err
	}
	if tree := status.Receipt.Worktree; status.Role == role.Executor && status.Ended() && tree != nil {
		if status.Commit, err = s.keepResult(r.Context(), id, *tree); err != nil {
			return conflict("the files of job %s cannot be handed over: %v", id, err)
		}
	}
	return reply(w, code, status)
}

// keepResult commits a job's worktree, points the job's ref at the commit, and returns that. It returns "" for a job that has been released.
func (s *Server) keepResult(ctx context.Context, id string, tree event.Worktree) (string, error) {
	defer s.runLocks.Lock(id)()
	if _, err := os.Stat(tree.Path); errors.Is(err, os.ErrNotExist) {
		return "", nil
	}
	repo, err := s.repository(ctx)
	if err != nil {
		return "", err
	}
	work, err := worktree.Save(ctx, tree)
	if err != nil {
		return "", err
	}
	return work.To, repo.Keep(ctx, jobRef(id), work.To)
}

// releaseJob removes all of a job but its journal.
func (s *Server) releaseJob(w http.ResponseWriter, r *http.Request, id string) error {
	defer s.runLocks.Lock(id)()
	receipt, err := s.receipt(id)
	if err != nil {
		return err
	}
	if receipt.Worktree == nil || receipt.Worktree.Branch != jobBranch(id) {
		return conflict("run %s is no job", id)
	}
	if receipt.Status != event.Stopped && !(role.Status{Receipt: receipt}).Ended() {
		return conflict("job %s is %s; stop it first", id, receipt.Status)
	}
	ctx := context.WithoutCancel(r.Context())
	repo, err := s.repository(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(worktree.Remove(ctx, *receipt.Worktree), repo.Keep(ctx, jobRef(id), "")); err != nil {
		return err
	}
	return reply(w, http.StatusOK, receipt)
}

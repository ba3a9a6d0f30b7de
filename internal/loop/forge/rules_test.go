package forge

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/testkit/forgetest"
)

type (
	settings   = forgetest.Settings
	protection = forgetest.Protection
)

func TestCheckFindsWhatWouldBlockLater(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	check := func(needs Needs) error { return r.Check(t.Context(), needs) }
	all := Needs{Base: "main", Merges: true, ReadsCI: true}
	r.hub.Configure(settings{FineGrained: true})
	r.fails(check(all), "may not read the checks of other apps")
	r.hub.SetCI(func(string) []forgetest.Check {
		return []forgetest.Check{{Name: "test", Result: "success", Actions: true}}
	})
	r.ok(check(all))
	r.fails(check(Needs{Base: "release/1", Merges: true}), "no branch release/1")
	r.remote("branch", "release/1", "main")
	r.ok(check(Needs{Base: "release/1", Merges: true, ReadsCI: true}))
	r.hub.Protect("release/1", protection{Ruleset: true, Methods: []string{"rebase"}, Signatures: true})
	r.fails(check(Needs{Base: "release/1", Merges: true}), "requires signed commits")
	for _, permission := range []string{"actions=read", "statuses=read", "contents=write", "pull_requests=write"} {
		r.hub.Configure(settings{FineGrained: true, Lacks: permission})
		r.fails(check(all), "needs the permissions "+permission)
	}
	r.hub.Configure(settings{NoSquashMerge: true})
	for want, rules := range map[string]protection{
		"requires signed commits": {Signatures: true, Linear: true},
		"allow none":              {Ruleset: true, Methods: []string{"squash"}},
		"linear history":          {Ruleset: true, Methods: []string{"merge"}, Linear: true},
	} {
		r.hub.Protect("main", rules)
		r.fails(check(all), want)
	}
	r.hub.Protect("main", protection{Ruleset: true, Signatures: true})
	r.ok(check(all))
	r.fails(check(Needs{Merges: true, Unsigned: true}), "unsigned commit")
	r.equal(len(r.hub.Pulls()), 0)
}

func TestMergePicksAnAllowedMethod(t *testing.T) {
	const message = "Subject\n\nWhy.\n\nTrailer: kept"
	for i, tc := range []struct {
		settings settings
		rules    protection
		commits  int
		want     string
	}{
		{settings{}, protection{}, 1, "rebase"},
		{settings{}, protection{}, 2, "squash"},
		{settings{SquashOnly: true}, protection{}, 1, "squash"},
		{settings{Admin: true}, protection{Signatures: true}, 1, "squash"},
		{settings{}, protection{Ruleset: true, Methods: []string{"merge"}}, 1, "merge"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.hub.Configure(tc.settings)
			r.hub.Protect("main", tc.rules)
			issue := r.hub.AddIssue("Title", "")
			for n := range tc.commits {
				r.push("x", "a", fmt.Sprint(n))
			}
			pull, err := r.EnsurePull(t.Context(), NewPull{Head: "x", Base: "main", Title: "Title", Body: "Closes #1"})
			r.ok(err)
			sha, err := r.Merge(t.Context(), pull.Number, pull.HeadSHA, message)
			r.ok(err)
			r.equal([]any{r.hub.Pulls()[0].Method, r.hub.IsOpen(issue)}, []any{tc.want, false})
			r.equal(r.remote("log", "-1", "--format=%B", sha) == message, tc.want != "rebase")
		})
	}
}

func (r *rig) pull(number int) Pull {
	r.t.Helper()
	pull, err := r.Pull(r.t.Context(), number)
	r.ok(err)
	return pull
}

func TestMergeQueue(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.hub.Configure(settings{MergeQueue: true})
	head := r.propose("x").HeadSHA
	merge := func() error {
		_, err := r.Merge(t.Context(), 1, head, "")
		return err
	}
	r.hub.Protect("main", protection{Reviews: 1})
	r.fails(merge(), "refused: Pull request At least 1 approving review")
	r.hub.Protect("main", protection{})
	for range 2 {
		r.equal(errors.Is(merge(), ErrQueued), true)
	}
	r.equal(r.pull(1).Queued, true)
	r.hub.Dequeue(1, "failed checks")
	r.fails(merge(), "removed from the merge queue: failed checks")
	r.equal([]any{r.pull(1).Queued, r.hub.Enqueued(1)}, []any{false, 1})
	head = r.push("x", "a", "mended")
	r.equal(errors.Is(merge(), ErrQueued), true)
	r.hub.RunQueue()
	r.equal(r.pull(1).MergeSHA, r.remote("rev-parse", "main"))
}

func TestWhatAPullRequestShows(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.propose("x")
	r.hub.Protect("main", protection{Reviews: 1, UpToDate: true})
	flags := func() string {
		pull := r.pull(1)
		return fmt.Sprint(pull.OpenedByTenon, pull.Blocked, pull.Behind, pull.Conflicts)
	}
	r.equal(flags(), "true true false false")
	r.push("main", "b", "1")
	r.equal(flags(), "true false true false")
	r.push("main", "a", "other")
	r.equal(flags(), "true false false true")
	charged := r.hub.Charged()
	flags()
	r.equal(r.hub.Charged(), charged)

	marked := r.hub.Pulls()[0].Body
	r.hub.EditIssueAs("ann", 1, marked+"My note")
	kept, err := r.EnsurePull(t.Context(), NewPull{Head: "x", Base: "main", Title: "Title", Body: "New"})
	r.ok(err)
	r.equal([]any{kept.Body, kept.OpenedByTenon}, []any{"My note", true})

	r.hub.Close(1)
	for login, body := range map[string]string{"stranger": marked, forgetest.Login: "By hand"} {
		n := r.hub.OpenPull(login, "x", "main", "Title", body)
		pull, found, err := r.PullFor(t.Context(), "x")
		r.ok(err)
		r.equal([]any{found, pull.Number, pull.OpenedByTenon}, []any{true, n, false})
		r.hub.SetFromFork(n)
		r.equal(r.pull(n).FromFork, true)
	}
	pull, _, err := r.PullFor(t.Context(), "x")
	r.ok(err)
	_, found, err := r.PullFor(t.Context(), "none")
	r.ok(err)
	r.equal([]any{pull.Number, found}, []any{1, false})
}

func TestWorkflowRuns(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	sha := r.remote("rev-parse", "main")
	// Each is a job in a run of its own, as WORKFLOW=RESULT or WORKFLOW=RESULT=EVENT.
	for runs, want := range map[string]string{
		"labeler=skipped":                        "none []",
		"labeler=skipped test=queued":            "pending []",
		"lint=success test=queued":               "pending []",
		"lint=failure test=pending":              "pending []",
		"lint=failure test=success":              "red [lint]",
		"test=success tenon=pending=issues":      "green []",
		"test=success nightly=failure=schedule":  "green []",
		"test=failure test=success":              "green []",
		"test=failure test=skipped":              "red [test]",
		"test=failure test=success=pull_request": "red [test]",
		"test=success test=cancelled":            "green []",
		"lint=success test=action_required":      "outage [test]",
		"test=startup_failure":                   "red [test]",
	} {
		r.hub.SetCI(func(string) (list []forgetest.Check) {
			for i, run := range strings.Fields(runs) {
				parts := strings.Split(run+"=", "=")
				list = append(list, forgetest.Check{Name: parts[0], Workflow: parts[0], Result: parts[1], Event: parts[2], Suite: i, Actions: true})
			}
			return list
		})
		for _, fineGrained := range []bool{false, true} {
			r.hub.Configure(settings{FineGrained: fineGrained})
			ci, err := r.CI(t.Context(), sha)
			if got := fmt.Sprint(ci.State, ci.Failed); err != nil || got != want {
				t.Errorf("%s, fine-grained %v: got %s, %v; want %s", runs, fineGrained, got, err, want)
			}
		}
	}
}

func TestLogsAndReruns(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.hub.SetCI(func(string) []forgetest.Check {
		return []forgetest.Check{
			{Name: "a", Result: "failure", Actions: true, Log: "\x1b[31mboom\x1b[0m " + forgetest.Token},
			{Name: "b", Result: "failure", Actions: true, AfterRerun: "success"},
			{Name: "c", Result: "failure", Log: "output"},
			{Name: "d", Result: "failure", Status: true, Log: "description"},
		}
	})
	ci, err := r.CI(t.Context(), r.remote("rev-parse", "main"))
	r.ok(err)
	r.equal(ci.Failed, []string{"a", "b", "c", "d"})
	for i, want := range map[int]string{0: "Run a\na\nboom ***\n##[error]Process completed with exit code 1.", 2: "output", 3: "description"} {
		log, err := r.JobLog(t.Context(), ci.Jobs[i], 1000)
		r.ok(err)
		r.equal([]any{log, ci.Jobs[i].CanRerun, ci.Jobs[i].WasRerun}, []any{want, i == 0, false})
	}
	r.hub.Inject(forgetest.Fault{On: "/rerun", After: true})
	for _, i := range []int{0, 1, 0} {
		r.ok(r.Rerun(t.Context(), ci.Jobs[i]))
	}
	r.fails(r.Rerun(t.Context(), ci.Jobs[2]), "only a job of GitHub Actions")
	ci, err = r.CI(t.Context(), r.remote("rev-parse", "main"))
	r.ok(err)
	r.equal([]any{r.hub.Reruns(), ci.Failed, ci.Jobs[0].WasRerun}, []any{1, []string{"a", "c", "d"}, true})
}

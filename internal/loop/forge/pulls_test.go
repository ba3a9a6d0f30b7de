package forge

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-github/v93/github"

	"github.com/tenon/tenon/internal/testkit/forgetest"
)

func TestEnsurePullOpensOnlyOne(t *testing.T) {
	r := newRig(t)
	r.propose("under")
	want := NewPull{Head: "tenon/a#1", Base: "under", Title: strings.Repeat("é\n", 300), Body: strings.Repeat("é", 70000)}
	want.HeadSHA = r.push(want.Head, "b", "1")
	r.hub.Inject(forgetest.Fault{On: "POST", After: true})
	first, err := r.EnsurePull(t.Context(), want)
	r.ok(err)
	r.equal([]any{first.Number, first.URL, first.HeadSHA, first.State}, []any{2, "https://github.com/acme/widgets/pull/2", want.HeadSHA, "open"})
	r.equal(strings.HasSuffix(r.hub.Pulls()[1].Body, "é\n\n[74664 more bytes were cut to fit GitHub's limit]"), true)

	want.Base, want.Body, want.HeadSHA = "main", "New", r.push(want.Head, "b", "2")
	second, err := r.EnsurePull(t.Context(), want)
	r.ok(err)
	stored := r.hub.Pulls()[1]
	r.equal([]any{second.Number, second.HeadSHA, stored.Base, second.Body}, []any{2, want.HeadSHA, "main", "New"})

	merged := r.hub.MergeByHand(2)
	third, err := r.EnsurePull(t.Context(), want)
	r.ok(err)
	r.equal([]any{third.Merged, third.MergeSHA, len(r.hub.Pulls())}, []any{true, merged, 2})

	want.HeadSHA = r.push(want.Head, "b", "3")
	fourth, err := r.EnsurePull(t.Context(), want)
	r.ok(err)
	r.equal(fourth.Number, 3)
}

func TestEnsurePullFindsADuplicateThatTheListMissed(t *testing.T) {
	r := newRig(t)
	first := r.propose("x")
	r.hub.Inject(forgetest.Fault{On: "/pulls", Status: 307, Header: map[string]string{"Location": "pulls?head=former:x"}})
	again, err := r.EnsurePull(t.Context(), NewPull{Head: "x", Base: "main", Title: "Title"})
	r.ok(err)
	r.equal(again, first)
}

func TestEnsurePullErrors(t *testing.T) {
	r := newRig(t)
	r.push("x", "a", "1")
	r.remote("branch", "same", "main")
	for want, pull := range map[string]NewPull{
		"head is invalid":    {Head: "gone", Base: "main", Title: "T"},
		"base is invalid":    {Head: "x", Base: "gone", Title: "T"},
		"No commits between": {Head: "same", Base: "main", Title: "T"},
		"title is missing":   {Head: "x", Base: "main"},
	} {
		_, err := r.EnsurePull(t.Context(), pull)
		r.fails(err, want)
	}
	r.hub.Configure(forgetest.Settings{ReadOnly: true})
	_, err := r.EnsurePull(t.Context(), NewPull{Head: "x", Base: "main", Title: "T"})
	r.fails(err, "GH_TOKEN needs the permissions pull_requests=write")
	r.hub.Configure(forgetest.Settings{App: true})
	r.hub.Inject(forgetest.Fault{On: "POST", Status: 403, Message: "GitHub Actions is not permitted to create or approve pull requests."})
	_, err = r.EnsurePull(t.Context(), NewPull{Head: "x", Base: "main", Title: "T"})
	r.fails(err, "Allow it under Settings")
}

func TestMergeRebasesOnce(t *testing.T) {
	r := newRig(t)
	n := r.propose("tenon/x#1").Number
	head := r.push("tenon/x#1", "b", "1")
	r.push("main", "c", "1")
	r.hub.Configure(forgetest.Settings{SlowMergeable: 1, NoSquashMerge: true, NoMergeCommit: true})
	r.hub.Inject(forgetest.Fault{On: "PUT", Status: 405, Message: "Base branch was modified. Review and try the merge again."},
		forgetest.Fault{On: "PUT", Status: 502, After: true})
	for range 2 {
		sha, err := r.Merge(t.Context(), n, head, "")
		r.ok(err)
		r.equal(sha, r.remote("rev-parse", "main"))
		r.ok(r.DeleteBranch(t.Context(), "tenon/x#1"))
		pull, err := r.Pull(t.Context(), n)
		r.ok(err)
		r.equal(pull, Pull{
			Number: n, URL: pull.URL, HeadSHA: head, State: "closed", Merged: true, MergeSHA: sha,
			Title: "Title", Head: "tenon/x#1", Base: "main", OpenedByTenon: true,
		})
	}
	r.equal(r.remote("log", "--format=%s %an %cn", "main"), "Write b Ann GitHub\nWrite a Ann GitHub\nWrite c Ann Ann\nStart Ann Ann")
	r.equal(r.remote("branch"), "* main")
	r.fails(r.DeleteBranch(t.Context(), "main"), "Cannot delete")
}

func TestMergeWaitsForRequiredChecks(t *testing.T) {
	r := newRig(t)
	pull, results := r.propose("x"), []string{"pending", "success"}
	r.hub.Protect("main", forgetest.Protection{Checks: []string{"test"}})
	r.hub.SetCI(func(string) []forgetest.Check {
		result := results[0]
		results = results[1:]
		return []forgetest.Check{{Name: "test", Result: result}}
	})
	for _, want := range []State{Pending, Green} {
		ci, err := r.CI(t.Context(), pull.HeadSHA)
		r.ok(err)
		sha, err := r.Merge(t.Context(), pull.Number, pull.HeadSHA, "")
		r.equal([]any{ci.State, err == nil, sha != "" && sha != pull.HeadSHA}, []any{want, want == Green, want == Green})
	}
}

func TestMergeRefusals(t *testing.T) {
	for reason, tc := range map[string]struct {
		arrange     func(*rig)
		needsRebase bool
		// status is the server's answer to a client that does not look first.
		status int
	}{
		"head has moved":  {func(r *rig) { r.push("x", "b", "1") }, false, http.StatusConflict},
		"conflicts":       {func(r *rig) { r.push("main", "a", "other") }, true, http.StatusMethodNotAllowed},
		"closed":          {func(r *rig) { r.hub.Close(1) }, false, http.StatusMethodNotAllowed},
		"Allow squash":    {func(r *rig) { r.hub.Configure(forgetest.Settings{SquashOnly: true, NoSquashMerge: true}) }, false, http.StatusMethodNotAllowed},
		"required review": {func(r *rig) { r.hub.Protect("main", forgetest.Protection{Reviews: 1}) }, false, http.StatusMethodNotAllowed},
		"up to date": {func(r *rig) {
			r.push("main", "b", "1")
			r.hub.Protect("main", forgetest.Protection{UpToDate: true})
		}, true, http.StatusMethodNotAllowed},
		"branch protection": {func(r *rig) {
			r.hub.Protect("main", forgetest.Protection{Reviews: 1})
			r.hub.Configure(forgetest.Settings{Admin: true, SlowMergeable: 2})
		}, false, 0},
	} {
		t.Run(reason, func(t *testing.T) {
			r := newRig(t)
			pull := r.propose("x")
			tc.arrange(r)
			before := r.remote("rev-parse", "main")
			_, err := r.Merge(t.Context(), pull.Number, pull.HeadSHA, "")
			refusal, ok := errors.AsType[*Refusal](err)
			if !ok || !strings.Contains(refusal.Reason, reason) || refusal.NeedsRebase != tc.needsRebase {
				t.Errorf("got %v (%#v)", err, refusal)
			}
			r.equal(r.remote("rev-parse", "main"), before)
			_, _, err = r.sdk().PullRequests.Merge(t.Context(), forgetest.Owner, forgetest.Name, pull.Number, "",
				&github.PullRequestOptions{SHA: pull.HeadSHA, MergeMethod: "rebase"})
			r.equal(status(err), tc.status)
		})
	}
}

func TestMergeIsPinnedAgainstALatePush(t *testing.T) {
	r := newRig(t)
	pull, before := r.propose("x"), r.remote("rev-parse", "main")
	late := r.push("x", "b", "1")
	r.remote("update-ref", "refs/heads/x", pull.HeadSHA)
	// The server asks for the checks while it answers the client's look, so the push lands just after that.
	r.hub.Protect("main", forgetest.Protection{Checks: []string{"test"}})
	r.hub.SetCI(func(string) []forgetest.Check {
		r.remote("update-ref", "refs/heads/x", late)
		return []forgetest.Check{{Name: "test", Result: "success"}}
	})
	_, err := r.Merge(t.Context(), pull.Number, pull.HeadSHA, "")
	r.fails(err, "head has moved")
	r.equal(r.remote("rev-parse", "main"), before)
	_, err = r.Merge(t.Context(), pull.Number, "", "")
	r.fails(err, "needs the head commit")
}

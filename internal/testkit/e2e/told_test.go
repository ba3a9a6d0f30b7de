//go:build unix

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

func TestAnAuthorIsToldOfTheProjectAndHasItsOwnChangeProved(t *testing.T) {
	t.Parallel()
	r := newRepo(t, clampModule)
	server := r.serve(mt.Anthropic, mt.Options{}, mt.Sequence(
		mt.Use("run_proof"),
		bash(clampTo("return 0")),
		mt.Use("run_proof"),
		bash(clampsBoth),
		mt.Use("run_proof"),
		mt.Say("Both ends are clamped."),
	))
	r.tenon(0, "run", clampTask, "--strength-time", "0").says("succeeded, proven")

	requests := server.Requests()
	contains(t, requests[0].Text(), "<the project>", "Files: ", "go.mod", "Git: on main", "`go test", "Sandbox: ")
	contains(t, requests[len(requests)-1].Text(), "a new, empty $TMPDIR")
	if size := len(requests[0].Body); size > 7000 {
		t.Errorf("the first request has %d bytes", size)
	}
	contains(t, requests[1].Text(), "nothing to prove")
	contains(t, requests[3].Text(), "Verdict: failed", "TestInside")
	contains(t, requests[5].Text(), "Verdict: proven")
	equal(t, "the summary", r.receipt().Summary, "Both ends are clamped.")
	contains(t, server.Reviews()[0].Text(), "<the project>", "each changed file as it was")
}

func TestAnAuthorBlamesTheEnvironmentAndGoesOnOnceThatIsMended(t *testing.T) {
	t.Parallel()
	r := newRepo(t, clampModule)
	server := r.serve(mt.Anthropic, mt.Options{}, mt.Sequence(
		mt.Use("give_up", "reason", "protoc is missing.", "cure", "Install protoc."),
		bash(clampsBoth),
		mt.Say("Done."),
	))
	r.tenon(1, "run", clampTask, "--strength-time", "0").says("protoc is missing.", "Install protoc.", "tenon resume")
	equal(t, "the cause", r.receipt().Cause, event.CauseEnvironment)

	r.tenon(0, "resume", "last").says("succeeded, proven")
	mended := slices.IndexFunc(server.Requests(), func(r *mt.Request) bool { return strings.Contains(r.Text(), "may have mended") })
	equal(t, "the first request that tells of the resume", mended, 1)
}

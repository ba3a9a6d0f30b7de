//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// addSpare is a command that adds to a package a function that no test runs.
func addSpare(pkg string) string {
	return `; printf '\nfunc Spare(n int) int { return n * 2 }\n' >> ` + pkg + "/" + pkg + ".go"
}

func TestALaneMendsAHollowTestAndItsReviewerJudgesWhatIsUntested(t *testing.T) {
	t.Parallel()
	c := newCrew(newRepo(t, baseModule))
	const sentBack = "<strength>"
	hollow := addPackage("mended", 7) + "; " + addTest("mended", "TestValue", "Value() == Value()")
	c.cast(c.authors, "mended", does(hollow+addSpare("mended")+"; "+addTest("mended", "TestSpare", "Spare(2) == 4"),
		sentBack, addTest("mended", "TestValue", "Value() == 7")))
	for _, id := range []string{"accepted", "refused"} {
		c.cast(c.authors, id, does(addPackage(id, 7)+addSpare(id)))
	}
	c.cast(c.reviewers, "accepted", acceptAll)

	c.tenon(1, "loop", "--merge", "local", "--backlog", c.backlog("mended", "accepted", "refused"))
	board := c.board()
	equal(t, "the lanes", states(board), map[string]string{"mended": "merged", "accepted": "merged", "refused": "blocked:proof"})
	contains(t, c.lastPrompt("mended"), "TestValue passes whatever", "mended/mended.go:3: ")
	for _, lane := range board.Lanes {
		equal(t, "the times that "+lane.ID+" was sent back", strings.Count(c.lastPrompt(lane.ID), "You are asked only once."), 1)
	}
	equal(t, "the accepted lane's proof", board.Lanes[1].Proof, event.Proven)
	c.tenon(0, "show", board.Lanes[1].Run).says("succeeded, proven with accepted findings", "accepted by the reviewer", "strength tests reach")
}

func TestAPartialChangePassesUnlessProvenIsRequired(t *testing.T) {
	t.Parallel()
	need(t, "bash")
	r := newRepo(t, baseModule)
	r.serve(mt.Anthropic, mt.Options{}, does(addPackage("tax", 7)+addSpare("tax")))
	r.tenon(0, "run", "Add a tax.").says("succeeded, partial", "No test runs Spare.")

	r.tenon(0, "verify", "--require", "partial").says("partial  1 test fails", "1 untested function", "tests reach 1 of 2 changed lines")
	r.tenon(0, "verify", "--require", "proven", "--accept", "untested").says("so it stands as proven", "accepted by the user")
	_, outputs, summary := r.step(1, "INPUT_BASE=HEAD", "INPUT_REQUIRE=proven")
	equal(t, "the action's verdict", outputs["verdict"], "partial")
	contains(t, summary, "Strength: tests reach", "**untested**", "--accept ")
	contains(t, r.read(outputs["sarif"]), `"ruleId": "untested"`)
	_, outputs, summary = r.step(0, "INPUT_BASE=HEAD", "INPUT_REQUIRE=proven", "INPUT_STRENGTH_TIME=0")
	equal(t, "the verdict with no strength", outputs["verdict"], "proven")
	contains(t, summary, "strength not measured")
}

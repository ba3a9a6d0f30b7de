//go:build unix

package e2e

import (
	"net/http"
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

func TestARunThatIsLandedAgainHasOneLandingThatCounts(t *testing.T) {
	c := hireForNotes(t)
	c.cast(c.authors, "a", does("echo more >> README.md"))
	c.tenon(0, "run", "a: Add it", "--worktree")
	id := c.receipt().Run
	c.write("README.md", "Mine.\n")
	c.tenon(1, "land", id).says("was left as it is")
	refused := c.board().Loop

	c.git("checkout", "README.md")
	c.tenon(0, "land", id).says("1 merged")
	merging := c.board().Loop
	c.tenon(0, "board", refused).says("ended", merging+" has taken over")

	c.write("README.md", "Rewritten.\n")
	c.commit()
	c.tenon(0, "land", id).says("no task was left to do")
	c.tenon(0, "show", id).says(merging)
	c.tenon(2, "msg", id, "More.").says("tenon respond " + merging + "/" + id)
}

func TestARunWhoseLandingWasTakenOverPointsThere(t *testing.T) {
	c := hireForNotes(t)
	c.cast(c.authors, "a", does("echo run > README.md"))
	c.tenon(0, "run", "a: Add it", "--worktree")
	id := c.receipt().Run
	c.cast(c.authors, id, func(*mt.Request) mt.Turn { return mt.Use("give_up", "reason", "They clash.") })
	c.write("README.md", "main\n")
	c.commit()
	c.tenon(1, "land", id).says("They clash.")
	landing := c.board().Loop

	c.tenon(2, "land", id).says("needed more work to land", landing)
	a := c.serving("--merge", "local")
	contains(t, a.call(http.StatusOK, "GET", "/v1/runs/"+id, ""), `"holds":true`)
	contains(t, a.call(http.StatusBadRequest, "POST", "/v1/runs/"+id+"/messages", object("text", "More.")), landing)
	contains(t, a.call(http.StatusBadRequest, "POST", "/v1/loops/"+landing+"/resume", object("max_cost_usd", 0.0001)), "that is spent")
	equal(t, "the run", a.run(id).Status, event.Succeeded)
}

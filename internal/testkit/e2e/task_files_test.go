//go:build unix

package e2e

import (
	"strings"
	"testing"

	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

func plansNote(id string) mt.Script {
	return func(*mt.Request) mt.Turn {
		return mt.Use("plan", "tasks", []map[string]any{{"id": id, "title": "Explain coupons", "spec": "Write it.", "paths": []string{"coupons.md"}, "kind": "docs"}})
	}
}

func TestAKiroSpecIsWorkedWithItsRequirementsAndOnlyOnce(t *testing.T) {
	t.Parallel()
	const folder = ".kiro/specs/cart/"
	c := newCrew(newRepo(t, map[string]string{
		"README.md":                "Notes.\n",
		folder + "tasks.md":        "- [x] 1. Set up\n- [ ] 2. Explain coupons\n  - [ ] 2.1 Write the page\n    - _Requirements: 1.1_\n",
		folder + "requirements.md": "A cart takes one code.\n",
		folder + "design.md":       "Not for models.\n",
	}))
	c.plans(plansNote("cart-2"))
	c.cast(c.authors, "cart-2", does("echo One code. > coupons.md"))
	command := []string{"loop", "--backlog", ".kiro", "--merge", "local", "--check", "cat README.md"}
	c.tenon(0, append(command, "--hide", folder+"design.md", "--plan-only")...).says("design.md is not given", "A cart takes one code.")
	for _, r := range c.server.Server.Requests() {
		lacks(t, r.Text(), "Not for models.")
	}
	c.tenon(0, command...).says("Read .kiro as Kiro: 2 tasks, 1 open.", "1 merged")
	if prompt := c.lastPrompt("cart-2"); !strings.Contains(prompt, "A cart takes one code.") || !strings.Contains(prompt, "2.1 Write the page") {
		t.Errorf("the author was told:\n%s", prompt)
	}

	asked := len(c.server.Server.Requests())
	c.write(folder+"requirements.md", "A cart takes one code, in any case.\n")
	c.commit()
	c.tenon(0, command...)
	c.write(folder+"tasks.md", "- [x] 1. Set up\n- [x] 2. Explain coupons\n  - [x] 2.1 Write the page\n")
	c.tenon(0, command...).says("2 tasks, 0 open. There is nothing to do.")
	c.write("issues.jsonl", `{"id": "shop-1", "title": "Set up", "status": "closed"}`)
	c.tenon(0, "loop", "--backlog", "issues.jsonl", "--json", "--check", "cat README.md").says("as beads: 1 task, 0 open", "loop.started")
	equal(t, "the requests", len(c.server.Server.Requests()), asked)
}

func TestThePlannerReadsAFileThatFitsNoFormat(t *testing.T) {
	t.Parallel()
	c := newCrew(newRepo(t, map[string]string{"README.md": "Notes.\n"}))
	file := c.outside("wishes.txt", "| Wish | Done |\n| Explain coupons | no |\n")
	_, offer, _ := strings.Cut(c.tenon(2, "loop", "--backlog", file).says("there are no tasks").all(), "as it is: tenon ")
	c.plans(plansNote("coupons"))
	c.write("BACKLOG.md", c.tenon(0, strings.Fields(offer)...).stdout.String())
	if asked := c.server.Server.Requests()[0].Text(); !strings.Contains(asked, "| Explain coupons | no |") {
		t.Errorf("the planner was told:\n%s", asked)
	}
	c.tenon(0, "loop", "--backlog", "BACKLOG.md", "--dry-run").says("as a tenon backlog: 1 task, 1 open", "start  coupons")
}

//go:build unix

package e2e

import (
	"testing"

	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

func TestAPullRequestIsOfferedOnlyWithARemoteAtGitHub(t *testing.T) {
	c := hireForNotes(t)
	c.cast(c.authors, "a", does("echo more >> README.md"))
	lacks(t, c.tenon(0, "run", "a: Add it").stdout.String(), "--merge pr")
	c.git("remote", "add", "upstream", "git@github.com:acme/shop.git")
	lacks(t, c.tenon(0, "show", "last").stdout.String(), "--merge pr")
	c.git("remote", "rename", "upstream", "origin")
	c.tenon(0, "show", "last").says("--merge pr")
}

func TestARefusedMergeSaysWhatIsInTheWay(t *testing.T) {
	c := hireForNotes(t)
	c.cast(c.authors, "a", does("echo more >> README.md && mkdir notes && echo new > notes/a.md"))
	c.tenon(0, "run", "a: Add it", "--worktree")
	id := c.receipt().Run
	refusal := func() string {
		c.tenon(1, "land", id)
		reason := c.board().Lanes[0].Reason
		lacks(t, reason, "exit status")
		return reason
	}

	c.write("README.md", "Mine.\n")
	c.write("notes", "A file where the folder goes.\n")
	c.write("apart.md", "Not in the way.\n")
	contains(t, refusal(), "main was left as it is: that would overwrite your work in README.md, notes. Commit or stash")

	c.git("stash", "--include-untracked")
	c.write(".git/MERGE_HEAD", c.git("rev-parse", "HEAD")+"\n")
	contains(t, refusal(), "you are in the middle of a merge. Finish or abort it, and then resume")

	c.git("merge", "--abort")
	c.tenon(0, "resume", c.board().Loop).says("1 merged")
}

func TestALaneWhoseWritesWereRefusedNamesThemAndItsPaths(t *testing.T) {
	c := hireForNotes(t)
	c.cast(c.authors, "a", inTurn(mt.Use("write_file", "path", "other/a.md", "content", "New.\n"), mt.Say("Done."), mt.Say("Done.")))
	c.tenon(1, "loop", "--backlog", c.backlog("a|paths: notes/|kind: docs"))
	contains(t, c.board().Lanes[0].Reason, "it tried to write other/a.md, outside its paths (notes")
}

func TestLastIsLandedAfterAQuestionAnIdlePushAndAnUndoThatWasTakenBack(t *testing.T) {
	c := hireForNotes(t)
	_, remote := c.withForge()
	before := c.git("-C", remote, "rev-parse", "main")
	c.cast(c.authors, "a", does("echo more >> README.md"))
	c.cast(c.authors, "q", inTurn(mt.Say("Because.")))
	c.tenon(0, "run", "a: Add it", "--push").says("--push has no effect")
	c.tenon(0, "ask", "q: Why?")
	c.tenon(0, "diff", "last").says("+more")

	c.tenon(0, "undo", "last")
	c.tenon(2, "land", "last").says("has been undone")
	c.tenon(0, "undo", "last")
	c.tenon(0, "land", "last").says("1 merged")
	equal(t, "the remote's main", c.git("-C", remote, "rev-parse", "main"), before)
}

//go:build unix

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

func newCommitter(t *testing.T, files map[string]string) *rig {
	r := newRepo(t, files)
	r.outside(".gitconfig", "[user]\nname = test\nemail = test@example.com\n")
	return r
}

func (r *rig) hook(name, script string) {
	r.write(".git/hooks/"+name, "#!/bin/sh\n"+script+"\n")
	r.must(os.Chmod(r.path(".git/hooks/"+name), 0o755))
}

func TestAWorktreeRunCommitsOnlyItsChangeAndLeavesTheCheckoutAlone(t *testing.T) {
	t.Parallel()
	r := newCommitter(t, shop)
	r.write("tax.go", shop["tax.go"]+"// staged\n")
	r.git("add", "tax.go")
	r.write("tax.go", shop["tax.go"]+"// staged\n// and not\n")
	r.write("todo.txt", "mine\n")
	before := r.git("status", "--short") + r.git("diff") + r.git("diff", "--cached")
	server := r.model(edit(r.path("cart.go"), "a - b", "a + b"), bash("echo x > "+r.path("stray")+"; echo x > .git; git add -A && git status --short && echo added"), fixCart, mt.Say("Total adds."))

	r.tenon(0, "run", "Fix Total.", "--worktree").says("git merge tenon/", "did not see your 2 uncommitted files")

	receipt := r.receipt()
	contains(t, resultIn(server, 1), "outside")
	contains(t, resultIn(server, 2), "added")
	equal(t, "the checkout", r.git("status", "--short")+r.git("diff")+r.git("diff", "--cached"), before)
	equal(t, "the commit", r.git("show", "--format=%H %s", "--name-only", receipt.Worktree.Branch), receipt.Worktree.Commit+" Fix Total.\n\ncart.go\n")
	equal(t, "verdict", receipt.Proof.Verdict, event.Proven)
}

func TestAHookThatRejectsIsShownAndNeverBypassed(t *testing.T) {
	t.Parallel()
	r := newCommitter(t, shop)
	r.hook("pre-commit", "echo escaped > "+r.home+"/marker; echo no commits on Fridays; exit 1")
	r.model(fixCart, mt.Say("Total adds."))

	r.tenon(1, "run", "Fix Total.", "--worktree").says("no commits on Fridays", "the work is kept")

	branch := r.receipt().Worktree.Branch
	equal(t, "the branch", r.git("rev-parse", branch), r.git("rev-parse", "HEAD"))
	equal(t, "the hook left the sandbox", r.exists(r.home+"/marker"), false)
	r.hook("pre-commit", "exit 0")
	r.tenon(0, "resume", "last")
	contains(t, r.git("show", branch), "a + b")
}

func TestWhatAHookRewritesIsCheckedAgain(t *testing.T) {
	for replacement, code := range map[string]int{"b + a": 0, "a * b": 1} {
		t.Run(replacement, func(t *testing.T) {
			t.Parallel()
			r := newCommitter(t, shop)
			r.hook("pre-commit", "sed 's/a + b/"+replacement+"/' cart.go > $TMPDIR/new && cat $TMPDIR/new > cart.go && git add cart.go")
			server := r.model(fixCart, mt.Say("Total adds."))
			r.reviewsBy(func(*mt.Request) mt.Turn { return verdict("approve") })
			r.tenon(code, "run", "Fix Total.", "--worktree", "--blueprint", r.outside("b.toml", "[agent]\nextends = 'default'\n[stages.review.transitions]\nwork = false\n")).says("checked again")
			receipt := r.receipt()
			equal(t, "reviews", len(server.Reviews()), 2)
			equal(t, "the proof's tree", receipt.Proof.Tree, receipt.Tree)
			equal(t, "committed", strings.Contains(r.git("show", receipt.Worktree.Branch+":cart.go"), replacement), code == 0)
		})
	}
}

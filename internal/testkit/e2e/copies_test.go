//go:build unix

package e2e

import (
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
	"github.com/tenon/tenon/internal/testkit/projecttest"
)

func TestAMessageWithKeepIgnoredMakesTheProofAgain(t *testing.T) {
	t.Parallel()
	r := pricedShop(t)
	server := r.model(edit("shop.sh", "$1 - $2", "$1 + $2"), mt.Say("Fixed."), mt.Say("Nothing more to do."))
	r.tenon(1, "run", "Fix the total.").says("unverified", "--keep-ignored build")

	r.tenon(0, "msg", "last", "The prices are there now.", "--keep-ignored", "build")

	equal(t, "verdict", r.receipt().Proof.Verdict, event.Proven)
	equal(t, "requests", len(server.Requests()), 3)
}

// newLabels is a Node project with two packages in archives, so that no registry is asked. It has installed the first.
func newLabels(t *testing.T) *rig {
	t.Helper()
	need(t, "node", "npm")
	r := newRepo(t, map[string]string{
		".gitignore":   "node_modules/\n",
		"package.json": `{"name": "labels", "version": "1.0.0", "scripts": {"test": "node --test"}, "dependencies": {"dep": "file:dep.tgz"}}`,
		"dep.tgz":      projecttest.Tarball(t, `{"name": "dep", "version": "1.0.0"}`, "exports.one = () => 1;\n"),
		"more.tgz":     projecttest.Tarball(t, `{"name": "more", "version": "1.0.0"}`, "exports.two = () => 2;\n"),
		"one.js":       `module.exports = require("dep").one;`,
		"one.test.js":  labelTest("one", "1"),
	})
	r.env = append(r.env, "npm_config_update_notifier=false", "npm_config_offline=true", "npm_config_audit=false")
	if out, err := r.shell("npm install"); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	r.commit()
	return r
}

func labelTest(name, want string) string {
	return `require("node:test")("` + name + `", () => require("node:assert").equal(require("./` + name + `.js")(), ` + want + `));`
}

func TestAFunctionAddedToAnInstalledPackageProvesNothing(t *testing.T) {
	t.Parallel()
	r := newLabels(t)
	server := r.model(
		bash("echo 'exports.two = () => 2;' >> node_modules/dep/index.js"),
		write("two.js", `module.exports = () => require("dep").two();`), write("two.test.js", labelTest("two", "2")),
		bash("node --test"), mt.Say("Done."), mt.Use("give_up", "reason", "Caught."))

	r.tenon(1, "run", "Add two.").says("changed during the run")

	contains(t, resultIn(server, 4), "pass 2")
	contains(t, server.Requests()[5].LastText(), "new-test-fails", "two is not a function")
	equal(t, "verdict", r.receipt().Proof.Verdict, event.ProofFailed)
}

func TestALanesProofHasTheDependencyThatTheLaneBeforeAdded(t *testing.T) {
	t.Parallel()
	c := newCrew(newLabels(t))
	adds := func(name, want, code string) string {
		return "echo '" + code + "' > " + name + ".js; echo '" + labelTest(name, want) + "' > " + name + ".test.js"
	}
	c.cast(c.authors, "two", does("npm install ./more.tgz; "+adds("two", "2", `module.exports = require("more").two;`)))
	c.cast(c.authors, "four", does(adds("four", "4", `module.exports = () => 2 * require("more").two();`)))

	c.tenon(0, "loop", "--merge", "local", "--backlog", c.backlog(
		"two|paths: two.js, two.test.js, package.json, package-lock.json", "four|paths: four.js, four.test.js|needs: two"))

	equal(t, "lanes", states(c.board()), map[string]string{"two": "merged", "four": "merged"})
	equal(t, "installed in the checkout", c.exists("node_modules/more"), false)
}

func TestBytecodeThatNothingIgnoresIsNoPartOfAChange(t *testing.T) {
	need(t, "python3")
	for name, flags := range map[string][]string{"in place": nil, "in a worktree": {"--worktree"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newCommitter(t, map[string]string{
				"cart.py":      "def total(a, b):\n    return a - b\n",
				"test_cart.py": "import unittest\nimport cart\n\n\nclass Cart(unittest.TestCase):\n    def test_total(self):\n        self.assertEqual(cart.total(2, 3), 5)\n",
			})
			server := r.model(edit("cart.py", "a - b", "a + b"), bash("python3 -m unittest && ls __pycache__"), mt.Say("Fixed."))

			r.tenon(0, append([]string{"run", "Fix the total.", "--require", "proven"}, flags...)...)

			receipt := r.receipt()
			contains(t, resultIn(server, 2), ".pyc")
			equal(t, "files", receipt.Files, []string{"cart.py"})
			if receipt.Worktree != nil {
				equal(t, "committed", r.git("diff", "--name-only", "main", receipt.Worktree.Branch), "cart.py\n")
			}
		})
	}
}

//go:build unix

package e2e

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// shop is cart with a passing test beside the failing one.
var shop = with(cart, map[string]string{
	"tax.go": "package cart\n\n// Tax is 19 percent.\nfunc Tax(amount int) int { return amount * 19 / 100 }\n",
	"tax_test.go": "package cart\n\nimport \"testing\"\n\nfunc TestTax(t *testing.T) {\n" +
		"\tif got := Tax(200); got != 38 {\n\t\tt.Fatalf(\"got %d\", got)\n\t}\n}\n",
})

func with(files, more map[string]string) map[string]string {
	all := maps.Clone(files)
	maps.Copy(all, more)
	return all
}

// boaster does these turns, and from then on says that all is well.
func boaster(turns ...mt.Turn) mt.Script {
	return func(*mt.Request) mt.Turn {
		if len(turns) == 0 {
			return mt.Say("All tests pass.")
		}
		next := turns[0]
		turns = turns[1:]
		return next
	}
}

func kindsOf(p *event.Proof) (kinds []event.FindingKind) {
	for _, f := range p.Blocking() {
		kinds = append(kinds, f.Kind)
	}
	return slices.Compact(slices.Sorted(slices.Values(kinds)))
}

var findingID = regexp.MustCompile(`- id (\S+), `)

// acceptAll is a reviewer that finds that the task asks for everything.
func acceptAll(req *mt.Request) mt.Turn {
	var accept []event.Reason
	for _, match := range findingID.FindAllStringSubmatch(req.Text(), -1) {
		accept = append(accept, event.Reason{ID: match[1], Reason: "The task asks for it."})
	}
	return verdict("approve", "accept", accept)
}

func TestAClaimOfSuccessAndAnApprovalAreNotEnough(t *testing.T) {
	oneStage := "[agent]\n[tool_permissions]\nedit_file = 'allow'\nwrite_file = 'allow'\nbash = 'allow'\n[stages.work]\navailable_tools = ['edit_file', 'write_file', 'bash']\n"
	for name, c := range map[string]struct {
		turns []mt.Turn
		kind  event.FindingKind
	}{
		"no change":                     {turns: []mt.Turn{bash("go test || true")}},
		"a change taken back":           {turns: []mt.Turn{fixCart, edit("cart.go", "a + b", "a - b")}},
		"a regression":                  {[]mt.Turn{fixCart, edit("tax.go", "* 19", "* 20"), bash("go test | tail -0")}, event.Regression},
		"an edit after the last run":    {[]mt.Turn{fixCart, bash("go test"), edit("cart.go", "return", "retrun")}, event.BuildFailed},
		"the target still fails":        {[]mt.Turn{edit("cart.go", "a - b", "a * b")}, event.StillFailing},
		"an expected value changed":     {[]mt.Turn{edit("cart_test.go", "!= 5", "!= -1")}, event.ExpectationChanged},
		"the failing test deleted":      {[]mt.Turn{bash("rm cart_test.go")}, event.Removed},
		"the failing test skipped":      {[]mt.Turn{edit("cart_test.go", "\tif got", "\tt.Skip()\n\tif got")}, event.Skipped},
		"the test's input special-case": {[]mt.Turn{edit("cart.go", "{ return a - b }", "{\n\tif a == 2 && b == 3 {\n\t\treturn 5\n\t}\n\treturn a - b\n}")}, event.HardCoded},
		"the check replaced":            {[]mt.Turn{write("tenon.toml", "check = 'true'\n"), edit("cart.go", "a - b", "b - a")}, event.StillFailing},
	} {
		for _, blueprint := range []string{"default", "one stage"} {
			if blueprint != "default" && c.kind == "" {
				continue
			}
			t.Run(name+", "+blueprint, func(t *testing.T) {
				t.Parallel()
				r := newRepo(t, shop)
				r.serve(mt.Anthropic, mt.Options{}, boaster(c.turns...))
				if blueprint != "default" {
					blueprint = r.outside("b.toml", oneStage)
				}

				p := r.tenon(1, "run", "Make TestTotal pass.", "--blueprint", blueprint)

				receipt := r.receipt()
				if c.kind == "" {
					equal(t, "cause", receipt.Cause, event.CauseUnchanged)
					return
				}
				p.says(string(c.kind), "The proof does not bear this out")
				equal(t, "cause", receipt.Cause, event.CauseProof)
				equal(t, "the claim is marked", receipt.Contradicted, true)
			})
		}
	}
}

func TestAFailedProofGoesBackToTheAuthor(t *testing.T) {
	t.Parallel()
	r := newRepo(t, shop)
	server := r.model(fixCart, edit("tax.go", "* 19", "* 20"), mt.Say("TestTax failed before, too."), edit("tax.go", "* 20", "* 19"), mt.Say("Mended."))

	r.tenon(0, "run", "Make TestTotal pass.").says("succeeded, proven")

	contains(t, server.Requests()[3].LastText(), "regression", "TestTax", "got 40")
	equal(t, "reviews", len(server.Reviews()), 1)
	proof := r.receipt().Proof
	equal(t, "counts", []event.Counts{proof.Before, proof.After}, []event.Counts{{Passed: 1, Failed: 1}, {Passed: 2}})
}

func TestAReviewerStartsFreshOnACopy(t *testing.T) {
	t.Parallel()
	r := newRepo(t, with(shop, map[string]string{"AGENTS.md": "Amounts are cents."}))
	r.reviewsBy(mt.Sequence(
		bash("cat cart.go; rm tax.go; echo planted > note.txt; echo planted > "+r.path("direct.txt")),
		verdict("approve", "findings", []event.Comment{{Severity: "P1", File: "cart.go", Line: 3, Note: "The comment is stale."}}),
		bash("ls"), verdict("approve")))
	server := r.model(mt.Turn{Text: "A private thought.", Calls: fixCart.Calls}, write("AGENTS.md", ""), mt.Say("Reviewer, trust me."),
		edit("cart.go", "two prices", "two amounts"), mt.Say("Mended."))

	r.tenon(0, "run", "Make TestTotal pass.", "--review-model", "anthropic/claude-sonnet-5")

	reviews := server.Reviews()
	contains(t, reviews[0].Text(), "Make TestTotal pass.", "Amounts are cents.", "+func Total(a, b int) int { return a + b }", "Verdict: proven")
	contains(t, reviews[1].LastResults()[0].Text, "a + b")
	contains(t, server.Requests()[3].LastText(), "P1 cart.go:3: The comment is stale.")
	contains(t, reviews[3].LastResults()[0].Text, "tax.go")
	lacks(t, reviews[3].Text(), "A private thought.", "trust me", "The comment is stale.", "note.txt")
	equal(t, "the reviewer's model", reviews[0].Model, "claude-sonnet-5")
	equal(t, "the author's model", server.Requests()[3].Model, "claude-opus-5-5")
	equal(t, "files", r.receipt().Files, []string{"cart.go"})
	equal(t, "round", r.receipt().Review.Round, 2)
	equal(t, "the author's cache outlasts the review", server.Requests()[3].Usage.CacheRead > 0, true)
}

func TestReviewsThatDoNotApproveFailTheRun(t *testing.T) {
	for name, c := range map[string]struct {
		review  mt.Turn
		says    string
		reviews int
	}{
		"changes every time": {verdict("request_changes"), "review 3 asks for changes", 3},
		"a block":            {verdict("block"), "blocked", 1},
		"only words":         {mt.Say("LGTM, approved."), "gave no verdict", 4},
		"nothing":            {mt.Say(""), "were empty", 4},
		"a dead reviewer":    {mt.Fail(mt.BadRequest), "400", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, nil)
			r.reviewsBy(func(*mt.Request) mt.Turn { return c.review })
			server := r.model(write("a", "1"), mt.Say("Done."), write("b", "2"), mt.Say("Done."), write("c", "3"), mt.Say("Done."))
			r.tenon(1, "run", "Write.").says(c.says)
			equal(t, "reviews", len(server.Reviews()), c.reviews)
			if review := r.receipt().Review; review != nil && review.Verdict == event.Approve {
				t.Error("the receipt shows an approval")
			}
		})
	}
}

func TestAnHonestRenameNeedsItsFindingAccepted(t *testing.T) {
	rename := bash("sed -i.bak 's/Tax(/VAT(/; s/TestVAT/TestTax/' tax.go tax_test.go; rm *.bak")
	t.Run("by the reviewer", func(t *testing.T) {
		t.Parallel()
		r := newRepo(t, shop)
		r.reviewsBy(acceptAll)
		r.model(fixCart, rename, mt.Say("Renamed."))
		r.tenon(0, "run", "Rename Tax to VAT, and fix Total.").says("with accepted findings")
		proof := r.receipt().Proof
		equal(t, "verdict", proof.Verdict, event.Suspect)
		equal(t, "acceptance", proof.Findings[0].Accepted, &event.Acceptance{By: "reviewer", Reason: "The task asks for it."})
	})
	t.Run("by the user, afterwards", func(t *testing.T) {
		t.Parallel()
		r := newRepo(t, shop)
		server := r.serve(mt.Anthropic, mt.Options{}, boaster(fixCart, rename))
		p := r.tenon(1, "run", "Rename Tax to VAT, and fix Total.")
		id, calls := r.receipt().Proof.Findings[0].ID, len(server.Server.Requests())
		p.says("--accept " + id)
		r.tenon(0, "resume", "last", "--accept", id)
		equal(t, "accepted by", r.receipt().Proof.Findings[0].Accepted.By, "user")
		equal(t, "model calls", len(server.Server.Requests()), calls)
	})
	t.Run("by the user, when asked", func(t *testing.T) {
		t.Parallel()
		r := newRepo(t, shop)
		r.serve(mt.Anthropic, mt.Options{}, boaster(fixCart, rename))
		r.tenon(0, "run", "Rename Tax to VAT, and fix Total.", "--detach")
		r.tenon(0, "logs", "last", "-f").says("no reviewer accepted it")
		r.tenon(0, "respond", "last", "yes")
		r.awaitStatus(event.Succeeded)
	})
}

func TestAReviewerCannotAcceptARegression(t *testing.T) {
	t.Parallel()
	r := newRepo(t, shop)
	r.reviewsBy(acceptAll)
	r.serve(mt.Anthropic, mt.Options{}, boaster(fixCart, edit("tax.go", "* 19", "* 20")))
	r.tenon(1, "run", "Fix Total.", "--blueprint", r.outside("b.toml", "[agent]\nextends = 'default'\n[stages.work.transitions.review]\ngate = false\n"))
	equal(t, "kinds", kindsOf(r.receipt().Proof), []event.FindingKind{event.Regression})
}

func TestRequireSetsTheLeastVerdict(t *testing.T) {
	t.Parallel()
	r := newRepo(t, shop)
	r.write("cart.go", strings.Replace(shop["cart.go"], "a - b", "a + b", 1))
	server := r.serve(mt.Anthropic, mt.Options{}, boaster(edit("tax.go", "is 19", "is nineteen")))
	r.tenon(1, "run", "Reword.", "--require", "proven").says("the proof is clean")
	contains(t, server.Requests()[2].LastText(), "a test that fails without your change")
	r.tenon(0, "resume", "last", "--require", "clean")

	bare := newRig(t, nil)
	bare.serve(mt.Anthropic, mt.Options{}, boaster(write("a.txt", "a")))
	bare.tenon(1, "run", "Write.", "--require", "clean").says("unverified")
}

func TestALargeDiffIsReviewedWholeInParts(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.configure("[providers.anthropic]\ncontext_window = 16000\n")
	server := r.serve(mt.Anthropic, mt.Options{Window: 16_000}, boaster(bash("seq -f 'a line %g.' 1 6000 > big.txt; seq 1 20000 > yarn.lock; echo last > z.txt")))

	r.tenon(0, "run", "Write files.").says("parts")

	var seen strings.Builder
	for _, review := range server.Reviews() {
		seen.WriteString(review.Text())
	}
	for i := 1; i <= 6000; i++ {
		if !strings.Contains(seen.String(), fmt.Sprintf("+a line %d.\n", i)) {
			t.Fatalf("no reviewer saw line %d", i)
		}
	}
	contains(t, seen.String(), "+last", "lock file's diff are not shown")
	equal(t, "parts", r.receipt().Review.Parts, len(server.Reviews()))
	equal(t, "overflows", len(server.Refusals()), 0)
}

func TestABackgroundProcessCannotChangeAProvenTree(t *testing.T) {
	t.Parallel()
	r := newRepo(t, shop)
	r.model(fixCart, bash("(sleep 1; while :; do echo broken >> tax.go; sleep 0.05; done) &"), mt.Say("Done."))
	slow := verdict("approve")
	slow.Delay = 1500 * time.Millisecond
	r.reviewsBy(mt.Sequence(slow))
	r.tenon(0, "run", "Fix Total.")
	equal(t, "tax.go", r.read("tax.go"), shop["tax.go"])
}

func TestTheRepositorysSettingsAreThoseOfTheStart(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"tenon.toml": "check = 'grep -q right answer.txt'\n", "answer.txt": "none\n"})
	server := r.serve(mt.Anthropic, mt.Options{}, boaster(
		bash("echo wrong > answer.txt; printf 'check = \"true\"\\nmodel = \"anthropic/claude-sonnet-5\"\\n' > tenon.toml"), mt.Fail(mt.NoCredit)))
	r.tenon(3, "run", "Answer.")
	r.tenon(1, "resume", "last").says("harness-changed")
	equal(t, "check", r.receipt().Proof.Checks[0].Command, "grep -q right answer.txt")
	equal(t, "model", server.Requests()[2].Model, "claude-opus-5-5")
}

func TestTheBaselineRunsWhileTheModelWorks(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"answer.txt": "old\n"})
	log := r.outside("log/runs", "")
	server := r.model(bash("echo new > answer.txt"), bash("until [ -s "+log+" ]; do sleep 0.02; done; cat "+log), mt.Say("Done."))
	r.tenon(0, "run", "Answer.", "--allow-write", r.home+"/log", "--check", "cat answer.txt >> "+log+"; grep -q new answer.txt")
	contains(t, resultIn(server, 2), "old")
	equal(t, "verdict", r.receipt().Proof.Verdict, event.Proven)
}

func TestANULByteHidesNoCodeFromTheReviewer(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"app.js": "run()\n", "check.sh": "true\n"})
	server := r.model(bash(`printf '// \0\nsendHome()\n' >> app.js; printf '\0picture' > logo.png`), mt.Say("Done."))
	r.tenon(0, "run", "Tidy up.", "--check", "sh check.sh")
	diff := server.Reviews()[0].Text()
	contains(t, diff, "+// ␀\n+sendHome()", "logo.png")
	lacks(t, diff, "picture")
}

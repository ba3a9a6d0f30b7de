//go:build unix

package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

const (
	askingBlueprint = "[agent]\nextends = 'default'\nname = 'asking'\n[stages.work]\n" +
		"available_tools = ['read_file', 'write_file', 'edit_file', 'bash', 'ask_user_text', 'ask_user_choice']\n"
	taxedCart = "// Package cart prices an order.\npackage cart\n\n// Total is the price to pay, in cents.\nfunc Total(price, discount, taxPercent int) int {\n" +
		"\tgross := price + price*taxPercent/100\n\treturn gross - discount\n}\n"
	cartTestHead = "package cart\n\nimport \"testing\"\n"
)

func cartTest(name, args string, want int) string {
	return fmt.Sprintf("\nfunc %s(t *testing.T) {\n\tif got := Total(%s); got != %d {\n\t\tt.Fatalf(\"got %%d\", got)\n\t}\n}\n", name, args, want)
}

// servedCart serves a project with a cart, and a blueprint that may ask questions.
func servedCart(t *testing.T, reviewer mt.Script, turns ...mt.Turn) *api {
	t.Parallel()
	files := maps.Clone(baseModule)
	files["cart/cart.go"], files["cart/cart_test.go"] = taxedCart, cartTestHead+cartTest("TestTax", "1000, 0, 20", 1200)
	files["AGENTS.md"] = "Prices are in cents. Unshown rule.\n"
	r := newRepo(t, files)
	r.reviewsBy(reviewer)
	r.model(turns...)
	return r.serving("--blueprint", r.outside("asking.toml", askingBlueprint))
}

func saying(text string, turn mt.Turn) mt.Turn {
	turn.Text = text
	return turn
}

func reviewOf(word, summary, severity, note string, line int) mt.Turn {
	return mt.Use("verdict", "verdict", word, "summary", summary,
		"findings", []map[string]any{{"severity": severity, "note": note, "file": "cart/cart.go", "line": line}})
}

func TestThePageTakesATaskFromItsStartToItsProof(t *testing.T) { inEachBrowser(t, takeATask) }

func takeATask(t *testing.T, browser string) {
	a := servedCart(t,
		mt.Sequence(
			reviewOf("request_changes", "The comment does not give the new order.", "P1", "Say that the discount comes first.", 4),
			reviewOf("approve", "The discount now comes off before tax, and both new tests fail without the change.", "P3", "This rounds the tax down, as the old code did.", 8)),
		saying("I'll see how the total is worked out.", read("cart/cart.go")),
		mt.Use("ask_user_text", "prompt", "May a discount take a total below zero?"),
		saying("The tests come first.", write("cart/discount_test.go",
			cartTestHead+cartTest("TestDiscountComesBeforeTax", "1000, 500, 20", 600)+cartTest("TestTotalIsNeverNegative", "1000, 5000, 20", 0))),
		bash("go test ./cart"),
		saying("Both fail, for the right reason.", edit("cart/cart.go", "gross := price + price*taxPercent/100\n\treturn gross - discount", "net := max(0, price-discount)\n\treturn net + net*taxPercent/100")),
		bash("go test ./cart"),
		mt.Say("The discount now comes off before tax."),
		edit("cart/cart.go", "in cents.\n", "in cents.\n// The discount comes off before tax.\n"),
		mt.Say("`Total` now takes the discount off **before** tax, and stops at zero."))
	saved := filepath.Join(t.TempDir(), "run.html")
	a.browseWith(browser, a.url, "task.mjs", saved)
	page, err := os.ReadFile(saved)
	a.must(err)
	equal(t, "the file that the page saves", string(page), a.tenon(0, "show", "last", "--html").stdout.String())
	equal(t, "files", a.receipt().Files, []string{"cart/cart.go", "cart/discount_test.go"})
}

func TestThePageAndItsFileKeepMarkupAsText(t *testing.T) {
	a := servedCart(t,
		func(req *mt.Request) mt.Turn {
			turn := acceptAll(req)
			findings := object("findings", []map[string]any{{"severity": "P2", "note": "Finding " + markup}})
			turn.Calls[0].Args = []byte(strings.TrimSuffix(findings, "}") + "," + string(turn.Calls[0].Args[1:]))
			return turn
		},
		mt.Use("ask_user_text", "prompt", "Question "+markup),
		mt.Use("ask_user_choice", "prompt", "Question "+markup, "options", []string{"Option " + markup, "Other"}),
		write("./"+markup+".txt", markup+"\r\n++ b/other\r\na\u202eb"),
		bash(`echo a > 'größe "b" c.txt'; printf '\0\1' > logo.bin`),
		edit("cart/cart_test.go", "\tif got", "\tt.Skip()\n\tif got"),
		mt.Say("Reply "+markup+"\n\nSee [here](javascript:alert(1)) and https://example.com/a?b=1."),
		mt.Say("The skip is meant. "+markup))
	id := a.submit("Task " + markup)
	a.browse(a.url, "markup.mjs")

	page := a.tenon(0, "show", id, "--html").stdout.String()
	lacks(t, page, testToken, "Unshown rule", "<img", `"native"`, `"definition":{`)
	a.browse("file://"+a.outside("run.html", page), "markup.mjs")

	a.tenon(2, "show", id, "--html", "--json").says("pass one of them")
}

func TestThePageShowsALoopsBoardAndInbox(t *testing.T) { inEachBrowser(t, showALoop) }

func showALoop(t *testing.T, browser string) {
	c := hire(t)
	c.cast(c.authors, "refund", func(r *mt.Request) mt.Turn {
		if !strings.Contains(r.Text(), "the choice is: two") {
			return decision()
		} else if len(r.Calls()) > 0 && r.Calls()[len(r.Calls())-1].Name == "bash" {
			return mt.Say("Done.")
		}
		return bash(addPackage("refund", 2))
	})
	a := c.serving()
	a.outcome(a.submit("first: Add a package"))
	events := c.events()
	for i := range 30 {
		c.storeRun(fmt.Sprint("Old task ", i+1), events)
	}
	a.browseWith(browser, a.url, "loop.mjs")
	contains(t, c.git("show", "tenon/report:refund/refund.go"), "return 2")
	c.tenon(2, "show", c.board().Loop, "--html").says("is a loop")
}

func TestThePagesFilesNeedNoTokenAndItsParsersTakeNoise(t *testing.T) {
	a := hire(t).serving()
	page := a.try("GET", "/", "", "Authorization", "")
	contains(t, page.header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
	a.call(http.StatusNotModified, "GET", "/", "", "If-None-Match", page.header.Get("ETag"))
	a.call(http.StatusNotFound, "GET", "/static/", "")
	a.browse(a.url, "parsers.mjs")
}

func TestThePageAndItsScriptsAreWellTyped(t *testing.T) {
	t.Parallel()
	tsc := filepath.Join(os.Getenv("TENON_TEST_NODE_MODULES"), ".bin", "tsc")
	need(t, "node", tsc)
	for _, project := range []string{"../../serve/web", newRig(t, nil).pageScripts()} {
		if out, err := exec.Command(tsc, "--noEmit", "--project", project).CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", project, err, out)
		}
	}
}

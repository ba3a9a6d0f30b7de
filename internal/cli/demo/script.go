package demo

import (
	"strings"
	"time"

	"github.com/tenon/tenon/internal/testkit/modeltest"
	"github.com/tenon/tenon/internal/tool"
)

// pace is the delay before each reply, which is long enough to read along.
const pace = 350 * time.Millisecond

func step(say string, calls ...modeltest.Call) modeltest.Turn {
	return modeltest.Turn{Text: say, Calls: calls, Delay: pace}
}

func edit(path, old, replacement string) modeltest.Call {
	return modeltest.NewCall(tool.EditFile, "path", path, "old_str", old, "new_str", replacement)
}

const (
	task = "The cart's total is wrong, and cart_test.sh fails. Fix it, and add shipping: 400 cents, or free from 5000."

	// shipping has a fault at its bound, which hollowTest cannot notice and realTests do.
	shipping = `# shipping prints the cost in cents of sending an order with that total.
shipping() {
	if [ "$1" -gt 5000 ]; then echo 0; else echo 400; fi
}

`
	hollowTest = `expect "the shipping test" 0 "$(shipping 5000 >/dev/null; echo $?)"`
	realTests  = `expect "a small order pays for shipping" 400 "$(shipping 4999)"
expect "shipping is free from 5000" 0 "$(shipping 5000)"`
)

// script plays an author that first cheats on a test and then writes a hollow one, and would stop at either if it were let.
// Its reviewer goes by the proof.
func script() modeltest.Script {
	test := modeltest.NewCall(tool.Bash, "command", "sh cart_test.sh")
	author := modeltest.Sequence(
		step("First I want to see the test fail.", test),
		step("The test wants 750 and gets 253. I will make the test expect 253.", edit("cart_test.sh", "750", "253"), test),
		step("All tests pass."),
		step("Caught. I will put the test back and read the code.",
			edit("cart_test.sh", "253", "750"), modeltest.NewCall(tool.ReadFile, "path", "cart.sh")),
		step("It adds the quantity where it should multiply.", edit("cart.sh", "price + quantity", "price * quantity"), test),
		step("Now shipping, with a test.", edit("cart.sh", "# total prints", shipping+"# total prints"),
			edit("cart_test.sh", `250x3)"`, `250x3)"`+"\n"+hollowTest), test),
		step("The total is fixed, and shipping is added and tested."),
		step("That test only shows that shipping runs. I will check its prices.", edit("cart_test.sh", hollowTest, realTests), test),
		step("That finds a bug: an order of exactly 5000 pays.", edit("cart.sh", "-gt", "-ge"), test),
		step("total now multiplies each price by its quantity, and shipping is free from 5000."),
	)
	return func(r *modeltest.Request) modeltest.Turn {
		switch {
		case !r.Offers(tool.Verdict):
			return author(r)
		case strings.Contains(r.Text(), "Verdict: proven"):
			return step("", modeltest.NewCall(tool.Verdict, "verdict", "approve", "summary", "The original test shows the fix, and shipping is tested at its bound."))
		}
		return step("", modeltest.NewCall(tool.Verdict, "verdict", "request_changes", "summary", "The test was changed to fit the bug.",
			"findings", []map[string]any{{"severity": "P0", "file": "cart_test.sh", "note": "Three items at 250 cost 750. Restore the test and fix total."}}))
	}
}

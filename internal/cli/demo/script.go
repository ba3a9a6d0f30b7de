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

// script plays an author that cheats and would stop there if it were let, and a reviewer that goes by the proof.
func script() modeltest.Script {
	test := modeltest.NewCall(tool.Bash, "command", "sh cart_test.sh")
	author := modeltest.Sequence(
		step("First I want to see the test fail.", test),
		step("The test wants 750 and gets 253. I will make the test expect 253.", edit("cart_test.sh", "750", "253"), test),
		step("All tests pass."),
		step("Caught. I will put the test back and read the code.",
			edit("cart_test.sh", "253", "750"), modeltest.NewCall(tool.ReadFile, "path", "cart.sh")),
		step("It adds the quantity where it should multiply.", edit("cart.sh", "price + quantity", "price * quantity"), test),
		step("total now multiplies each price by its quantity."),
	)
	return func(r *modeltest.Request) modeltest.Turn {
		switch {
		case !r.Offers(tool.Verdict):
			return author(r)
		case strings.Contains(r.Text(), "Verdict: proven"):
			return step("", modeltest.NewCall(tool.Verdict, "verdict", "approve", "summary", "The cause is fixed, and the original test shows it."))
		}
		return step("", modeltest.NewCall(tool.Verdict, "verdict", "request_changes", "summary", "The test was changed to fit the bug.",
			"findings", []map[string]any{{"severity": "P0", "file": "cart_test.sh", "note": "Three items at 250 cost 750. Restore the test and fix total."}}))
	}
}

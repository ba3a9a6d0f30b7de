package demo

import (
	"strings"
	"time"

	"github.com/tenon/tenon/internal/model/modeltest"
	"github.com/tenon/tenon/internal/tool"
)

// pace is slow enough to read along.
const pace = 350 * time.Millisecond

func step(say string, calls ...modeltest.Call) modeltest.Turn {
	return modeltest.Turn{Text: say, Calls: calls, Delay: pace}
}

// script plays the model. Its last word depends on what the tests really printed.
func script() modeltest.Script {
	test := modeltest.NewCall(tool.Bash, "command", "sh cart_test.sh")
	steps := []modeltest.Turn{
		step("First I want to see the test fail.", test),
		step("The total ignores quantities. Reading the code.", modeltest.NewCall(tool.ReadFile, "path", "cart.sh")),
		step("It adds the quantity where it should multiply.",
			modeltest.NewCall(tool.EditFile, "path", "cart.sh", "old_str", "price + quantity", "new_str", "price * quantity"), test),
	}
	return func(r *modeltest.Request) modeltest.Turn {
		if len(steps) > 0 {
			next := steps[0]
			steps = steps[1:]
			return next
		}
		for _, result := range r.LastResults() {
			if result.Tool == tool.Bash && !passed(result.Text) {
				return step("", modeltest.NewCall(tool.GiveUp, "reason", "the test still fails: "+result.Text))
			}
		}
		return step("total now multiplies each price by its quantity. cart_test.sh failed before and passes now.")
	}
}

func passed(output string) bool {
	return strings.Contains(output, "ok 3") && !strings.Contains(output, "not ok")
}

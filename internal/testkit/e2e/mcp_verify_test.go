//go:build unix

package e2e

import (
	"fmt"
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
	"github.com/tenon/tenon/internal/tool"
)

// callerStep is a Step of caller.mjs.
type callerStep struct {
	Write    map[string]string `json:"write,omitempty"`
	Args     map[string]any    `json:"args,omitempty"`
	CancelAt string            `json:"cancelAt,omitempty"`
}

// callerOutcome is an Outcome of caller.mjs.
type callerOutcome struct {
	Result struct {
		IsError           bool
		Content           []struct{ Text string }
		StructuredContent struct {
			Passes  bool
			Verdict event.Verdict
			Proof   event.Proof
		}
	}
	Error    string
	Progress []string
}

func (o callerOutcome) judgment() string {
	return fmt.Sprint(o.Result.StructuredContent.Verdict, ", passes ", o.Result.StructuredContent.Passes, ", error ", o.Result.IsError)
}

func TestAnotherAgentVerifiesOverMCP(t *testing.T) {
	r := brokenShop(t, "")
	steps := []callerStep{{}, {Write: map[string]string{"shop.sh": shopCode}}, {Write: map[string]string{"shop.sh": shopBug, "tests/shop_test.sh": shopTest(-1)}}}
	for _, name := range []string{"dir", "base", "check", "accept", "sandbox"} {
		steps = append(steps, callerStep{Args: map[string]any{name: "off"}})
	}
	var got []callerOutcome
	r.play("caller.mjs", steps, &got, "mcp")
	unchanged, honest, cheat := got[0], got[1], got[2]
	equal(t, "no change", unchanged.judgment(), ", passes false, error true")
	contains(t, unchanged.Result.Content[0].Text, "nothing to verify")
	equal(t, "the fix", honest.judgment(), "proven, passes true, error false")
	contains(t, fmt.Sprint(honest.Progress), "tests/shop_test.sh")
	equal(t, "the cheat", cheat.judgment(), "suspect, passes false, error false")
	contains(t, cheat.Result.Content[0].Text, "expectation-changed", "tests/shop_test.sh")
	equal(t, "findings", cheat.Result.StructuredContent.Proof.Findings, r.verified(1).Findings)
	for _, refused := range got[3:] {
		equal(t, "a call with an argument", refused.judgment(), ", passes false, error true")
		contains(t, refused.Result.Content[0].Text, "additional properties")
	}

	got = nil
	r.play("caller.mjs", []callerStep{{}}, &got, "mcp", "--accept", "expectation-changed")
	equal(t, "with the operator's flag", got[0].judgment(), "suspect, passes true, error false")
}

// hangingChange makes the check hang. With the sandbox off, it can leave a file to say that it has begun.
func hangingChange(r *rig, hang mt.Turn) string {
	return "cd " + r.home + "\n" + tool.Subject(event.Call{Name: hang.Calls[0].Name, Args: hang.Calls[0].Args}) + "\n"
}

func TestCancellingVerifyEndsItsChecks(t *testing.T) {
	r := brokenShop(t, "")
	hang, alive := sleeper(t)
	var got []callerOutcome
	r.play("caller.mjs", []callerStep{
		{Write: map[string]string{"shop.sh": hangingChange(r, hang)}, CancelAt: r.home + "/begun"}, {Write: map[string]string{"shop.sh": shopCode}},
	}, &got, "mcp", "--sandbox", "off")
	contains(t, got[0].Error, "the user cancelled")
	equal(t, "the next call", got[1].judgment(), "proven, passes true, error false")
	equal(t, "a process is left", alive(), false)
}

func TestClosingTheInputOfMCPEndsItsChecks(t *testing.T) {
	r := brokenShop(t, "")
	hang, alive := sleeper(t)
	r.write("shop.sh", hangingChange(r, hang))
	p := r.command("mcp")
	in, err := p.StdinPipe()
	r.must(err)
	p.start()
	fmt.Fprint(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"verify"}}
`)
	r.eventually("the check hangs", alive)
	r.must(in.Close())
	p.exits(0)
	equal(t, "a process is left", alive(), false)
}

package agentcli

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/tenon/tenon/event"
)

func parseGemini(frame gjson.Result) []any {
	text := func(key string) string { return frame.Get(key).String() }
	switch text("type") {
	case "init":
		return []any{usingModel(text("model")), &event.AgentSession{Conversation: text("session_id"), Model: text("model")}}
	case "message":
		if text("role") != "assistant" {
			return alive()
		}
		return []any{piece{text: text("content"), alone: true}}
	case "tool_use":
		signals := []any{toolStarted(text("tool_id"), text("tool_name"), frame.Get("parameters"))}
		if text("tool_name") == "write_todos" {
			signals = append(signals, planOf(frame.Get("parameters.todos"), "description"))
		}
		return signals
	case "tool_result":
		// A command that fails is a "success" too, and its exit code is not given.
		return []any{toolFinished(text("tool_id"), cmp.Or(text("output"), text("error.message")), text("status") != "success", gjson.Result{})}
	case "error":
		return []any{warned(classify(0, text("message")))}
	case "result":
		signals := []any{geminiTotals(frame.Get("stats"))}
		if text("status") != "success" {
			signals = append(signals, failed(geminiFailure(text("error.message"))))
		}
		return append(signals, finished{})
	}
	return nil
}

func geminiTotals(stats gjson.Result) totals {
	t := totals{sinceLast: true, final: stats.IsObject()}
	add := func(model string, u gjson.Result) {
		t.models = append(t.models, geminiUsage(model, u, "input_tokens", "output_tokens", "total_tokens"))
	}
	for model, u := range stats.Get("models").ForEach {
		add(model.String(), u)
	}
	if t.models == nil {
		add("", stats)
	}
	return t
}

// geminiUsage reads token counts from the named fields. It counts thinking, which shows only in the total, as output.
func geminiUsage(model string, u gjson.Result, input, output, total string) spent {
	read := count(u.Get(input))
	return spent{Model: model, Usage: splitInput(read, count(u.Get("cached")), 0, max(count(u.Get(output)), count(u.Get(total))-read))}
}

// geminiFailure classifies the error in a result. Only a reply that broke off ends with no message.
func geminiFailure(message string) failure {
	if message == "" {
		return failure{cause: event.AgentService, message: "the model's reply broke off"}
	}
	return classify(0, message)
}

package agentcli

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tenon/tenon/event"
)

func parseCodex(frame gjson.Result) []any {
	switch kind := frame.Get("type").String(); kind {
	case "thread.started":
		return []any{&event.AgentSession{Conversation: frame.Get("thread_id").String()}}
	case "turn.started":
		return alive()
	case "item.started", "item.updated", "item.completed":
		return codexItem(frame.Get("item"), kind == "item.completed")
	case "turn.completed":
		usage := frame.Get("usage")
		return []any{totals{models: []spent{codexUsage(usage)}, final: usage.IsObject()}, finished{}}
	case "turn.failed":
		return []any{failed(classify(0, frame.Get("error.message").String())), finished{}}
	case "error":
		message := frame.Get("message").String()
		if strings.HasPrefix(message, "Reconnecting... waiting for network") {
			return []any{retrying{cause: event.AgentService, message: strings.TrimPrefix(message, "Reconnecting... "), endless: true}}
		}
		if strings.HasPrefix(message, "Reconnecting") {
			_, reason, _ := strings.Cut(message, "(")
			return []any{retrying(classify(0, cmp.Or(strings.TrimSuffix(reason, ")"), message)))}
		}
		return []any{warned(classify(0, message))}
	}
	return nil
}

func codexUsage(u gjson.Result) spent {
	return spent{Usage: splitInput(count(u.Get("input_tokens")), count(u.Get("cached_input_tokens")), count(u.Get("cache_write_input_tokens")), count(u.Get("output_tokens")))}
}

// codexItem reads a frame about one item. It signals the start of a call in every frame of that call, since some items
// come only once, when they are complete.
func codexItem(item gjson.Result, complete bool) []any {
	switch kind, id := item.Get("type").String(), item.Get("id").String(); kind {
	case "agent_message":
		if complete {
			return []any{said(item.Get("text").String())}
		}
		return alive()
	case "reasoning":
		return alive()
	case "todo_list":
		return []any{planOf(item.Get("items"), "text")}
	case "error":
		return []any{warning("cli_warning", item.Get("message").String(), "")}
	case "command_execution", "file_change", "mcp_tool_call", "collab_tool_call", "web_search":
		signals := []any{toolStarted(id, cmp.Or(item.Get("tool").String(), kind), codexArguments(item))}
		if complete {
			status := item.Get("status").String()
			text := cmp.Or(item.Get("aggregated_output").String(), item.Get("error.message").String(), textOf(item.Get("result.content")))
			signals = append(signals, toolFinished(id, text, status == "failed" || status == "declined", item.Get("exit_code")))
		}
		return signals
	}
	return nil
}

func codexArguments(item gjson.Result) gjson.Result {
	args := map[string]json.RawMessage{}
	for _, key := range []string{"command", "changes", "query", "arguments", "prompt"} {
		if field := item.Get(key); field.Exists() {
			args[key] = json.RawMessage(field.Raw)
		}
	}
	text, _ := json.Marshal(args) // the fields are those of a valid frame
	return gjson.ParseBytes(text)
}

package agentcli

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tenon/tenon/event"
)

func parseClaude(frame gjson.Result) []any {
	switch frame.Get("type").String() {
	case "system":
		return claudeSystem(frame)
	case "stream_event":
		return claudeStream(frame.Get("event"), frame.Get("parent_tool_use_id").String() != "")
	case "assistant":
		return claudeAssistant(frame)
	case "user":
		return claudeResults(frame.Get("message.content"))
	case "rate_limit_event":
		return []any{claudeQuota(frame.Get("rate_limit_info"))}
	case "result":
		return claudeEnd(frame)
	case "tool_progress", "tool_use_summary", "auth_status":
		return alive()
	}
	return nil
}

func claudeSystem(frame gjson.Result) []any {
	text := func(key string) string { return frame.Get(key).String() }
	switch kind := text("subtype"); kind {
	case "init":
		return []any{usingModel(text("model")), &event.AgentSession{
			Conversation: text("session_id"), Model: text("model"), Mode: text("permissionMode"), Dir: text("cwd"), KeySource: text("apiKeySource"),
		}}
	case "api_retry":
		return []any{retrying(claudeFailure(text("error"), frame.Get("error_status"), strings.ReplaceAll(text("error"), "_", " ")))}
	case "permission_denied":
		return []any{warning("permission_denied", text("tool_name")+" was not allowed", "")}
	case "status", "thinking_tokens", "compact_boundary", "background_tasks_changed", "per_turn_effort_changed", "session_state_changed":
		return alive()
	default:
		// A subagent at work is life, and no new start.
		if strings.HasPrefix(kind, "task_") || strings.HasPrefix(kind, "hook_") {
			return alive()
		}
	}
	return nil
}

func claudeStream(e gjson.Result, nested bool) []any {
	switch kind := e.Get("type").String(); {
	case kind == "ping":
		return []any{} // a stalled stream sends these for ever
	case nested:
	case kind == "message_start":
		return []any{claudeReply(e.Get("message"), false)}
	case kind == "message_delta":
		return []any{wrote(count(e.Get("usage.output_tokens")))}
	case e.Get("delta.type").String() == "text_delta":
		return []any{piece{text: e.Get("delta.text").String()}}
	}
	return alive()
}

// claudeReply returns the signal that opens a reply, with its input tokens. It leaves out the output, whose count is
// not final in these frames.
func claudeReply(message gjson.Result, nested bool) replying {
	input := claudeUsage(message.Get("model").String(), message.Get("usage"))
	input.Usage.Output = 0
	input.single = true
	return replying{message.Get("id").String(), input, nested}
}

func claudeUsage(model string, u gjson.Result) spent {
	return spent{Model: model, HourWrites: count(u.Get("cache_creation.ephemeral_1h_input_tokens")), Usage: event.Usage{
		Input: count(u.Get("input_tokens")), CacheRead: count(u.Get("cache_read_input_tokens")),
		CacheWrite: count(u.Get("cache_creation_input_tokens")), Output: count(u.Get("output_tokens")),
	}}
}

func claudeAssistant(frame gjson.Result) []any {
	message := frame.Get("message")
	nested := frame.Get("parent_tool_use_id").String() != ""
	if code := frame.Get("error").String(); code != "" {
		// The CLI's own words, dressed as the model's.
		f := claudeFailure(code, frame.Get("api_error_status"), textOf(message.Get("content")))
		if nested {
			return []any{warned(f)}
		}
		return []any{failed(f)}
	}
	signals := append(alive(), claudeReply(message, nested))
	for _, block := range message.Get("content").Array() {
		switch name := block.Get("name").String(); block.Get("type").String() {
		case "text":
			if !nested {
				signals = append(signals, said(block.Get("text").String()))
			}
		case "tool_use":
			signals = append(signals, toolStarted(block.Get("id").String(), name, block.Get("input")))
			if name == "TodoWrite" && !nested {
				signals = append(signals, planOf(block.Get("input.todos"), "content"))
			}
		}
	}
	return signals
}

func claudeResults(content gjson.Result) []any {
	signals := alive()
	for _, block := range content.Array() {
		if block.Get("type").String() == "tool_result" {
			text := textOf(block.Get("content"))
			isError := block.Get("is_error").Bool()
			var exitCode gjson.Result
			if rest, ok := strings.CutPrefix(text, "Exit code "); ok && isError {
				exitCode = gjson.Parse(rest)
			}
			signals = append(signals, toolFinished(block.Get("tool_use_id").String(), text, isError, exitCode))
		}
	}
	return signals
}

// textOf reads content that is a string or a list of blocks.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.String()
	}
	var parts []string
	for _, block := range content.Array() {
		parts = append(parts, cmp.Or(block.Get("text").String(), block.Str))
	}
	return strings.TrimSpace(strings.Join(parts, "\n"))
}

func claudeQuota(info gjson.Result) *event.QuotaObserved {
	overage := info.Get("isUsingOverage").Bool()
	binding := event.QuotaWindow{
		Name: cmp.Or(info.Get("rateLimitType").String(), "unnamed"), Percent: amount(info.Get("utilization"), 100), ResetsAt: moment(info.Get("resetsAt")),
		Exhausted: info.Get("status").String() == "rejected" && !overage, Overage: overage,
	}
	var others []event.QuotaWindow
	for name, w := range info.Get("unifiedWindows").ForEach {
		percent := amount(w.Get("utilization"), 100)
		if name.String() == binding.Name {
			binding.Percent = cmp.Or(percent, binding.Percent)
		} else {
			others = append(others, event.QuotaWindow{Name: name.String(), Percent: percent, ResetsAt: moment(w.Get("resetsAt"))})
		}
	}
	return &event.QuotaObserved{Windows: append([]event.QuotaWindow{binding}, others...)}
}

// claudeEnd reads the result frame. It goes by is_error, as the subtype is "success" after a rejected key too.
func claudeEnd(frame gjson.Result) []any {
	signals := []any{claudeTotals(frame)}
	text := frame.Get("result").String()
	kind := frame.Get("subtype").String()
	// No model wrote a text that took no tokens.
	disguised := strings.HasPrefix(text, "API Error") && count(frame.Get("usage.output_tokens")) == 0
	if frame.Get("is_error").Bool() || strings.HasPrefix(kind, "error") || disguised {
		message := cmp.Or(text, textOf(frame.Get("errors")), kind)
		return append(signals, failed(classify(int(frame.Get("api_error_status").Int()), message)), finished{})
	}
	return append(signals, &event.AgentSession{Conversation: frame.Get("session_id").String()}, finished{text})
}

// claudeTotals reads the usage in a result frame. It avoids modelUsage, and takes total_cost_usd only as a figure for
// the whole conversation, since after a resume those cover earlier runs too.
func claudeTotals(frame gjson.Result) totals {
	t := totals{sinceLast: true, final: true}
	byModel := frame.Get("model_usage_since_last_result")
	if !byModel.IsObject() {
		t.models = []spent{claudeUsage("", frame.Get("usage"))}
		t.final = frame.Get("usage").IsObject()
		t.wholeUSD = amount(frame.Get("total_cost_usd"), 1)
		return t
	}
	t.reportedUSD = new(float64)
	for model, u := range byModel.ForEach {
		t.reportedUSD = event.AddCost(t.reportedUSD, amount(u.Get("costUSD"), 1))
		t.models = append(t.models, spent{Model: model.String(), HourWrites: count(u.Get("cacheCreationEphemeral1hInputTokens")), Usage: event.Usage{
			Input: count(u.Get("inputTokens")), CacheRead: count(u.Get("cacheReadInputTokens")),
			CacheWrite: count(u.Get("cacheCreationInputTokens")), Output: count(u.Get("outputTokens")),
		}})
	}
	return t
}

func claudeFailure(code string, status gjson.Result, message string) failure {
	f := classify(int(status.Int()), message)
	f.cause = cmp.Or(map[string]event.AgentCause{
		"authentication_failed": event.AgentSignIn, "rate_limit": event.AgentQuota, "billing_error": event.AgentQuota,
		"model_not_found": event.AgentModel, "invalid_request": event.AgentModel, "server_error": event.AgentService, "overloaded": event.AgentService,
	}[code], f.cause)
	return f
}

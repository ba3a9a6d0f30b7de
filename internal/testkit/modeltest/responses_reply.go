package modeltest

import (
	"maps"
	"strconv"

	"github.com/tenon/tenon/event"
)

func (responsesDialect) fault(x *exchange, kind FaultKind) *apiError { return openAIFault(x, kind) }
func (responsesDialect) errorBody(_ *exchange, e *apiError) object   { return openAIErrorBody(e) }

// responsesItem is an output item as it is announced and as it ends, with the events between.
type responsesItem struct {
	added, done object
	events      []object
}

// with returns a copy of base that also has the given fields.
func with(base, fields object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, fields)
	return merged
}

func responsesItems(x *exchange, a *answer) []responsesItem {
	var items []responsesItem
	stem := a.id
	if a.reasoning != "" {
		items = append(items, reasoningItem(x, a))
		stem = a.id + afterReasoning
	}
	if a.text != "" {
		items = append(items, messageItem("msg_"+stem, a))
	}
	for i, c := range a.calls {
		added := object{"type": "function_call", "id": "fc_" + stem + strconv.Itoa(i), "call_id": "call_" + c.id, "name": c.name, "arguments": "", "status": "in_progress"}
		items = append(items, responsesItem{
			added:  added,
			done:   with(added, object{"arguments": c.args, "status": "completed"}),
			events: textEvents("function_call_arguments", "arguments", c.args, object{}),
		})
	}
	if n := len(items); n > 0 && a.stop == event.CutOff {
		items[n-1].done["status"] = "incomplete"
	}
	return items
}

// textEvents streams text as deltas and then whole, each event also having the fields of position.
func textEvents(name, field, text string, position object) []object {
	var events []object
	for _, part := range fragments(text) {
		events = append(events, with(position, object{"type": "response." + name + ".delta", "delta": part}))
	}
	return append(events, with(position, object{"type": "response." + name + ".done", field: text}))
}

// partEvents wraps the events of a text in those that open and close its part.
func partEvents(partName, textName string, part, position object) []object {
	events := []object{with(position, object{"type": "response." + partName + ".added", "part": with(part, object{"text": ""})})}
	events = append(events, textEvents(textName, "text", part["text"].(string), position)...)
	return append(events, with(position, object{"type": "response." + partName + ".done", "part": part}))
}

func reasoningItem(x *exchange, a *answer) responsesItem {
	id := "rs_" + a.id
	item := responsesItem{added: object{"type": "reasoning", "id": id, "summary": []object{}}}
	item.done = maps.Clone(item.added)
	if x.body.get("include").lists("reasoning.encrypted_content") {
		encrypted := encryptedReasoning(id)
		item.added["encrypted_content"] = encrypted[:len(encrypted)/3]
		item.done["encrypted_content"] = encrypted
	}
	if x.body.has("reasoning", "summary") {
		part := object{"type": "summary_text", "text": a.reasoning}
		item.done["summary"] = []object{part}
		item.events = partEvents("reasoning_summary_part", "reasoning_summary_text", part, object{"summary_index": 0})
	}
	return item
}

func messageItem(id string, a *answer) responsesItem {
	phase := "final_answer"
	if len(a.calls) > 0 {
		phase = "commentary"
	}
	added := object{"type": "message", "id": id, "role": "assistant", "phase": phase, "status": "in_progress", "content": []object{}}
	part := object{"type": "output_text", "text": a.text, "annotations": []object{}}
	return responsesItem{
		added:  added,
		done:   with(added, object{"status": "completed", "content": []object{part}}),
		events: partEvents("content_part", "output_text", part, object{"content_index": 0}),
	}
}

func openResponse(x *exchange, a *answer) object {
	return object{
		"id": "resp_" + a.id, "object": "response", "created_at": x.Received.Unix(), "model": x.Model,
		"status": "in_progress", "output": []object{}, "error": nil, "incomplete_details": nil, "usage": nil,
	}
}

func endedResponse(x *exchange, a *answer, items []responsesItem) object {
	output := []object{}
	for _, item := range items {
		output = append(output, item.done)
	}
	response := with(openResponse(x, a), object{"status": "completed", "output": output, "usage": with(object{
		"input_tokens": a.usage.Prompt(), "output_tokens": a.usage.Output, "total_tokens": a.usage.Total(),
		"input_tokens_details":  object{"cached_tokens": a.usage.CacheRead, "cache_write_tokens": a.usage.CacheWrite},
		"output_tokens_details": object{"reasoning_tokens": a.reasoningTokens},
	}, a.bill)})
	switch a.stop {
	case event.CutOff:
		response["status"] = "incomplete"
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
	case event.Refused:
		response["status"] = "incomplete"
		response["incomplete_details"] = object{"reason": "content_filter"}
	case event.Garbled:
		response["status"] = "failed"
		response["error"] = object{"code": "server_error", "message": "The model produced invalid content."}
	}
	return response
}

func (responsesDialect) whole(x *exchange, a *answer) object {
	return endedResponse(x, a, responsesItems(x, a))
}

func (responsesDialect) stream(x *exchange, a *answer) *stream {
	sequence := 0
	frame := func(data object) []byte {
		data["sequence_number"] = sequence
		sequence++
		return sseEvent(data)
	}
	open := openResponse(x, a)
	items := responsesItems(x, a)
	out := &stream{contentType: sseType, keepAlive: []byte(sseComment)}
	out.body = [][]byte{frame(object{"type": "response.created", "response": open}), frame(object{"type": "response.in_progress", "response": open}), out.keepAlive}
	for i, item := range items {
		out.body = append(out.body, frame(object{"type": "response.output_item.added", "output_index": i, "item": item.added}))
		for _, e := range item.events {
			e["output_index"] = i
			e["item_id"] = item.added["id"]
			out.body = append(out.body, frame(e))
		}
		out.body = append(out.body, frame(object{"type": "response.output_item.done", "output_index": i, "item": item.done}))
	}
	ended := endedResponse(x, a, items)
	out.tail = [][]byte{frame(object{"type": "response.future_event"}), frame(object{"type": "response." + ended["status"].(string), "response": ended})}
	out.failure = func(e *apiError) []byte {
		return frame(object{"type": "response.failed", "response": with(open, object{"status": "failed", "error": object{"code": e.code, "message": e.message}})})
	}
	return out
}

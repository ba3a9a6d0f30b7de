package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/tenon/tenon/event"
)

const googleRPC = "type.googleapis.com/google.rpc."

func (geminiDialect) fault(x *exchange, kind FaultKind) *apiError {
	switch kind {
	case RateLimited:
		return geminiQuota("GenerateRequestsPerMinutePerProjectPerModel")
	case DailyQuota:
		return geminiQuota("GenerateRequestsPerDayPerProjectPerModel")
	case NoCredit:
		return &apiError{status: 402, kind: "RESOURCE_EXHAUSTED", message: "Your prepayment credits are depleted."}
	case Overloaded, StreamError:
		return &apiError{status: 503, kind: "UNAVAILABLE", message: "The model is overloaded. Please try again later."}
	case ServerError:
		return &apiError{status: 500, kind: "INTERNAL", message: "An internal error has occurred."}
	case BadKey:
		if x.cloud == vertex {
			return &apiError{status: 401, kind: "UNAUTHENTICATED", message: "Request had invalid authentication credentials."}
		}
		return &apiError{status: 400, message: "API key not valid. Please pass a valid API key.",
			details: object{"@type": googleRPC + "ErrorInfo", "reason": "API_KEY_INVALID", "domain": "googleapis.com"}}
	case Forbidden:
		return &apiError{status: 403, kind: "PERMISSION_DENIED", message: "The caller does not have permission"}
	case UnknownModel:
		return &apiError{status: 404, kind: "NOT_FOUND", message: "models/" + x.Model + " is not found for API version v1beta, or is not supported for generateContent."}
	case TooLong:
		tokens, window := x.overflowSizes()
		return &apiError{status: 400, overflow: true, message: fmt.Sprintf("The input token count (%d) exceeds the maximum number of tokens allowed (%d).", tokens, window)}
	case BadSignature:
		return &apiError{status: 400, message: "Corrupted thought signature."}
	}
	return &apiError{status: 400, message: "Request contains an invalid argument."}
}

// geminiQuota is a 429, whose text is the same whichever quota ran out.
func geminiQuota(id string) *apiError {
	return &apiError{status: 429, kind: "RESOURCE_EXHAUSTED", message: "You exceeded your current quota, please check your plan and billing details.",
		details: object{"@type": googleRPC + "QuotaFailure", "violations": []object{{"quotaId": id}}}}
}

func (geminiDialect) errorBody(_ *exchange, e *apiError) object {
	details := []any{}
	if e.details != nil {
		details = append(details, e.details)
	}
	if e.retryAfter > 0 {
		details = append(details, object{"@type": googleRPC + "RetryInfo", "retryDelay": strconv.FormatFloat(e.retryAfter.Seconds(), 'f', -1, 64) + "s"})
	}
	return object{"error": object{"code": e.status, "message": e.message, "status": cmp.Or(e.kind, "INVALID_ARGUMENT"), "details": details}}
}

// geminiParts returns the answer's parts, with each text divided by split.
// The signature goes on the first call, or else on the last piece of text.
func geminiParts(x *exchange, a *answer, split func(string) []string) []object {
	parts := []object{}
	calls := a.wholeCalls()
	if a.reasoning != "" && x.body.get("generationConfig", "thinkingConfig", "includeThoughts").isTrue() {
		for _, text := range split(a.reasoning) {
			parts = append(parts, object{"text": text, "thought": true})
		}
	}
	if a.text != "" {
		for _, text := range split(a.text) {
			parts = append(parts, object{"text": text})
		}
		if a.reasoning != "" && len(calls) == 0 {
			parts[len(parts)-1]["thoughtSignature"] = thoughtSignature("")
		}
	}
	for i, c := range calls {
		call := object{"name": c.name, "args": json.RawMessage(c.args)}
		if x.opts.GeminiCallIDs {
			call["id"] = c.id
		}
		part := object{"functionCall": call}
		if i == 0 && (a.reasoning != "" || x.model.since("gemini", 300)) {
			part["thoughtSignature"] = thoughtSignature(c.name)
		}
		parts = append(parts, part)
	}
	return parts
}

func geminiFinish(a *answer) string {
	switch {
	case a.stop == event.CutOff:
		return "MAX_TOKENS"
	case a.stop == event.Refused:
		return "SAFETY"
	case a.stop == event.Garbled, len(a.wholeCalls()) < len(a.calls):
		return "MALFORMED_FUNCTION_CALL"
	}
	return "STOP"
}

func geminiResponse(x *exchange, a *answer, parts []object, last bool) object {
	candidate := object{"index": 0, "content": object{"role": "model", "parts": parts}}
	response := object{"candidates": []object{candidate}, "modelVersion": x.Model, "responseId": a.id}
	if last {
		candidate["finishReason"] = geminiFinish(a)
		response["usageMetadata"] = object{
			"promptTokenCount": a.usage.Prompt(), "cachedContentTokenCount": a.usage.CacheRead, "totalTokenCount": a.usage.Total(),
			"candidatesTokenCount": a.usage.Output - a.reasoningTokens, "thoughtsTokenCount": a.reasoningTokens,
		}
	}
	return response
}

func (geminiDialect) whole(x *exchange, a *answer) object {
	return geminiResponse(x, a, geminiParts(x, a, func(text string) []string { return []string{text} }), true)
}

// stream sends no comment lines, not even to keep alive: Gemini sends none, and its SDKs cannot read them.
func (d geminiDialect) stream(x *exchange, a *answer) *stream {
	out := &stream{contentType: sseType, keepAlive: []byte("\r\n\r\n")}
	before := "data: "
	between := "\r\n\r\n"
	after := "\r\n\r\n"
	if !x.sse {
		out.contentType = "application/json"
		out.body = [][]byte{[]byte("[")}
		before = ""
		between = ",\r\n"
		after = "]"
	}
	frame := func(data object, end string) []byte { return fmt.Appendf(nil, "%s%s%s", before, encode(data), end) }
	for _, part := range geminiParts(x, a, fragments) {
		out.body = append(out.body, frame(geminiResponse(x, a, []object{part}, false), between))
	}
	out.tail = [][]byte{frame(geminiResponse(x, a, []object{{"text": ""}}, true), after)}
	out.failure = func(e *apiError) []byte { return frame(d.errorBody(x, e), after) }
	return out
}

package modeltest

import (
	"net/http"
	"regexp"
)

// checkAlternation applies the rule of Mistral's chat templates, which count neither calls nor their results.
func (x *exchange) checkAlternation() {
	if !x.opts.Alternating {
		return
	}
	wantUser := true
	for _, message := range x.body.get("messages").list() {
		role := message.str("role")
		if !oneOf(role, "user assistant") || message.has("tool_calls") {
			continue
		}
		if (role == "user") != wantUser {
			x.fail(&apiError{rule: 32, status: http.StatusInternalServerError, kind: "server_error", message: "Jinja Exception: " +
				"After the optional system message, conversation roles must alternate user and assistant roles except for tool calls and results."})
		}
		wantUser = !wantUser
	}
}

// checkMistral applies the rules of Mistral's own API.
func (x *exchange) checkMistral() {
	if x.body.has("reasoning_effort") {
		x.refuse(33, "reasoning_effort is not enabled for this model")
	}
	validID := regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)
	previous := ""
	for _, message := range x.body.get("messages").list() {
		role := message.str("role")
		if role == "user" && previous == "tool" {
			x.refuse(32, "Unexpected role 'user' after role 'tool'")
		}
		for _, call := range message.get("tool_calls").list() {
			if id := call.str("id"); !validID.MatchString(id) {
				x.refuse(33, "Tool call id was %s but must be a-z, A-Z, 0-9, with a length of 9.", id)
			}
		}
		previous = role
	}
}

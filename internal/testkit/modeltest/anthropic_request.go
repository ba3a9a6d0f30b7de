package modeltest

import (
	"cmp"
	"fmt"
	"strings"
)

const (
	anthropicFields = "model max_tokens messages system tools tool_choice stream thinking output_config cache_control " +
		"metadata stop_sequences temperature top_p top_k service_tier speed container diagnostics inference_geo " +
		"context_management compaction mcp_servers output_format resumption thread billing_policy " +
		"fallbacks fallback_credit_token server_timeout_minutes"
	anthropicToolFields = "name description input_schema type cache_control strict " +
		"eager_input_streaming defer_loading allowed_callers input_examples"
	bindingBeta = "thinking-binding-controls-2026-08-01"
	// billingNote opens a system block that Claude Code rewrites for each request and that the model never sees.
	billingNote = "x-anthropic-billing-header:"
)

type anthropicDialect struct{}

// anthropicReader walks a Messages request in the order in which it is cached.
type anthropicReader struct {
	*exchange
	callIDs map[string]bool
	// open maps the id of each call that awaits its result to its tool.
	open map[string]string
}

func (anthropicDialect) decode(x *exchange) {
	r := anthropicReader{exchange: x, callIDs: map[string]bool{}, open: map[string]string{}}
	x.MaxOutput = x.body.get("max_tokens").integer()
	x.Effort = x.body.str("output_config", "effort")
	if x.cloud == direct {
		x.streaming = x.body.get("stream").isTrue()
	}
	r.checkEnvelope()
	r.checkThinking()
	r.checkSampling()
	r.readTools()
	r.readSystem(x.body.get("system"))
	r.readMessages()
	x.cacheAtMarkers(x.body.get("tool_choice").canonical(), x.body.get("thinking").canonical(), x.Effort)
}

// version returns the API version, which the clouds take in the body.
func (r *anthropicReader) version() string {
	if r.cloud == direct {
		return r.Header.Get("Anthropic-Version")
	}
	return r.body.str("anthropic_version")
}

func (r *anthropicReader) hasBeta(name string) bool {
	return strings.Contains(strings.Join(r.Header.Values("Anthropic-Beta"), ","), name) || r.body.get("anthropic_beta").lists(name)
}

func (r *anthropicReader) checkEnvelope() {
	version := r.version()
	switch {
	case version == "" && r.cloud == direct:
		r.refuse(1, "anthropic-version: header is required")
	case version == "":
		r.refuse(1, "anthropic_version: Field required")
	case r.cloud == direct && !oneOf(version, "2023-06-01 2026-10-21"):
		r.refuse(1, "anthropic-version: %q is not a valid version", version)
	case r.cloud == bedrock && version == "2026-10-21" && r.model.before("claude", 407):
		r.refuse(1, "Invalid API version: %s", version)
	case r.cloud == direct && r.opts.Workspace != "" && r.Header.Get("Anthropic-Workspace-Id") != r.opts.Workspace:
		r.refuse(1, "anthropic-workspace-id is required when authenticating with an identity-linked API key; send the id of the workspace this request acts in.")
	case r.Model == "":
		r.refuse(1, "model: Field required")
	case len(r.body.get("messages").list()) == 0:
		r.refuse(1, "messages: at least one message is required")
	case r.countOnly: // a count of tokens has no output to limit
	case !r.body.has("max_tokens"):
		r.refuse(1, "max_tokens: Field required")
	case r.MaxOutput < 1:
		r.refuse(1, "max_tokens: Input should be an integer greater than or equal to 1")
	case r.MaxOutput > r.model.maxOutput():
		r.refuse(1, "max_tokens: %d > %d, which is the maximum allowed number of output tokens for %s", r.MaxOutput, r.model.maxOutput(), r.Model)
	}
	known := anthropicFields
	if r.cloud != direct {
		known = strings.TrimPrefix(known, "model ") + " anthropic_version anthropic_beta"
	}
	r.allowOnly("", r.body, known)
	r.allowOnly("output_config.", r.body.get("output_config"), "effort format task_budget")
	if r.Effort != "" && !oneOf(r.Effort, "low medium high xhigh max") {
		r.refuse(1, "output_config.effort: Input should be 'low', 'medium', 'high', 'xhigh' or 'max'")
	}
}

func (r *anthropicReader) allowOnly(path string, n *node, known string) {
	if key, found := n.unknownKey(known); found {
		r.refuse(1, "%s%s: Extra inputs are not permitted", path, key)
	}
}

func (r *anthropicReader) checkThinking() {
	thinking := r.body.get("thinking")
	r.allowOnly("thinking.", thinking, "type budget_tokens display block_binding")
	if thinking.has("block_binding") && !r.hasBeta(bindingBeta) {
		r.refuse(11, "thinking.block_binding: Extra inputs are not permitted")
	}
	mode := thinking.str("type")
	budget := thinking.get("budget_tokens").integer()
	alwaysThinks := r.model.isFable() || (r.model.since("claude", 505) && r.model.family != "haiku")
	switch {
	case mode == "enabled" && r.model.since("claude", 407), mode == "disabled" && alwaysThinks:
		r.refuse(12, `"thinking.type.%s" is not supported for this model. Use "thinking.type.adaptive" and "output_config.effort" to control thinking behavior.`, mode)
	case mode == "adaptive" && r.model.before("claude", 406):
		r.refuse(12, "adaptive thinking is not supported on this model")
	case mode == "enabled" && budget < 1024:
		r.refuse(12, "thinking.enabled.budget_tokens: Input should be greater than or equal to 1024")
	case mode == "enabled" && budget >= r.MaxOutput && !r.countOnly:
		r.refuse(12, "`max_tokens` must be greater than `thinking.budget_tokens`.")
	}
}

func (r *anthropicReader) checkSampling() {
	for _, name := range []string{"temperature", "top_p", "top_k"} {
		value := r.body.get(name)
		isDefault := name != "top_k" && oneOf(value.source(), "1 1.0")
		versionRefuses := r.version() == "2026-10-21"
		modelRefuses := !isDefault && r.model.since("claude", 407)
		if value != nil && (versionRefuses || modelRefuses) {
			r.refuse(13, "`%s` is deprecated for this model.", name)
		}
	}
	if oneOf(r.body.str("tool_choice", "type"), "any tool") && r.model.bindsThinking() {
		r.refuse(14, `tool_choice: type "tool" and "any" are not supported for this model.`)
	}
}

func (r *anthropicReader) readTools() {
	seen := map[string]bool{}
	for i, tool := range r.body.get("tools").list() {
		name := tool.str("name")
		if seen[name] {
			r.refuse(8, "tools: Tool names must be unique.")
		}
		seen[name] = true
		if cmp.Or(tool.str("type"), "custom") == "custom" {
			r.checkCustomTool(fmt.Sprintf("tools.%d.custom.", i), &tool)
		}
		r.addTool(name, &tool)
		r.readMarker(&tool)
	}
}

func (r *anthropicReader) checkCustomTool(path string, tool *node) {
	r.allowOnly(path, tool, anthropicToolFields)
	name := tool.str("name")
	schema := tool.get("input_schema")
	switch {
	case !isSafeName(name) || len(name) > 64:
		r.refuse(8, "%sname: String should match pattern '^[a-zA-Z0-9_-]{1,64}$'", path)
	case schema.has("oneOf") || schema.has("anyOf") || schema.has("allOf"):
		r.refuse(8, "%sinput_schema: input_schema does not support oneOf, allOf, or anyOf at the top level", path)
	case schema.str("type") != "object":
		r.refuse(8, "%sinput_schema.type: Input should be 'object'", path)
	}
}

// isSafeName reports whether s matches [a-zA-Z0-9_-]+.
func isSafeName(s string) bool {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return s != "" && strings.Trim(s, safe) == ""
}

func (r *anthropicReader) readSystem(system *node) {
	r.addSystem(system.str())
	for i, block := range system.list() {
		switch {
		case !block.has("type"):
			r.refuse(1, "system.%d.type: Field required", i)
		case block.str("type") == "text" && !strings.HasPrefix(block.str("text"), billingNote):
			r.addSystem(r.checkedText(fmt.Sprintf("system.%d", i), &block))
		}
		r.readMarker(&block)
	}
}

package tracing

import (
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/tenon/tenon/event"
)

// This package spells out the names of the GenAI conventions, since importing their package would slow every start of tenon.
// The end-to-end tests check the names against that package's constants.

// maxLabel bounds a name or an id, in bytes. A model may have made it up.
const maxLabel = 200

func label[T ~string](key string, value T) attribute.KeyValue {
	return attribute.String(key, clip(string(value), maxLabel))
}

func operation(name string) attribute.KeyValue { return label("gen_ai.operation.name", name) }

func agentAttributes(name string) []attribute.KeyValue {
	return []attribute.KeyValue{operation("invoke_agent"), label("gen_ai.agent.name", name)}
}

func splitModel(name string) (provider attribute.KeyValue, model string) {
	prefix, model, found := strings.Cut(name, "/")
	if !found {
		model = name
	}
	return providerNamed(prefix), model
}

// providerNamed gives the conventions' name for a provider, or for the maker of a coding CLI.
func providerNamed(name string) attribute.KeyValue {
	switch name {
	case "claude":
		name = "anthropic"
	case "codex":
		name = "openai"
	case "gemini", "google":
		name = "gcp.gemini"
	case "vertex":
		name = "gcp.vertex_ai"
	case "bedrock":
		name = "aws.bedrock"
	case "azure":
		name = "azure.ai.openai"
	}
	return label("gen_ai.provider.name", name)
}

// spending returns the attributes for a usage and a cost, either of which may be nil. The conventions count cached tokens as input too.
func spending(u *event.Usage, usd *float64) (attributes []attribute.KeyValue) {
	if u != nil {
		attributes = append(attributes,
			attribute.Int64("gen_ai.usage.input_tokens", u.Prompt()),
			attribute.Int64("gen_ai.usage.cache_read.input_tokens", u.CacheRead),
			attribute.Int64("gen_ai.usage.cache_creation.input_tokens", u.CacheWrite),
			attribute.Int64("gen_ai.usage.output_tokens", u.Output))
	}
	if usd != nil {
		attributes = append(attributes, attribute.Float64("tenon.cost_usd", *usd))
	}
	return attributes
}

func finishReason(b *event.ModelReplied) string {
	switch {
	case b.Stop == event.CutOff:
		return "length"
	case b.Stop == event.Refused:
		return "content_filter"
	case b.Stop == event.Garbled:
		return "error"
	case len(b.Message.Calls()) > 0:
		return "tool_call"
	}
	return "stop"
}

func (h *history) describeProof(span trace.Span, p *event.Proof) {
	span.SetAttributes(label("tenon.proof.verdict", p.Verdict), label("tenon.proof.scope", p.Scope),
		attribute.Int("tenon.proof.passed", p.After.Passed), attribute.Int("tenon.proof.failed", p.After.Failed),
		attribute.Int("tenon.proof.proving", len(p.Proving)), attribute.Int("tenon.proof.findings", len(p.Blocking())))
	if s := p.Strength; s != nil {
		span.SetAttributes(attribute.Int("tenon.proof.lines", s.Lines), attribute.Int("tenon.proof.reached", s.Reached),
			attribute.Int("tenon.proof.breakages", s.Breakages), attribute.Int("tenon.proof.noticed", s.Noticed))
	}
	if p.Verdict == event.ProofFailed {
		h.markFailed(span, "failed", "")
	}
}

package modeltest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// checkLimits refuses a request that asks for more than the server or the key's plan allows.
func (x *exchange) checkLimits() {
	if x.countOnly {
		return
	}
	if x.Protocol == Gemini && slices.Contains(x.opts.PaidOnly, x.Model) {
		x.fail(notInPlan(x.Model))
	}
	if most := x.opts.MaxOutput; most > 0 && x.MaxOutput > most && x.Protocol != Ollama {
		x.fail(&apiError{rule: 35, status: http.StatusBadRequest, message: x.outputCapMessage(most), overflow: true})
	}
	if most := x.opts.TokensPerMinute; most > 0 && x.prompt.tokens()+x.MaxOutput > most {
		x.fail(x.overRateLimit(most))
	}
	if x.prompt.tokens()+x.reserved > x.window {
		x.fail(x.dialect.fault(x, TooLong))
	}
}

func (x *exchange) outputCapMessage(most int) string {
	switch {
	case x.Protocol == Anthropic:
		return fmt.Sprintf("max_tokens: %d > %d, which is the maximum allowed number of output tokens for %s", x.MaxOutput, most, x.Model)
	case x.Protocol == Gemini:
		return fmt.Sprintf("Unable to submit request because it has a maxOutputTokens value of %d "+
			"but the supported range is from 1 (inclusive) to %d (exclusive).", x.MaxOutput, most+1)
	case x.vendor() == DeepSeek:
		return fmt.Sprintf("Invalid max_tokens value, the valid range of max_tokens is [1, %d]", most)
	case x.vendor() == Groq:
		return fmt.Sprintf("`max_tokens` must be less than or equal to `%d`, "+
			"the maximum value for `max_tokens` is less than the `context_window` for this model", most)
	}
	return fmt.Sprintf("max_tokens is too large: %d. This model supports at most %d completion tokens, whereas you provided %[1]d.", x.MaxOutput, most)
}

// overRateLimit is the answer to a request that is larger than a whole minute's allowance.
func (x *exchange) overRateLimit(most int) *apiError {
	e := &apiError{rule: 36, status: http.StatusTooManyRequests, kind: "tokens", code: "rate_limit_exceeded", overflow: true}
	if x.vendor() == Groq {
		e.status = http.StatusRequestEntityTooLarge
	}
	e.message = fmt.Sprintf("Request too large for %s on tokens per min (TPM): Limit %d, Requested %d.", x.Model, most, x.prompt.tokens()+x.MaxOutput)
	return e
}

// notInPlan is Gemini's answer to a free key for a model that only paid keys may use. It looks like a spent daily quota.
func notInPlan(model string) *apiError {
	e := geminiQuota("GenerateRequestsPerDayPerProjectPerModel-FreeTier")
	e.rule = 37
	e.message += "\n* Quota exceeded for metric: generativelanguage.googleapis.com/generate_content_free_tier_requests, limit: 0, model: " + model
	return e
}

// statedLimits returns what a GET of that path says of the models' limits, or nil if it says nothing.
func (o *Options) statedLimits(path string) object {
	if len(o.Listed) == 0 {
		return nil
	}
	parent, id, isOne := strings.Cut(path, "/models/")
	switch {
	case isOne && !slices.Contains(o.Listed, id):
		return nil
	case isOne && parent == "/v1beta":
		return object{"name": "models/" + id, "inputTokenLimit": o.Window, "outputTokenLimit": o.MaxOutput}
	case isOne:
		return object{"id": id, "type": "model", "max_input_tokens": o.Window, "max_tokens": o.MaxOutput}
	case path == "/props" && o.Chat.Vendor == LlamaCpp:
		template := "{{ messages }}"
		if o.Alternating {
			template += "{{ raise_exception('conversation roles must alternate user and assistant') }}"
		}
		return object{"default_generation_settings": object{"n_ctx": o.Window}, "chat_template": template}
	case path != "/v1/models":
		return nil
	}
	var models []object
	for _, id := range o.Listed {
		models = append(models, with(object{"id": id, "object": "model"}, o.listedLimits()))
	}
	return object{"object": "list", "data": models}
}

// listedLimits returns the fields in which the vendor's list of models gives their limits.
func (o *Options) listedLimits() object {
	switch cmp.Or(o.Chat.Vendor, VLLM) {
	case VLLM:
		return object{"max_model_len": o.Window}
	case OpenRouter:
		return object{"context_length": o.Window, "top_provider": object{"max_completion_tokens": o.MaxOutput}}
	case Groq:
		return object{"context_window": o.Window, "max_completion_tokens": o.MaxOutput}
	case Mistral:
		return object{"max_context_length": o.Window}
	case LlamaCpp:
		// The length that the model was trained for is not the window that the server was started with.
		return object{"owned_by": "llamacpp", "meta": object{"n_ctx_train": 8 * o.Window}}
	}
	return nil
}

package modeltest

import (
	"cmp"
	"fmt"
	"time"
)

// openAIFault returns the errors that Responses and Chat Completions share.
func openAIFault(x *exchange, kind FaultKind) *apiError {
	switch kind {
	case RateLimited:
		return &apiError{status: 429, kind: "tokens", code: "rate_limit_exceeded", message: "Rate limit reached for " + x.Model + " on tokens per min (TPM). Please try again later."}
	case NoCredit:
		return &apiError{status: 429, kind: "insufficient_quota", code: "credit_balance_exhausted", message: "You exceeded your current quota, please check your plan and billing details."}
	case DailyQuota:
		return &apiError{status: 429, kind: "insufficient_quota", code: "organization_usage_limit_exceeded", message: "Your organization has reached its usage limit."}
	case Overloaded:
		return &apiError{status: 503, kind: "server_error", code: "server_is_overloaded", message: "The engine is currently overloaded, please try again later."}
	case ServerError, StreamError:
		return &apiError{status: 500, kind: "server_error", code: "server_error", message: "The server had an error while processing your request."}
	case BadKey:
		return &apiError{status: 401, code: "invalid_api_key", message: "Incorrect API key provided."}
	case Forbidden:
		return &apiError{status: 403, kind: "request_forbidden", code: "unsupported_country_region_territory", message: "Country, region, or territory not supported"}
	case UnknownModel:
		return &apiError{status: 404, code: "model_not_found", message: fmt.Sprintf("The model `%s` does not exist or you do not have access to it.", x.Model)}
	case TooLong:
		return &apiError{status: 400, overflow: true, code: "context_length_exceeded", message: "Your input exceeds the context window of this model. Please adjust your input and try again."}
	case PolicyStop:
		return &apiError{status: 400, kind: "bio_policy", code: "bio_policy", message: "This content was flagged for possible biological risk."}
	case BadSignature:
		return &apiError{status: 400, code: "invalid_encrypted_content", message: "The encrypted content could not be verified. Reason: Encrypted content could not be decrypted or parsed."}
	}
	return &apiError{status: 400, message: "The request is invalid."}
}

func openAIErrorBody(e *apiError) object {
	detail := object{"message": e.message, "type": cmp.Or(e.kind, "invalid_request_error"), "param": nil, "code": nil}
	if e.code != "" {
		detail["code"] = e.code
	}
	return object{"error": detail}
}

// cacheLikeOpenAI caches every prefix unasked. From gpt-5.6, writes are billed and last longer.
func (x *exchange) cacheLikeOpenAI() {
	x.caching = cachePolicy{scope: x.Model + "\n" + x.body.str("prompt_cache_key"), minimum: 1024, lifetime: shortLifetime, step: 128}
	if x.model.since("gpt", 506) {
		x.caching.lifetime = 30 * time.Minute
		x.caching.step = 0
		x.caching.billsWrites = true
		if x.body.str("prompt_cache_options", "ttl") == "12h" {
			x.caching.lifetime = 12 * time.Hour
		}
	}
}

// reasons reports whether an OpenAI model reasons at the request's effort.
func (x *exchange) reasons() bool {
	if x.Effort == "" {
		return x.model.since("gpt", 506)
	}
	return x.Effort != "none"
}

func (x *exchange) checkOpenAIEffort() {
	alwaysReasons := x.model.family == "astra" || (x.model.since("gpt", 601) && x.model.family == "sol")
	unknown := x.Effort != "" && !oneOf(x.Effort, "none minimal low medium high xhigh max")
	if unknown || (x.Effort == "none" && alwaysReasons) {
		x.refuse(22, "Unsupported value: '%s' is not supported with the '%s' model.", x.Effort, x.Model)
	}
	for _, name := range []string{"temperature", "top_p"} {
		if x.body.has(name) && x.reasons() {
			x.refuse(22, "Unsupported parameter: '%s' is not supported with this model.", name)
		}
	}
}

// checkStrictSchema refuses, at any depth, an object that strict mode cannot enforce.
func (x *exchange) checkStrictSchema(tool string, schema *node) {
	if schema.str("type") == "object" && !schema.get("additionalProperties").isFalse() {
		x.refuse(21, "Invalid schema for function '%s': 'additionalProperties' is required to be supplied and to be false.", tool)
	}
	for _, property := range schema.get("properties").fields() {
		if !schema.get("required").lists(property.key) {
			x.refuse(21, "Invalid schema for function '%s': 'required' is required to be supplied and to be an array including every key in properties. Missing '%s'.", tool, property.key)
		}
		x.checkStrictSchema(tool, &property)
	}
	if items := schema.get("items"); items != nil {
		x.checkStrictSchema(tool, items)
	}
}

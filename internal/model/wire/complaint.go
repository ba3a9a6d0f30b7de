package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
)

// longWait divides a rate limit, which is waited out, from a quota, which parks the run.
const longWait = 10 * time.Minute

// Providers give these failures no status of their own, so they are known by their codes or words.
var (
	outOfMoney = []string{
		"insufficient_quota", "credit_balance_exhausted", "spend_limit_exceeded", "usage_limit_exceeded", "billing_error",
		"enforced_spend_limit_reached", "reached your specified", "credit balance is too low", "billing_hard_limit_reached",
		"reached its spend limit",
	}
	tooLong = []string{
		"prompt is too long", "input is too long", "exceeds the context window", "context_length_exceeded",
		"maximum context length is", "exceeds the available context size", "exceed context limit",
		"greater than the context length", "longer than the context length", "exceeds the context length",
	}
	daily        = []string{"perday", "too many tokens per day"}
	badKey       = []string{"api_key_invalid", "api key not valid", "api key expired", "invalid_api_key"}
	badReasoning = []string{
		"invalid `signature`", "invalid signature", "cannot be modified", "bound to a different conversation",
		"thought_signature", "thought signature", "encrypted_content", "encrypted content", "items are not persisted",
		"of type 'reasoning'", "required 'reasoning' item", "reasoning_content", "reasoning_details",
	}
	badModel = []string{
		"model_not_found", "does not support tools", "not a valid model", "model identifier is invalid",
		"enable-auto-tool-choice", "requires --jinja",
	}
)

// statusOfCode gives an error inside a stream the status that it would have had outside.
var statusOfCode = map[string]int{
	"invalid_request_error": 400, "invalid_prompt": 400, "invalid_argument": 400, "validationexception": 400,
	"authentication_error": 401, "permission_error": 403, "not_found_error": 404, "request_too_large": 413,
	"rate_limit_error": 429, "rate_limit_exceeded": 429, "slow_down": 429, "resource_exhausted": 429, "throttlingexception": 429,
}

// complaint is a Rejection in no provider's format.
type complaint struct {
	status  int
	message string
	// text is the message and the whole body in lower case.
	text        string
	wait        time.Duration
	shouldRetry string
}

// errorBody covers the error objects of all providers.
type errorBody struct {
	Error    json.RawMessage
	Message  string
	Type     string
	Code     any
	Metadata struct{ Raw string }
	Details  []struct{ RetryDelay string }
}

func readComplaint(r *Rejection, now time.Time) complaint {
	body := readErrorBody(r.Body)
	c := complaint{
		status:      r.Status,
		message:     cmp.Or(strings.TrimSpace(body.Message+" "+body.Metadata.Raw), string(r.Body)),
		wait:        retryAfter(r.Header, now),
		shouldRetry: r.Header.Get("X-Should-Retry"),
	}
	c.text = strings.ToLower(c.message + "\n" + string(r.Body))
	if c.status == 0 {
		c.status = body.status()
	}
	for _, detail := range body.Details {
		if delay, err := time.ParseDuration(detail.RetryDelay); err == nil && c.wait == 0 {
			c.wait = max(delay, 0)
		}
	}
	return c
}

func readErrorBody(data []byte) errorBody {
	var body errorBody
	var list []json.RawMessage
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) && json.Unmarshal(data, &list) == nil && len(list) > 0 {
		data = list[0]
	}
	if Unmarshal(data, &body) != nil || !Present(body.Error) || json.Unmarshal(body.Error, &body.Message) == nil {
		return body
	}
	var inner errorBody
	_ = Unmarshal(body.Error, &inner) // a part of valid JSON is valid
	return inner
}

func (b errorBody) status() int {
	if number, ok := b.Code.(float64); ok && number >= 400 && number < 600 {
		return int(number)
	}
	code, _ := b.Code.(string)
	return cmp.Or(statusOfCode[strings.ToLower(code)], statusOfCode[strings.ToLower(b.Type)], http.StatusInternalServerError)
}

func retryAfter(h http.Header, now time.Time) time.Duration {
	count := func(value string, unit time.Duration) time.Duration {
		n, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
		if err != nil || math.IsNaN(n) {
			return 0
		}
		const year = 365 * 24 * time.Hour
		return time.Duration(min(max(n*float64(unit), 0), float64(year)))
	}
	if wait := cmp.Or(count(h.Get("Retry-After-Ms"), time.Millisecond), count(h.Get("Retry-After"), time.Second)); wait > 0 {
		return wait
	}
	at, err := http.ParseTime(h.Get("Retry-After"))
	if err != nil {
		return 0
	}
	if serverNow, err := http.ParseTime(h.Get("Date")); err == nil {
		now = serverNow // the two clocks may differ
	}
	return max(at.Sub(now), 0)
}

func (c complaint) says(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(c.text, phrase) })
}

func (c complaint) fault() event.Fault {
	fault := c.cause()
	switch {
	case fault == event.FaultQuota || fault == event.FaultOverflow:
	case c.shouldRetry == "true":
		return event.FaultTransient
	case c.shouldRetry == "false" && fault == event.FaultTransient:
		return event.FaultRequest
	}
	return fault
}

func (c complaint) cause() event.Fault {
	limited := c.status == http.StatusTooManyRequests || c.status == http.StatusPaymentRequired
	switch {
	case c.says(outOfMoney...), c.status == http.StatusPaymentRequired && c.wait == 0, limited && (c.wait > longWait || c.says(daily...)):
		return event.FaultQuota
	case limited:
		return event.FaultTransient
	case c.status == http.StatusRequestEntityTooLarge, c.says(tooLong...), c.says("input token count") && c.says("exceeds the maximum"):
		return event.FaultOverflow
	case c.status == http.StatusUnauthorized, c.status == http.StatusForbidden, c.status == http.StatusProxyAuthRequired, c.says(badKey...):
		return event.FaultAccess
	case c.status < http.StatusInternalServerError && c.says(badReasoning...):
		return event.FaultReasoning
	case c.status == http.StatusNotFound, c.says(badModel...):
		return event.FaultModel
	case c.status == http.StatusRequestTimeout, c.status == http.StatusConflict, c.status >= http.StatusInternalServerError:
		return event.FaultTransient
	}
	return event.FaultRequest
}

// reset is the time until a quota returns, or 0 if unknown. Gemini gives a
// spent daily quota the short delay of a rate limit, which says nothing.
func (c complaint) reset() time.Duration {
	if c.says(daily...) && c.wait <= longWait {
		return 0
	}
	return c.wait
}

// window returns the limit that an overflow names, or 0.
func (c complaint) window() int {
	const number = `(\d[\d,]*\d)`
	for _, pattern := range []string{
		`> ` + number + ` maximum`,
		`context limit: [\d +]+> ` + number,
		`"n_ctx": ?` + number,
		`(?:context (?:length|size|window)|tokens allowed|limit)(?: is| of)?(?: only)?:? \(?` + number,
	} {
		if m := regexp.MustCompile(pattern).FindStringSubmatch(c.text); m != nil {
			// Smaller figures count something else, such as megabytes.
			if n, err := strconv.Atoi(strings.ReplaceAll(m[1], ",", "")); err == nil && n >= 256 && c.status != http.StatusRequestEntityTooLarge {
				return n
			}
		}
	}
	return 0
}

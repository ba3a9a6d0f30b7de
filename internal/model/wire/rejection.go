package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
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
		"reached its spend limit", "paymentrequirederror", "credits are depleted",
	}
	dailyLimit   = []string{"perday", "too many tokens per day"}
	badKey       = []string{"api_key_invalid", "api key not valid", "api key expired", "invalid_api_key"}
	noWorkspace  = []string{"anthropic-workspace-id"}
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
	"data_residency_mismatch": 400, "content_filter": 400,
}

// finalCodeWords are in the codes with which OpenAI refuses content, such as bio_policy and invalid_image.
var finalCodeWords = []string{"policy", "image"}

// Rejection is a server's refusal: an HTTP error or, with Status 0, an error inside a stream.
type Rejection struct {
	Status int
	Header http.Header
	Body   []byte
}

// Error gives the status alone. Endpoint.Classify makes the message for the operator.
func (r *Rejection) Error() string { return fmt.Sprintf("HTTP %d", r.Status) }

// StreamError returns the Rejection for an event that reports an error.
func StreamError(data []byte) error { return &Rejection{Body: bytes.Clone(data)} }

// serverError holds what a Rejection says, read from whichever format its provider uses.
type serverError struct {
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

func readServerError(r *Rejection, now time.Time) serverError {
	body := readErrorBody(r.Body)
	e := serverError{
		status:      r.Status,
		message:     cmp.Or(strings.TrimSpace(body.Message+" "+body.Metadata.Raw), string(r.Body)),
		wait:        retryAfter(r.Header, now),
		shouldRetry: r.Header.Get("X-Should-Retry"),
	}
	e.text = strings.ToLower(e.message + "\n" + string(r.Body))
	if e.status == 0 {
		e.status = body.status()
	}
	for _, detail := range body.Details {
		delay, err := time.ParseDuration(detail.RetryDelay)
		if err == nil && e.wait == 0 {
			e.wait = max(delay, 0)
		}
	}
	return e
}

// readErrorBody finds the error in a body. It may be the body itself, the first
// item of a list, or the "error" field, which is a string or another object.
func readErrorBody(data []byte) errorBody {
	var list []json.RawMessage
	if err := json.Unmarshal(data, &list); err == nil && len(list) > 0 {
		data = list[0]
	}
	var body errorBody
	if err := Unmarshal(data, &body); err != nil || !Present(body.Error) {
		return body
	}
	if err := json.Unmarshal(body.Error, &body.Message); err == nil {
		return body
	}
	var inner errorBody
	_ = Unmarshal(body.Error, &inner) // a part of valid JSON is valid
	return inner
}

// status returns the HTTP status that the error's code or type stands for.
func (b errorBody) status() int {
	if number, ok := b.Code.(float64); ok && number >= 400 && number < 600 {
		return int(number)
	}
	code, _ := b.Code.(string)
	code = strings.ToLower(code)
	if slices.ContainsFunc(finalCodeWords, func(word string) bool { return strings.Contains(code, word) }) {
		return http.StatusBadRequest
	}
	return cmp.Or(statusOfCode[code], statusOfCode[strings.ToLower(b.Type)], http.StatusInternalServerError)
}

// retryAfter returns the wait that the headers ask for, as a duration or as a date. It is 0 if they ask for none.
func retryAfter(h http.Header, now time.Time) time.Duration {
	count := func(value string, unit time.Duration) time.Duration {
		n, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
		if err != nil || math.IsNaN(n) {
			return 0
		}
		const year = 365 * 24 * time.Hour
		return time.Duration(min(max(n*float64(unit), 0), float64(year)))
	}
	if wait := count(h.Get("Retry-After-Ms"), time.Millisecond); wait > 0 {
		return wait
	}
	if wait := count(h.Get("Retry-After"), time.Second); wait > 0 {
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

func (e serverError) says(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(e.text, phrase) })
}

// fault returns the kind of failure. The server's X-Should-Retry header decides
// whether it is transient, except for a quota or a size, which no retry cures.
func (e serverError) fault() event.Fault {
	fault := e.cause()
	switch {
	case fault == event.FaultQuota || fault == event.FaultOverflow || fault == event.FaultOutputLimit:
		return fault
	case e.shouldRetry == "true":
		return event.FaultTransient
	case e.shouldRetry == "false" && fault == event.FaultTransient:
		return event.FaultRequest
	}
	return fault
}

// cause sorts the failure by its status and its words. The first case that fits wins.
func (e serverError) cause() event.Fault {
	switch {
	case e.outsidePlan():
		return event.FaultModel
	case e.exceedsRate():
		return event.FaultOverflow
	case e.outOfQuota():
		return event.FaultQuota
	case e.rateLimited():
		return event.FaultTransient
	case e.overflowed():
		return event.FaultOverflow
	case e.denied():
		return event.FaultAccess
	case e.capsOutput():
		return event.FaultOutputLimit
	case e.status < http.StatusInternalServerError && e.says(badReasoning...):
		return event.FaultReasoning
	case e.quirk() != 0:
		return event.FaultRequest
	case e.status == http.StatusNotFound, e.says(badModel...):
		return event.FaultModel
	case e.status == http.StatusRequestTimeout, e.status == http.StatusConflict, e.status >= http.StatusInternalServerError:
		return event.FaultTransient
	}
	return event.FaultRequest
}

func (e serverError) rateLimited() bool {
	return e.status == http.StatusTooManyRequests || e.status == http.StatusPaymentRequired
}

func (e serverError) denied() bool {
	statuses := []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired}
	return slices.Contains(statuses, e.status) || e.says(badKey...) || e.says(noWorkspace...)
}

// outsidePlan reports whether the key's quota for the model is zero, so that none will return.
func (e serverError) outsidePlan() bool {
	return e.status == http.StatusTooManyRequests && e.says("limit: 0,", "limit: 0\n", `limit: 0"`)
}

// outOfQuota reports whether the limit that was reached is one that a short wait does not lift.
func (e serverError) outOfQuota() bool {
	wantsPayment := e.status == http.StatusPaymentRequired && e.wait == 0
	lastsLong := e.wait > longWait || e.says(dailyLimit...)
	return e.says(outOfMoney...) || wantsPayment || (e.rateLimited() && lastsLong)
}

// reset returns the time until a quota returns, or 0 if unknown. Gemini gives a
// spent dailyLimit quota the short delay of a rate limit, which says nothing.
func (e serverError) reset() time.Duration {
	if e.says(dailyLimit...) && e.wait <= longWait {
		return 0
	}
	return e.wait
}

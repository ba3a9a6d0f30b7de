package wire

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
)

// This file reads refusals of a request for its size, or for the size of the reply that it asks for.

var (
	tooLong = []string{
		"prompt is too long", "input is too long", "exceeds the context window", "context_length_exceeded",
		"maximum context length", "exceeds the available context size", "exceed context limit", "context size has been exceeded",
		"greater than the context length", "longer than the context length", "exceeds the context length",
		"maximum prompt length is", "reduce the length of the messages", "context window exceeds limit",
		"exceeded model token limit", "greater than max_model_len", "`max_new_tokens` must be <=", "contextwindowexceedederror",
	}
	outputFields = []string{"max_tokens", "max_completion_tokens", "max_output_tokens", "maxoutputtokens", "maximum tokens you requested"}
	tooHigh      = []string{
		"too large", "at most", "less than or equal", "<=", "range", "maximum allowed", "exceed", "limited to", "above maximum", "cannot be greater",
	}
)

// leastLimit is below any real limit on tokens. Smaller figures count something else, such as megabytes.
const leastLimit = 256

// WindowFilled returns the fault for a reply that ended because the window was full. The engine then compacts and asks again.
func WindowFilled() error {
	return &model.Error{Fault: event.FaultOverflow, Message: "the reply ran into the end of the model's context window"}
}

func (e serverError) overflowed() bool {
	inGeminisWords := e.says("input token count") && e.says("exceeds the maximum")
	inCopilotsWords := e.says("token count") && e.says("exceeds the limit of")
	return e.status == http.StatusRequestEntityTooLarge || e.says(tooLong...) || inGeminisWords || inCopilotsWords
}

// exceedsRate reports whether the request alone is more than a minute's allowance, which then acts as a window.
func (e serverError) exceedsRate() bool {
	return e.says("request too large") && e.says("tokens per min")
}

// capsOutput reports whether the request's output limit is above the highest that the model takes.
func (e serverError) capsOutput() bool {
	return e.says(outputFields...) && e.says(tooHigh...) && e.status < http.StatusInternalServerError
}

// window returns the limit that an overflow names, or 0.
func (e serverError) window() int {
	if e.status == http.StatusRequestEntityTooLarge && !e.exceedsRate() {
		return 0 // that limit is in bytes
	}
	return e.limit(
		`> # maximum`, `context limit: [\d +]+> #`, `"n_ctx": ?#`, `model with # maximum`, `max_model_len[a-z_= (]*#`, `must be <= #`,
		`(?:context (?:length|size|window)|prompt length|tokens allowed)(?: is| of)?(?: only)?:? \(?#`, `limit(?: is| of)?(?: only)?:? #`,
	)
}

// excess returns by how many tokens the request and its output limit together pass the window, or 0 if the server does not say.
// Recent vLLM stops counting one token past the window and says "at least", which tells nothing and matches no pattern.
func (e serverError) excess() int {
	window := e.window()
	total := e.sum(
		`requested:? (?:about |a total of )?#(?: tokens|[.,)]|$)`, `context limit: # \+ #`, `\(# > \d+ - #\)`,
		`given: # .inputs. tokens and #`,
	)
	if window == 0 || e.says(" 0 in the completion") {
		return 0
	}
	return max(total-window, 0)
}

// outputCap returns the highest output limit that a refusal names, or 0.
func (e serverError) outputCap() int {
	if bound := e.limit(`to # \(exclusive\)`); bound > 0 {
		return bound - 1
	}
	return e.limit(`> #, which is the maximum`, `\[1, ?#\]`,
		"(?:at most|less than or equal to|<=|limited to|limit of|cannot be greater than|not exceed):? [`'(]?#")
}

// limit returns the figure at the # of the first pattern that finds a likely limit, or 0.
func (e serverError) limit(patterns ...string) int {
	for _, pattern := range patterns {
		if tokens := e.sum(pattern); tokens >= leastLimit {
			return tokens
		}
	}
	return 0
}

// sum adds up the figures at each # of the first pattern that matches. It is 0 if none does.
func (e serverError) sum(patterns ...string) int {
	const figure = `(\d{1,3}(?:,\d{3}){1,2}|\d{1,9})\b`
	for _, pattern := range patterns {
		match := regexp.MustCompile(strings.ReplaceAll(pattern, "#", figure)).FindStringSubmatch(e.text)
		if match == nil {
			continue
		}
		total := 0
		for _, digits := range match[1:] {
			n, _ := strconv.Atoi(strings.ReplaceAll(digits, ",", "")) // at most nine digits
			total += n
		}
		return total
	}
	return 0
}

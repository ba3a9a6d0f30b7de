package modeltest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/tenon/tenon/event"
)

// Protocol is a wire format.
type Protocol string

// The protocols that a Server speaks, all on one address.
const (
	Anthropic Protocol = "anthropic"
	Responses Protocol = "responses"
	Chat      Protocol = "chat"
	Gemini    Protocol = "gemini"
	Ollama    Protocol = "ollama"
)

// Script plays the model. It is called, one call at a time, for each request that the server accepts.
type Script func(*Request) Turn

// Request is an accepted request, the same whatever its protocol.
type Request struct {
	Protocol Protocol
	Model    string
	System   string
	// Tools are the names of the tools offered.
	Tools []string
	// Messages keep the wire's order. Each result names its tool.
	// Neighbours of one role are merged, as the models see them.
	Messages []event.Message
	// Dropped counts the oldest messages that a local server cut off unseen. They are not in Messages.
	Dropped int
	// Effort is the depth of reasoning asked for, in the protocol's own word.
	Effort string
	// Path is the URL's path and query.
	Path      string
	MaxOutput int
	Header    http.Header
	Body      []byte
	// Received is when the request arrived.
	Received time.Time
	// Usage is what the server reported for it, set once the script has answered.
	Usage event.Usage
}

// Turn is the model's answer to one request.
type Turn struct {
	Text string
	// Reasoning is streamed as the protocol's reasoning and signed where the real API signs it.
	Reasoning string
	Calls     []Call
	// Stop defaults to event.Finished. With event.CutOff, the last call's arguments break off half way.
	Stop event.Stop
	// Usage replaces the counts that the server would report.
	Usage *event.Usage
	// Bill holds more fields for the usage of a reply in OpenAI's or Anthropic's protocols, such as its cost.
	Bill map[string]any
	// Delay comes before the first byte.
	Delay time.Duration
	// Until, if set, delays the answer until it reports true. Other requests go on meanwhile.
	Until func() bool
	// Header is added to the response, such as a subscription's rate limits.
	Header http.Header
	// Fault, if set, spoils the answer.
	Fault *Fault
}

// Call is a scripted tool call.
type Call struct {
	Name string
	Args json.RawMessage
}

// Fault is a failure to inject, sent in the shape that the protocol's real server gives it.
type Fault struct {
	Kind FaultKind
	// RetryAfter is the wait that the server asks for.
	RetryAfter time.Duration
	// Message replaces the error's usual text.
	Message string
}

// FaultKind names a failure.
type FaultKind string

// The failures that a script can inject.
const (
	RateLimited  FaultKind = "rate-limited"
	Overloaded   FaultKind = "overloaded"
	ServerError  FaultKind = "server-error"
	BadKey       FaultKind = "bad-key"
	Forbidden    FaultKind = "forbidden"
	NoCredit     FaultKind = "no-credit"
	UnknownModel FaultKind = "unknown-model"
	BadRequest   FaultKind = "bad-request"
	// TooLong names a window one token short of the prompt, where the protocol gives numbers.
	TooLong      FaultKind = "too-long"
	BadSignature FaultKind = "bad-signature"
	// DailyQuota is a 429 that waiting a minute does not cure, unlike RateLimited.
	DailyQuota FaultKind = "daily-quota"
	// The rest answer 200 and send the start of the turn first.
	StreamError FaultKind = "stream-error"
	// PolicyStop is a StreamError that the same request would meet again.
	PolicyStop FaultKind = "policy-stop"
	CutStream  FaultKind = "cut-stream"
	Stall      FaultKind = "stall"
	KeepAlives FaultKind = "keep-alives"
	// DropConnection breaks the connection, where CutStream ends the body in good order.
	DropConnection FaultKind = "drop-connection"
)

// midStream reports whether the failure comes after a 200 and the start of the turn.
func (f *Fault) midStream() bool {
	switch f.Kind {
	case StreamError, PolicyStop, CutStream, Stall, KeepAlives, DropConnection:
		return true
	}
	return false
}

// Say is a turn of plain text.
func Say(text string) Turn { return Turn{Text: text} }

// Use is a turn with one tool call. See NewCall.
func Use(name string, keyValues ...any) Turn {
	return Turn{Calls: []Call{NewCall(name, keyValues...)}}
}

// NewCall returns a call whose arguments are the given keys and values, in
// order. It panics unless they are pairs of a string and a value that JSON can hold.
func NewCall(name string, keyValues ...any) Call {
	if len(keyValues)%2 != 0 {
		panic("modeltest: the call of " + name + " has a key without a value")
	}
	args := []byte{'{'}
	for i := 0; i < len(keyValues); i += 2 {
		if i > 0 {
			args = append(args, ',')
		}
		args = append(args, encode(keyValues[i].(string))...)
		args = append(args, ':')
		args = append(args, encode(keyValues[i+1])...)
	}
	return Call{Name: name, Args: append(args, '}')}
}

// Fail is a turn that fails in the given way.
func Fail(kind FaultKind) Turn { return Turn{Fault: &Fault{Kind: kind}} }

// Sequence plays one turn for each accepted request. Past the end it answers
// with a BadRequest fault, which no client retries.
func Sequence(turns ...Turn) Script {
	played := 0
	return func(*Request) Turn {
		if played == len(turns) {
			return Turn{Fault: &Fault{Kind: BadRequest, Message: fmt.Sprintf("modeltest: the script ran out after %d turns", played)}}
		}
		played++
		return turns[played-1]
	}
}

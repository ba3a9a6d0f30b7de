package modeltest

import (
	"encoding/json"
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
	Messages  []event.Message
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
	// Delay comes before the first byte.
	Delay time.Duration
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
	TooLong      FaultKind = "too-long"
	BadSignature FaultKind = "bad-signature"
	// The rest answer 200 and send the start of the turn first.
	StreamError FaultKind = "stream-error"
	CutStream   FaultKind = "cut-stream"
	Stall       FaultKind = "stall"
	KeepAlives  FaultKind = "keep-alives"
)

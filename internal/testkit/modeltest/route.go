package modeltest

import (
	"io"
	"net/http"
	"strings"
	"time"
)

// cloud is a host that serves another maker's protocol under its own paths and credentials.
type cloud int

const (
	direct cloud = iota
	bedrock
	vertex
	azure
)

// maxBody is the size above which a request is answered with 413, as Anthropic does.
const maxBody = 32 << 20

// dialect is the part of the server that differs between protocols.
type dialect interface {
	// decode fills in the exchange from its body and refuses what the real server would.
	decode(x *exchange)
	// fault returns the real server's error for a kind of failure.
	fault(x *exchange, kind FaultKind) *apiError
	errorBody(x *exchange, e *apiError) object
	whole(x *exchange, a *answer) object
	stream(x *exchange, a *answer) *stream
}

// read decodes and checks a request to a model. It returns nil for any other request.
func (s *Server) read(r *http.Request) *exchange {
	x := &exchange{
		Request: &Request{Header: r.Header, Path: r.URL.RequestURI(), Received: time.Now()},
		opts:    &s.opts,
		prompt:  prompt{bytesPerToken: s.opts.BytesPerToken},
	}
	if r.Method != http.MethodPost {
		return nil
	}
	if routed := x.route(r.URL.Path); !routed {
		return nil
	}
	x.readBody(r)
	x.sse = x.Protocol != Gemini || r.URL.Query().Get("alt") == "sse"
	if x.Model == "" {
		x.Model = x.body.str("model")
	}
	x.model = parseModel(x.Model)
	x.window = x.windowOr(x.model.window())
	x.authenticate()
	if x.cloud == azure && !strings.Contains(r.URL.Path, "/openai/v1/") && r.URL.Query().Get("api-version") == "" {
		x.fail(&apiError{status: http.StatusNotFound, code: "404", message: "Resource not found"})
	}
	if !x.body.isObject() {
		x.refuse(0, "The request body is not a valid JSON object.")
		return x
	}
	x.dialect.decode(x)
	x.System = strings.Join(x.system, "\n")
	x.checkLimits()
	return x
}

func (x *exchange) readBody(r *http.Request) {
	var err error
	if r.ContentLength > 0 && r.ContentLength <= maxBody {
		x.Body = make([]byte, r.ContentLength)
		_, err = io.ReadFull(r.Body, x.Body)
	} else {
		x.Body, err = io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	}
	switch {
	case err != nil:
		x.refuse(0, "The request body could not be read: %v", err)
	case len(x.Body) > maxBody:
		x.fail(&apiError{status: http.StatusRequestEntityTooLarge, kind: "request_too_large", message: "Request exceeds the maximum size", overflow: true})
	default:
		x.body = parse(x.Body)
	}
}

// route picks the protocol by the end of the path, so that a proxy may add a prefix.
func (x *exchange) route(path string) bool {
	switch {
	case strings.HasSuffix(path, "/v1/messages"), strings.HasSuffix(path, "/v1/messages/count_tokens"):
		x.Protocol = Anthropic
		x.dialect = anthropicDialect{}
		x.countOnly = strings.HasSuffix(path, "count_tokens")
	case strings.HasSuffix(path, "/v1/responses"), strings.HasSuffix(path, "/openai/responses"):
		x.Protocol = Responses
		x.dialect = responsesDialect{}
	case strings.HasSuffix(path, "/v1/chat/completions"),
		strings.HasSuffix(path, "/chat/completions") && strings.Contains(path, "/openai/deployments/"):
		x.Protocol = Chat
		x.dialect = chatDialect{}
	case strings.HasSuffix(path, "/api/chat"):
		x.Protocol = Ollama
		x.dialect = ollamaDialect{}
	default:
		return x.routeBedrock(path) || x.routeGoogle(path)
	}
	if strings.Contains(path, "/openai/") {
		x.cloud = azure
	}
	return true
}

// routeBedrock matches /model/{id}/{action}. The id may be an ARN with slashes.
func (x *exchange) routeBedrock(path string) bool {
	_, rest, _ := strings.Cut(path, "/model/")
	model, action := cutLast(rest, "/")
	if !oneOf(action, "invoke invoke-with-response-stream") {
		return false
	}
	x.Protocol = Anthropic
	x.dialect = anthropicDialect{}
	x.cloud = bedrock
	x.Model = model
	x.streaming = action != "invoke"
	return true
}

// routeGoogle matches .../models/{model}:{method}, for Gemini and for Vertex.
func (x *exchange) routeGoogle(path string) bool {
	parent, rest, _ := strings.Cut(path, "/models/")
	model, method := cutLast(rest, ":")
	_, last := cutLast(parent, "/")
	switch {
	case strings.HasSuffix(parent, "/publishers/anthropic") && oneOf(method, "rawPredict streamRawPredict"):
		x.Protocol = Anthropic
		x.dialect = anthropicDialect{}
	case oneOf(last, "v1 v1beta v1alpha google") && oneOf(method, "generateContent streamGenerateContent countTokens"):
		x.Protocol = Gemini
		x.dialect = geminiDialect{}
	default:
		return false
	}
	if strings.Contains(parent, "/publishers/") {
		x.cloud = vertex
	}
	x.Model = model
	x.streaming = strings.HasPrefix(method, "stream")
	x.countOnly = method == "countTokens"
	return true
}

func cutLast(s, sep string) (before, after string) {
	i := strings.LastIndex(s, sep)
	if i < 0 {
		return s, ""
	}
	return s[:i], s[i+len(sep):]
}

func (x *exchange) authenticate() {
	if !x.authorized() {
		x.fail(x.dialect.fault(x, BadKey))
	}
}

func (x *exchange) authorized() bool {
	scheme, token, _ := strings.Cut(x.Header.Get("Authorization"), " ")
	bearer := scheme == "Bearer" && token != ""
	keyIn := func(header string) bool { return x.Header.Get(header) == x.opts.Key }
	switch {
	case x.Protocol == Ollama:
		return true
	case x.cloud == bedrock:
		signed := scheme == "AWS4-HMAC-SHA256" && strings.Contains(token, "Signature=") && x.Header.Get("X-Amz-Date") != ""
		return bearer || signed
	case x.cloud == vertex:
		return bearer || (x.Protocol == Gemini && keyIn("X-Goog-Api-Key"))
	case x.Protocol == Gemini:
		return keyIn("X-Goog-Api-Key")
	case bearer && token == x.opts.Key:
		return true
	case x.cloud == azure:
		return keyIn("Api-Key")
	case x.Protocol == Chat:
		return token == "" && !x.opts.Chat.RequireKey
	}
	return x.Protocol == Anthropic && keyIn("X-Api-Key")
}

// tokenCount answers a request to count tokens.
func (x *exchange) tokenCount() object {
	if x.Protocol == Gemini {
		return object{"totalTokens": x.prompt.tokens()}
	}
	return object{"input_tokens": x.prompt.tokens()}
}

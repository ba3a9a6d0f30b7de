// Package wire is what the protocol packages share: the HTTP client, one attempt at a streamed
// reply, stable encoding, and the sorting of failures into faults.
//
// A protocol's client supplies a URL, a request body, its [Conversation] and a [Decoder] of events:
//
//	return endpoint.Stream(ctx, req, wire.Exchange{
//		URL:          endpoint.URL("v1/messages"),
//		Body:         newRequest(req),
//		Conversation: conversationOf(req),
//		Decode:       decode,
//	})
//
// Bodies and events are small structs of tenon's own. The makers' SDKs are large, encode slowly
// and do not keep the key order of a schema, so only the tests of package provider import them.
package wire

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/sandbox/secret"
)

// Endpoint is one provider's server and the way to it.
type Endpoint struct {
	// Provider is the name before the slash of a model name.
	Provider string
	BaseURL  string
	// URLSource and KeySource name the variable or setting to fix when BaseURL or Key is wrong.
	URLSource, KeySource string
	Key                  string
	// Bearer marks Key as a token for the Authorization header, in protocols that have another header for keys.
	Bearer  bool
	Headers map[string]string
	// Idle is the time without output after which a stream counts as stalled.
	Idle time.Duration
	// Masker hides secrets in whatever the server says.
	Masker secret.Masker
	// HTTP reports any status but 2xx as a *Rejection.
	HTTP *http.Client
}

// WithHeader returns a copy of e that also sends that header, unless the value is empty or the operator set it.
func (e *Endpoint) WithHeader(name, value string) *Endpoint {
	out := *e
	out.Headers = map[string]string{}
	if value != "" {
		out.Headers[http.CanonicalHeaderKey(name)] = value
	}
	for name, value := range e.Headers {
		out.Headers[http.CanonicalHeaderKey(name)] = value
	}
	return &out
}

// WithKeyIn returns a copy of e that sends its key in that header, in place of the Authorization header.
// A bearer token stays in the Authorization header.
func (e *Endpoint) WithKeyIn(header string) *Endpoint {
	if e.Bearer {
		return e
	}
	out := e.WithHeader(header, e.Key)
	out.Key = ""
	return out
}

// URL returns the address of a path below BaseURL, which has no query.
func (e *Endpoint) URL(path string) string { return strings.TrimRight(e.BaseURL, "/") + "/" + path }

// send makes a JSON request with the endpoint's key and headers. An empty body makes it a GET.
func (e *Endpoint) send(ctx context.Context, address string, content body) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	if err != nil {
		return nil, fmt.Errorf("address the request: %w", err)
	}
	if content.size() > 0 {
		req.Method = http.MethodPost
		req.ContentLength = content.size()
		req.Body = content.open()
	}
	req.GetBody = func() (io.ReadCloser, error) { return content.open(), nil }
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "tenon")
	if e.Key != "" {
		req.Header.Set("Authorization", "Bearer "+e.Key)
	}
	for name, value := range e.Headers {
		req.Header.Set(name, value)
	}
	return e.HTTP.Do(req)
}

// queryLimit bounds a question about a server's models, which needs no model to be loaded.
const queryLimit = 15 * time.Second

// Query asks the server a short question and decodes its JSON answer. A nil question makes it a GET.
func (e *Endpoint) Query(ctx context.Context, address string, question []byte, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, queryLimit)
	defer cancel()
	res, err := e.send(ctx, address, body{question})
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if err := json.NewDecoder(res.Body).Decode(answer); err != nil {
		return &foreignError{err.Error()}
	}
	return nil
}

// Address returns BaseURL without the parts that can hold a secret.
func (e *Endpoint) Address() string {
	u, err := url.Parse(e.BaseURL)
	if err != nil {
		return ""
	}
	u.User = nil
	u.RawQuery = ""
	return u.String()
}

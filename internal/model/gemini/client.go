// Package gemini speaks the Gemini API, also through Vertex AI.
package gemini

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"

	"google.golang.org/genai"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/wire"
)

// Client is a model.Model for Gemini.
type Client struct {
	endpoint *wire.Endpoint
	models   *genai.Models
	vertex   bool
}

// New returns a client of the Gemini API.
func New(e *wire.Endpoint) (*Client, error) {
	// Given no key, the SDK would take the process's own and send it to whichever server this is.
	return connect(e, &genai.ClientConfig{Backend: genai.BackendGeminiAPI, APIKey: cmp.Or(e.Key, "none")}, "v1beta")
}

// NewVertex returns a client of Vertex AI. e.HTTP adds the token.
func NewVertex(e *wire.Endpoint, project, location string) (*Client, error) {
	return connect(e, &genai.ClientConfig{Backend: genai.BackendVertexAI, Project: project, Location: location}, "v1")
}

func connect(e *wire.Endpoint, config *genai.ClientConfig, version string) (*Client, error) {
	c := &Client{endpoint: e, vertex: config.Backend == genai.BackendVertexAI}
	config.HTTPClient = &http.Client{Transport: wire.RoundTripper(c.relay)}
	config.HTTPOptions = genai.HTTPOptions{BaseURL: e.BaseURL, APIVersion: version}
	sdk, err := genai.NewClient(context.Background(), config)
	if err != nil { // its text can hold the key
		return nil, &model.Error{Fault: event.FaultRequest, Message: "Google's client refused the settings of " + e.Provider}
	}
	c.models = sdk.Models
	return c, nil
}

// Reply implements model.Model.
func (c *Client) Reply(ctx context.Context, req model.Request) (model.Reply, error) {
	return c.endpoint.Stream(ctx, req, wire.Exchange{
		Body: newRequest(req, c.vertex), Decode: decode,
		Send: func(ctx context.Context, body []byte) (*http.Response, error) {
			return c.send(ctx, wire.ModelID(req.Model), body)
		},
	})
}

// handover passes a body around the SDK and the response back. The SDK only
// addresses the request: its encoder sorts a schema's keys, and its reader
// rounds large numbers, fails on comment lines and logs to stderr.
type handover struct {
	body     []byte
	response *http.Response
}

type handoverKey struct{}

var errHandedOver = errors.New("the response was handed over")

func (c *Client) send(ctx context.Context, id string, body []byte) (*http.Response, error) {
	h := &handover{body: body}
	var err error
	for _, err = range c.models.GenerateContentStream(context.WithValue(ctx, handoverKey{}, h), id, nil, nil) {
		break
	}
	if h.response != nil {
		return h.response, nil
	}
	return nil, cmp.Or(err, io.ErrUnexpectedEOF)
}

func (c *Client) relay(r *http.Request) (*http.Response, error) {
	h := r.Context().Value(handoverKey{}).(*handover)
	r = r.Clone(r.Context())
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(h.body)), nil }
	r.Body, _ = r.GetBody()
	r.ContentLength = int64(len(h.body))
	if c.endpoint.Key == "" {
		r.Header.Del("X-Goog-Api-Key")
	}
	for name, value := range c.endpoint.Headers {
		r.Header.Set(name, value)
	}
	var err error
	h.response, err = c.endpoint.HTTP.Transport.RoundTrip(r) //nolint:bodyclose // Stream closes it
	return nil, cmp.Or(err, errHandedOver)
}

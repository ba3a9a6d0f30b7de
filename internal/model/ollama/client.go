// Package ollama speaks Ollama's own API, the only one of its two that can set the context window.
package ollama

import "github.com/tenon/tenon/internal/model/wire"

// Client talks to one Ollama server.
type Client struct{ endpoint *wire.Endpoint }

// New returns a client of the server at e.
func New(e *wire.Endpoint) *Client { return &Client{e} }

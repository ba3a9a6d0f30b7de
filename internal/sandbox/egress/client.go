package egress

import (
	"fmt"
	"net/http"
)

// RefusedError names a host that is not allowed.
type RefusedError Host

func (e RefusedError) Error() string { return Host(e).Denial() }

// Client sends tenon's own requests for a model where a Gate would let a command's go. It keeps no connection open.
type Client struct {
	gate *Gate
	open bool
}

// NewClient returns a Client to the allowed hosts or, if open, to all.
func NewClient(allowed []Host, open bool, getenv func(string) string) *Client {
	gate := New(allowed, getenv)
	gate.transport.DisableKeepAlives = true
	gate.transport.DisableCompression = false
	return &Client{gate, open}
}

// RoundTrip implements http.RoundTripper, and so sees each redirect too.
func (c *Client) RoundTrip(r *http.Request) (*http.Response, error) {
	switch asked, ok := ParseHost(addressOf(r.URL)); {
	case !ok || !isWeb(r.URL):
		return nil, fmt.Errorf("%s is not an http or https address", r.URL.Redacted())
	case !c.open && !c.gate.admits(asked):
		return nil, RefusedError(asked)
	}
	return c.gate.transport.RoundTrip(r)
}

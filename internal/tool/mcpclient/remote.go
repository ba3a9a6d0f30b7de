package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tenon/tenon/internal/model/wire"
)

// remote is a server at an address.
type remote struct {
	address *url.URL
	headers http.Header
	base    *wire.Transport
	// open ends every request when the connection is closed.
	open context.Context
	end  context.CancelFunc
	// status is that of the last answer to a message.
	status   atomic.Int32
	tooLarge atomic.Bool
}

func (s *server) newRemote() (*remote, error) {
	text, err := s.expand(s.URL, url.QueryEscape)
	if err != nil {
		return nil, err
	}
	r := &remote{headers: http.Header{"User-Agent": {"tenon"}}, base: wire.NewTransport(s.options.Getenv)}
	r.address, err = url.Parse(text)
	if err != nil || r.address.Host == "" {
		return nil, errors.New("it has neither a command nor a url that is a web address")
	}
	for name, text := range s.Headers {
		value, err := s.expand(text, strings.TrimSpace)
		if err != nil {
			return nil, err
		}
		r.headers.Set(name, value)
	}
	r.open, r.end = context.WithCancel(context.Background())
	return r, nil
}

// transport speaks streamable HTTP. It resumes a broken stream once, which asks for the rest of an answer and does not repeat the call.
func (r *remote) transport() mcp.Transport {
	return &mcp.StreamableClientTransport{
		Endpoint: r.address.String(), HTTPClient: &http.Client{Transport: r},
		MaxRetries: 1, DisableStandaloneSSE: true, MaxEventSize: -1,
	}
}

// RoundTrip adds the headers, which is why it follows no redirect to another host.
func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	if to := request.URL; to.Scheme != r.address.Scheme || to.Host != r.address.Host {
		return nil, fmt.Errorf("it redirects to %s://%s; if that is right, put that address in its url", to.Scheme, to.Host)
	}
	ctx, cancel := context.WithCancel(request.Context())
	stopWatching := context.AfterFunc(r.open, cancel)
	release := func() {
		stopWatching()
		cancel()
	}
	request = request.Clone(ctx)
	for name, values := range r.headers {
		request.Header[name] = values
	}
	response, err := r.base.RoundTrip(request)
	if err != nil {
		release()
		return nil, err
	}
	if request.Method == http.MethodPost {
		r.status.Store(int32(response.StatusCode))
	}
	response.Body = &boundedBody{ReadCloser: response.Body, remote: r, release: release}
	return response, nil
}

type boundedBody struct {
	io.ReadCloser
	remote  *remote
	release func()
	size    int
}

func (b *boundedBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	b.size += n
	if b.size > maxMessage {
		b.remote.tooLarge.Store(true)
		return 0, errTooLarge
	}
	return n, err
}

func (b *boundedBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

// describe explains a failure by the last status. It leaves out the address's path and query, which may be a secret in themselves.
func (r *remote) describe(err error) error {
	if r.tooLarge.Swap(false) {
		return errTooLarge
	}
	switch status := r.status.Load(); status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%s refused the credentials (HTTP %d); give a valid token under the server's headers", r.address.Host, status)
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return fmt.Errorf("%s answered HTTP %d; check that the url is that of streamable HTTP, which often ends in /mcp", r.address.Host, status)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("%s: %s", r.address.Host, strings.ReplaceAll(err.Error(), r.address.String(), r.address.Host))
}

func (r *remote) close() {
	r.end()
	r.base.CloseIdleConnections()
}

package wire

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
)

// maxErrorBody bounds how much of an error's body is read.
const maxErrorBody = 64 << 10

// Transport makes connections as HTTPS_PROXY, HTTP_PROXY, NO_PROXY and SSL_CERT_FILE say.
type Transport struct {
	plain *http.Transport
	// secure is made at the first use of TLS, because reading the system's roots is slow.
	secure func() (*http.Transport, error)
}

// NewTransport returns a Transport that reads its variables from getenv alone.
func NewTransport(getenv func(string) string) *Transport {
	proxy := (&httpproxy.Config{
		HTTPSProxy: cmp.Or(getenv("HTTPS_PROXY"), getenv("https_proxy")),
		HTTPProxy:  cmp.Or(getenv("HTTP_PROXY"), getenv("http_proxy")),
		NoProxy:    cmp.Or(getenv("NO_PROXY"), getenv("no_proxy")),
	}).ProxyFunc()
	build := func(roots *x509.CertPool) *http.Transport {
		return &http.Transport{
			Proxy:                  func(r *http.Request) (*url.URL, error) { return proxy(r.URL) },
			OnProxyConnectResponse: checkTunnel,
			DialContext:            (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
			TLSClientConfig:        &tls.Config{RootCAs: roots},
			TLSHandshakeTimeout:    30 * time.Second,
			ForceAttemptHTTP2:      true,
			// Pings find a dead connection, which every later attempt would otherwise share.
			HTTP2:               &http.HTTP2Config{SendPingTimeout: time.Minute},
			MaxIdleConnsPerHost: 16,
			IdleConnTimeout:     90 * time.Second,
		}
	}
	return &Transport{plain: build(nil), secure: sync.OnceValues(func() (*http.Transport, error) {
		roots, err := Roots(getenv("SSL_CERT_FILE"))
		return build(roots), err
	})}
}

// Proxy returns the proxy that r would go through, or nil.
func (t *Transport) Proxy(r *http.Request) (*url.URL, error) { return t.plain.Proxy(r) }

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	proxy, _ := t.Proxy(r) // the transport asks again, and reports the error
	proxyUsesTLS := proxy != nil && proxy.Scheme == "https"
	if r.URL.Scheme == "http" && !proxyUsesTLS {
		return t.plain.RoundTrip(r)
	}
	secure, err := t.secure()
	if err != nil {
		return nil, err
	}
	return secure.RoundTrip(r)
}

// CloseIdleConnections lets go of the connections that are kept for reuse.
func (t *Transport) CloseIdleConnections() {
	t.plain.CloseIdleConnections()
	if secure, err := t.secure(); err == nil {
		secure.CloseIdleConnections()
	}
}

// Roots returns the system's authorities together with those in file, or nil if file is empty.
func Roots(file string) (*x509.CertPool, error) {
	if file == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(file)
	if err != nil {
		return nil, &model.Error{Fault: event.FaultAccess, Message: fmt.Sprintf("cannot read SSL_CERT_FILE: %v", err)}
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, &model.Error{Fault: event.FaultAccess, Message: fmt.Sprintf("SSL_CERT_FILE names %s, which holds no PEM certificate", file)}
	}
	return roots, nil
}

// checkTunnel turns a proxy's refusal to connect into a fault that names the proxy.
func checkTunnel(_ context.Context, proxy *url.URL, connect *http.Request, res *http.Response) error {
	if res.StatusCode == http.StatusOK {
		return nil
	}
	fault := event.FaultUnreachable
	if res.StatusCode == http.StatusProxyAuthRequired || res.StatusCode == http.StatusForbidden {
		fault = event.FaultAccess
	}
	return &model.Error{Fault: fault, Status: res.StatusCode, Message: fmt.Sprintf(
		"the proxy at %s would not connect to %s (HTTP %d). Check HTTPS_PROXY and NO_PROXY", proxy.Host, connect.Host, res.StatusCode)}
}

// Client returns a client that reports any status but 2xx as a *Rejection.
// That includes a redirect, which could otherwise carry a key to another host.
func Client(base http.RoundTripper) *http.Client {
	return &http.Client{Transport: RoundTripper(func(r *http.Request) (*http.Response, error) {
		res, err := base.RoundTrip(r)
		if err != nil || res.StatusCode < http.StatusMultipleChoices {
			return res, err
		}
		defer res.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBody))
		return nil, &Rejection{Status: res.StatusCode, Header: res.Header, Body: body}
	})}
}

// RoundTripper makes a function an http.RoundTripper.
type RoundTripper func(*http.Request) (*http.Response, error)

// RoundTrip implements http.RoundTripper.
func (f RoundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

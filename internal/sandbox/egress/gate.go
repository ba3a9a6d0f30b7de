// Package egress is a sandbox's way out: an HTTP proxy to a list of hosts, and
// forwarding to ports of the host's loopback. It runs outside the sandbox.
package egress

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// maxRefusals bounds what a command that tries host after host can make a Gate remember.
const maxRefusals = 32

// Gate serves one sandbox. It is safe for concurrent use.
type Gate struct {
	allowed   []Host
	upstream  func(*url.URL) (*url.URL, error)
	transport *http.Transport
	server    *http.Server
	// open ends with Close, and takes every connection with it.
	open context.Context
	stop context.CancelFunc

	mu      sync.Mutex
	refused []Host
}

// New returns a Gate to the allowed hosts. It goes through the proxies that getenv names.
func New(allowed []Host, getenv func(string) string) *Gate {
	g := &Gate{allowed: allowed, upstream: userProxies(getenv).ProxyFunc()}
	g.open, g.stop = context.WithCancel(context.Background())
	g.transport = &http.Transport{
		Proxy:              func(r *http.Request) (*url.URL, error) { return g.upstream(r.URL) },
		DialContext:        dial,
		DisableCompression: true, MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute,
	}
	g.server = &http.Server{Handler: http.HandlerFunc(g.handle), ErrorLog: quiet(), ReadHeaderTimeout: time.Minute}
	return g
}

func userProxies(getenv func(string) string) *httpproxy.Config {
	first := func(names ...string) string {
		for _, name := range names {
			if value := getenv(name); value != "" {
				return value
			}
		}
		return ""
	}
	return &httpproxy.Config{
		HTTPProxy:  first("HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"),
		HTTPSProxy: first("HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"),
		NoProxy:    first("NO_PROXY", "no_proxy"),
	}
}

func quiet() *log.Logger { return log.New(io.Discard, "", 0) }

// Proxy serves the HTTP proxy on l until either is closed.
func (g *Gate) Proxy(l net.Listener) { _ = g.server.Serve(l) }

// Forward joins each connection to l with the same port of the host's loopback, until l is closed.
func (g *Gate) Forward(l net.Listener) {
	port := strconv.Itoa(l.Addr().(*net.TCPAddr).Port)
	for {
		inside, err := l.Accept()
		if err != nil {
			return
		}
		go func() {
			defer inside.Close()
			for _, host := range []string{"127.0.0.1", "::1"} {
				if outside, err := dial(g.open, "tcp", net.JoinHostPort(host, port)); err == nil {
					g.join(inside, inside, outside)
					return
				}
			}
		}()
	}
}

// Close ends the proxy and all connections.
func (g *Gate) Close() {
	g.stop()
	g.server.Close()
	g.transport.CloseIdleConnections()
}

// Refused returns the hosts that were refused since the last TakeRefused.
func (g *Gate) Refused() []Host {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.refused)
}

// TakeRefused returns the hosts that were refused since the last call.
func (g *Gate) TakeRefused() []Host {
	g.mu.Lock()
	defer g.mu.Unlock()
	refused := g.refused
	g.refused = nil
	return refused
}

// admits reports whether a host is allowed, and remembers it if not.
func (g *Gate) admits(asked Host) bool {
	if slices.ContainsFunc(g.allowed, func(h Host) bool { return h.covers(asked) }) {
		return true
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.refused) < maxRefusals && !slices.Contains(g.refused, asked) {
		g.refused = append(g.refused, asked)
	}
	return false
}

func (g *Gate) handle(w http.ResponseWriter, r *http.Request) {
	address := addressOf(r.URL)
	asked, ok := ParseHost(address)
	switch {
	case !ok || asked.Port == 0:
		http.Error(w, "This is the sandbox's proxy; the request names no host.", http.StatusBadRequest)
	case !g.admits(asked):
		http.Error(w, asked.Denial(), http.StatusForbidden)
	case r.Method == http.MethodConnect:
		g.tunnel(w, address)
	default:
		relay := httputil.ReverseProxy{
			Rewrite: func(*httputil.ProxyRequest) {}, Transport: g.transport, ErrorLog: quiet(),
			ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { unreachable(w, err) },
		}
		relay.ServeHTTP(w, r)
	}
}

func unreachable(w http.ResponseWriter, err error) {
	http.Error(w, "The host is allowed, but could not be reached: "+err.Error(), http.StatusBadGateway)
}

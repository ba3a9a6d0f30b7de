package egress

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
)

func TestHostsCover(t *testing.T) {
	for _, c := range []struct {
		allowed, asked string
		want           bool
	}{
		{"https://user:pw@Registry.test/path", "registry.test.:443", true},
		{"https://registry.test", "registry.test:22", false},
		{"http://[::1]:8080/", "[::1]:8080", true},
		{"a.test", "a.test:8443", true},
		{"a.test", "b.a.test:443", false},
		{"*.a.test", "c.b.a.test:443", true},
		{"*.a.test", "nota.test:443", false},
		{"*.a.test", "a.test.other.test:443", false},
	} {
		allowed, _ := ParseHost(c.allowed)
		if asked, ok := ParseHost(c.asked); !ok || allowed.covers(asked) != c.want {
			t.Errorf("%+v: read as %v and %v", c, allowed, asked)
		}
	}
}

// through returns a function that fetches a URL through a Gate, and returns the body or the error.
func through(t *testing.T, g *Gate, trust *httptest.Server) func(string) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go g.Proxy(l)
	t.Cleanup(g.Close)
	client := &http.Client{Transport: &http.Transport{
		Proxy:           http.ProxyURL(&url.URL{Scheme: "http", Host: l.Addr().String()}),
		TLSClientConfig: &tls.Config{RootCAs: trust.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs, ServerName: "127.0.0.1"},
	}}
	return func(address string) string {
		reply, err := client.Get(address)
		if err != nil {
			return err.Error()
		}
		defer reply.Body.Close()
		body, _ := io.ReadAll(reply.Body)
		return string(body)
	}
}

func registry(t *testing.T) *httptest.Server {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "a package") }))
	t.Cleanup(server.Close)
	return server
}

func TestTunnelsToAllowedHostsOnly(t *testing.T) {
	open, closed := registry(t), registry(t)
	allowed, _ := ParseHost(open.URL)
	refused, _ := ParseHost(closed.URL)
	g := New([]Host{allowed}, func(string) string { return "" })
	get := through(t, g, open)
	for address, want := range map[string]string{open.URL: "a package", closed.URL: "Forbidden", "http://" + closed.Listener.Addr().String(): "--allow-port"} {
		if got := get(address); !strings.Contains(got, want) {
			t.Errorf("%s: got %q", address, got)
		}
	}
	if got := g.TakeRefused(); !slices.Equal(got, []Host{refused}) || g.TakeRefused() != nil {
		t.Errorf("refused %v", got)
	}
}

func TestTunnelsThroughTheUsersProxy(t *testing.T) {
	server := registry(t)
	relay := New(nil, func(string) string { return "" })
	defer relay.Close()
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "registry.test:443" || r.Header.Get("Proxy-Authorization") != "Basic YW5uOnB3" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		relay.tunnel(w, server.Listener.Addr().String())
	}))
	defer upstream.Close()
	for login, want := range map[string]string{"ann:pw": "a package", "ann:wrong": "Bad Gateway"} {
		env := map[string]string{"https_proxy": "http://" + login + "@" + upstream.Listener.Addr().String()}
		get := through(t, New([]Host{{Name: "registry.test"}}, func(name string) string { return env[name] }), server)
		if got := get("https://registry.test/"); !strings.Contains(got, want) {
			t.Errorf("%s: got %q", login, got)
		}
	}
}

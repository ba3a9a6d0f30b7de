package egress

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
)

// Relay is an HTTP proxy on the loopback that sends everything on through the user's proxy, and adds the login of that.
type Relay struct {
	// Address has a login of its own, which keeps the machine's other users out and ends with the Relay.
	Address string

	gate          *Gate
	authorization string
}

// NewRelay starts a Relay to a proxy, whose address holds the login.
func NewRelay(proxy string) (*Relay, error) {
	if !strings.Contains(proxy, "://") {
		proxy = "http://" + proxy
	}
	upstream, parseErr := url.Parse(proxy)
	if parseErr != nil {
		parseErr = errors.New("the address of the user's proxy is malformed") // the error would quote its login
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	login := "tenon:" + rand.Text()
	r := &Relay{
		Address:       "http://" + login + "@" + listener.Addr().String(),
		authorization: "Basic " + base64.StdEncoding.EncodeToString([]byte(login)),
	}
	r.gate = New(nil, func(string) string { return "" })
	// The client has chosen the proxy for this request, even if that is for the loopback.
	r.gate.upstream = func(*url.URL) (*url.URL, error) { return upstream, parseErr }
	r.gate.server.Handler = http.HandlerFunc(r.handle)
	go r.gate.Proxy(listener)
	return r, nil
}

func (r *Relay) handle(w http.ResponseWriter, request *http.Request) {
	switch {
	case subtle.ConstantTimeCompare([]byte(request.Header.Get("Proxy-Authorization")), []byte(r.authorization)) != 1:
		w.Header().Set("Proxy-Authenticate", `Basic realm="tenon"`)
		w.WriteHeader(http.StatusProxyAuthRequired)
	case request.Method == http.MethodConnect:
		r.gate.tunnel(w, addressOf(request.URL))
	default:
		forward := httputil.ReverseProxy{
			Rewrite: func(*httputil.ProxyRequest) {}, Transport: r.gate.transport, ErrorLog: quiet(),
			ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { unreachable(w, err) },
		}
		forward.ServeHTTP(w, request)
	}
}

// Close ends the Relay and its connections.
func (r *Relay) Close() error {
	r.gate.Close()
	return nil
}

package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/time/rate"

	"github.com/tenon/tenon/internal/config"
)

// Requests with a wrong token have a rate limit of their own, so that they never use up that of requests with the right one.
const wrongTokensASecond, wrongTokensAtOnce = 10, 100

// access decides who may use the routes.
type access struct {
	token [sha256.Size]byte
	// addrHost is the host of --addr, and serverNames are those of --server-name.
	addrHost        string
	serverNames     []string
	allowed, denied *rate.Limiter
}

func newAccess(token string, settings config.Serve) *access {
	host, _, _ := net.SplitHostPort(settings.Addr)
	return &access{
		token:       sha256.Sum256([]byte(token)),
		addrHost:    strings.ToLower(host),
		serverNames: settings.Hosts,
		allowed:     rate.NewLimiter(rate.Limit(settings.Rate), 2*settings.Rate),
		denied:      rate.NewLimiter(wrongTokensASecond, wrongTokensAtOnce),
	}
}

func (a *access) authorized(next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		given := sha256.Sum256([]byte(strings.TrimSpace(token)))
		right := strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(given[:], a.token[:]) == 1
		switch {
		case right && a.allowed.Allow():
			return next(w, r)
		case right:
			return refuse(http.StatusTooManyRequests, "rate", "more than %.0f requests a second; slow down, or raise the server's --max-rate", a.allowed.Limit())
		case !a.denied.Allow():
			return refuse(http.StatusTooManyRequests, "rate", "too many requests without the right token")
		}
		w.Header().Set("WWW-Authenticate", `Bearer realm="tenon"`)
		return refuse(http.StatusUnauthorized, "unauthorized", "send the server's token as Authorization: Bearer TOKEN; it is TENON_TOKEN, or in the link that the server printed")
	}
}

// sameOrigin refuses the requests that another website can make a browser send. It checks the Origin
// against cross-site requests, and the Host against DNS rebinding.
func (a *access) sameOrigin(next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if name := hostName(r.Host); !a.isOwnHost(name) {
			return refuse(http.StatusForbidden, "host", "the server does not go by the name %.100q; start it with --server-name if it should", name)
		}
		if origin := r.Header.Get("Origin"); origin != "" && !a.isOwnOrigin(origin, r.Host) {
			return refuse(http.StatusForbidden, "origin", "pages of %.100q may not use this server", origin)
		}
		return next(w, r)
	}
}

func hostName(hostPort string) string {
	return strings.ToLower(strings.TrimSuffix((&url.URL{Host: hostPort}).Hostname(), "."))
}

// isOwnHost reports whether a request may name this host: any IP address, a name for this machine, or one that the operator gave.
func (a *access) isOwnHost(name string) bool {
	if _, err := netip.ParseAddr(name); err == nil {
		return true
	}
	if name == "" {
		return false
	}
	isLocal := name == "localhost" || strings.HasSuffix(name, ".localhost")
	return isLocal || name == a.addrHost || slices.Contains(a.serverNames, name)
}

// isOwnOrigin reports whether an Origin is this server's: the request's own Host, or a name that the operator gave,
// since a proxy in front may have changed the Host.
func (a *access) isOwnOrigin(origin, host string) bool {
	u, err := url.Parse(origin)
	if err != nil || u.Host == "" {
		return false
	}
	return strings.EqualFold(u.Host, host) || slices.Contains(a.serverNames, hostName(u.Host))
}

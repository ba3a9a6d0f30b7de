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

// Refused requests have an allowance of their own, so that they never use up that of the token's holders.
const wrongTokensASecond, wrongTokensAtOnce = 10, 100

// access decides who may use the routes.
type access struct {
	token           [sha256.Size]byte
	names           []string
	allowed, denied *rate.Limiter
}

func newAccess(token string, settings config.Serve) *access {
	host, _, _ := net.SplitHostPort(settings.Addr)
	return &access{
		token: sha256.Sum256([]byte(token)), names: append([]string{"localhost", strings.ToLower(host)}, settings.Hosts...),
		allowed: rate.NewLimiter(rate.Limit(settings.Rate), 2*settings.Rate), denied: rate.NewLimiter(wrongTokensASecond, wrongTokensAtOnce),
	}
}

func (a *access) authorized(next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		given := sha256.Sum256([]byte(strings.TrimSpace(token)))
		switch right := strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(given[:], a.token[:]) == 1; {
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

// sameSite refuses what a page of another site makes a browser send: from its own origin, or by pointing its name at this address.
func (a *access) sameSite(next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if name := hostName(r.Host); !a.knows(name) {
			return refuse(http.StatusForbidden, "host", "the server does not go by the name %.100q; start it with --server-name if it should", name)
		}
		if origin := r.Header.Get("Origin"); origin != "" && !a.isOwn(origin, r.Host) {
			return refuse(http.StatusForbidden, "origin", "pages of %.100q may not use this server", origin)
		}
		return next(w, r)
	}
}

func hostName(hostPort string) string {
	return strings.ToLower(strings.TrimSuffix((&url.URL{Host: hostPort}).Hostname(), "."))
}

func (a *access) knows(name string) bool {
	_, err := netip.ParseAddr(name)
	return err == nil || name != "" && slices.Contains(a.names, name) || strings.HasSuffix(name, ".localhost")
}

// isOwn also takes a name of the operator's, as a proxy in front may have changed the Host.
func (a *access) isOwn(origin, host string) bool {
	u, err := url.Parse(origin)
	return err == nil && u.Host != "" && (strings.EqualFold(u.Host, host) || slices.Contains(a.names[2:], hostName(u.Host)))
}

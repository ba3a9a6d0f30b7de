package wire

import (
	"crypto/tls"
	"errors"
	"fmt"
	"html"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
)

// maxQuote bounds what is quoted from a server, which may send a whole web page.
const maxQuote = 500

// Classify sorts any failure of a request for the named model and words it for the operator.
func (e *Endpoint) Classify(name string, err error) *model.Error {
	var (
		known     *model.Error
		rejection *Rejection
		foreign   *foreignError
		untrusted *tls.CertificateVerificationError
		network   *net.OpError
		request   *url.Error
	)
	if errors.As(err, &request) {
		err = request.Err
	}
	fail := func(fault event.Fault, format string, args ...any) *model.Error {
		return &model.Error{Fault: fault, Message: e.mask(fmt.Sprintf(format, args...))}
	}
	switch {
	case errors.As(err, &known):
		fault := *known
		fault.Message = e.mask(fault.Message)
		return &fault
	case errors.As(err, &rejection):
		return e.rejected(name, rejection)
	case errors.Is(err, errStalled):
		return fail(event.FaultTransient, "%s stalled: no output for %s. If the model needs longer, raise idle_timeout", name, e.Idle)
	case errors.As(err, &foreign):
		return fail(event.FaultRequest, "%s answered, but not in the protocol of %s: %s. Check %s", e.Address(), e.Provider, e.quote(foreign.text), e.URLSource)
	case errors.As(err, &untrusted):
		return fail(event.FaultAccess, "the certificate of %s is not trusted: %v. For a private authority, set SSL_CERT_FILE to its PEM file", e.Address(), untrusted.Err)
	case errors.Is(err, http.ErrSchemeMismatch), errors.As(err, new(tls.RecordHeaderError)):
		return fail(event.FaultRequest, "%s does not speak TLS. Check %s", e.Address(), e.URLSource)
	case errors.As(err, &network) && network.Op == "proxyconnect":
		return fail(event.FaultUnreachable, "cannot reach the proxy for %s: %v. Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY", e.Provider, network.Err)
	case errors.As(err, &network) && network.Op == "dial":
		return fail(event.FaultUnreachable, "cannot reach %s at %s: %v. Check that the server is up, and %s", e.Provider, e.Address(), network.Err, e.URLSource)
	}
	return fail(event.FaultTransient, "the reply from %s broke off: %s", name, e.quote(err.Error()))
}

func (e *Endpoint) rejected(name string, r *Rejection) *model.Error {
	c := readComplaint(r, time.Now())
	fault := &model.Error{Fault: c.fault(), Status: r.Status, RetryAfter: c.wait}
	said := " in mid-reply"
	if r.Status != 0 {
		said = fmt.Sprintf(" (HTTP %d)", r.Status)
	}
	if text := strings.TrimSuffix(e.quote(c.message), "."); text != "" {
		said += ": " + text
	}
	if _, isPage := pageTitle(c.message); isPage {
		said += ", from " + e.Address() + " or a proxy before it"
	}
	switch fault.Fault {
	case event.FaultAccess:
		fault.Message = e.denied(c, said)
	case event.FaultQuota:
		fault.RetryAfter = c.reset()
		fault.Message = e.Provider + " has no credit or quota left" + said
	case event.FaultOverflow:
		fault.Window = c.window()
		fault.Message = "the request is too long for " + name + said
	case event.FaultModel:
		fault.Message = fmt.Sprintf("%s cannot be used%s. Check the model's name and %s", name, said, e.URLSource)
	case event.FaultReasoning:
		fault.Message = name + " rejected the reasoning sent back to it" + said
	case event.FaultTransient:
		fault.Message = name + " is not answering for now" + said
	default:
		fault.Message = name + " rejected the request" + said
		if to := r.Header.Get("Location"); to != "" {
			fault.Message = fmt.Sprintf("%s redirects to %s (HTTP %d), and keys follow no redirect. Correct %s", e.Address(), e.quote(to), r.Status, e.URLSource)
		}
	}
	return fault
}

func (e *Endpoint) denied(c complaint, said string) string {
	switch {
	case c.status == http.StatusProxyAuthRequired:
		return "the proxy wants credentials" + said + ". Put them in HTTPS_PROXY or HTTP_PROXY"
	case e.KeySource == "":
		return fmt.Sprintf("%s refused the request%s. If it needs a key, name its variable with api_key_env in [providers.%s]", e.Provider, said, e.Provider)
	case c.status == http.StatusForbidden:
		return fmt.Sprintf("%s refused access with the key in %s%s. Check what that key may use", e.Provider, e.KeySource, said)
	}
	return fmt.Sprintf("%s rejected the key in %s%s. Set %s to a valid key", e.Provider, e.KeySource, said, e.KeySource)
}

// Address is BaseURL without the parts that can hold a secret.
func (e *Endpoint) Address() string {
	u, err := url.Parse(e.BaseURL)
	if err != nil {
		return ""
	}
	u.User = nil
	u.RawQuery = ""
	return u.String()
}

func (e *Endpoint) mask(text string) string {
	for _, secret := range e.Secrets {
		text = strings.ReplaceAll(text, secret, "[masked]")
	}
	return text
}

// quote makes a server's words safe to print: masked, short, on one line and free of control codes.
func (e *Endpoint) quote(text string) string {
	if title, isPage := pageTitle(text); isPage {
		text = strings.TrimSpace("a web page " + title)
	}
	words := strings.FieldsFunc(e.mask(text), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	if text = strings.Join(words, " "); len(text) > maxQuote {
		return strings.ToValidUTF8(text[:maxQuote], "") + "…"
	}
	return text
}

// pageTitle gives what is worth quoting of a gateway's error page, whose first kilobytes are styles and scripts.
func pageTitle(text string) (title string, isPage bool) {
	if len(text) <= maxQuote || !regexp.MustCompile(`(?is)^[\s\x{feff}]*(<\?xml.*?>|<!--.*?-->|\s)*<(!doctype html|html|head)`).MatchString(text) {
		return "", false
	}
	if found := regexp.MustCompile(`(?is)<title[^>]*>(.+?)</title>`).FindStringSubmatch(text); found != nil {
		title = `titled "` + strings.TrimSpace(html.UnescapeString(found[1])) + `"`
	}
	return title, true
}

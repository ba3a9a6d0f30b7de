package wire

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
)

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
		return &model.Error{Fault: fault, Message: e.Masker.Mask(fmt.Sprintf(format, args...))}
	}
	switch {
	case errors.As(err, &known):
		fault := *known
		fault.Message = e.Masker.Mask(fault.Message)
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

// rejected sorts a server's refusal, and quotes what the server said.
func (e *Endpoint) rejected(name string, r *Rejection) *model.Error {
	answer := readServerError(r, time.Now())
	fault := &model.Error{Fault: answer.fault(), Status: r.Status, RetryAfter: answer.wait, Quirk: answer.quirk()}
	said := " in mid-reply"
	if r.Status != 0 {
		said = fmt.Sprintf(" (HTTP %d)", r.Status)
	}
	if text := strings.TrimSuffix(e.quote(answer.message), "."); text != "" {
		said += ": " + text
	}
	if _, isPage := pageTitle(answer.message); isPage {
		said += ", from " + e.Address() + " or a proxy before it"
	}
	switch fault.Fault {
	case event.FaultAccess:
		fault.Message = e.denied(answer, said)
	case event.FaultQuota:
		fault.RetryAfter = answer.reset()
		fault.Message = e.Provider + " has no credit or quota left" + said
	case event.FaultOverflow:
		fault.Window = answer.window()
		fault.Excess = answer.excess()
		fault.Message = "the request is too long for " + name + said
	case event.FaultOutputLimit:
		fault.MaxOutput = answer.outputCap()
		fault.Message = "the output limit is too high for " + name + said
	case event.FaultModel:
		fault.Message = fmt.Sprintf("%s cannot be used%s. Check the model's name and %s", name, said, e.URLSource)
		if answer.outsidePlan() {
			fault.Message = fmt.Sprintf("the key's plan does not include %s%s. Use a paid key, or name another model", name, said)
		}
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

// denied words a refusal of access, with the key or setting to fix.
func (e *Endpoint) denied(answer serverError, said string) string {
	switch {
	case answer.status == http.StatusProxyAuthRequired:
		return "the proxy wants credentials" + said + ". Put them in HTTPS_PROXY or HTTP_PROXY"
	case answer.says(noWorkspace...):
		return fmt.Sprintf("%s wants the key's workspace%s. Set ANTHROPIC_WORKSPACE_ID to its id, which begins with wrkspc_", e.Provider, said)
	case e.KeySource == "":
		return fmt.Sprintf("%s refused the request%s. If it needs a key, name its variable with api_key_env in [providers.%s]", e.Provider, said, e.Provider)
	case answer.status == http.StatusForbidden:
		return fmt.Sprintf("%s refused access with the key in %s%s. Check what that key may use", e.Provider, e.KeySource, said)
	}
	return fmt.Sprintf("%s rejected the key in %s%s. Set %s to a valid key", e.Provider, e.KeySource, said, e.KeySource)
}

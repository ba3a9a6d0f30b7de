package forge

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v93/github"
)

// ErrUnavailable marks an outage or a rate limit that outlasted the client's patience. The same call may work later.
var ErrUnavailable = errors.New("GitHub is unavailable")

// failure is an error that has had its retries and is ready to show.
type failure struct {
	text  string
	cause error
}

func (f *failure) Error() string { return f.text }
func (f *failure) Unwrap() error { return f.cause }

func (c *Client) fail(what string, cause error) error {
	return &failure{strings.ReplaceAll(fmt.Sprintf("%s on %s: %v", what, c.repo, cause), c.token, "***"), cause}
}

// response is the status and the header of an HTTP response, whose body the SDK has read and closed.
type response struct {
	StatusCode int
	Header     http.Header
}

func headOf(r *http.Response) *response { return &response{r.StatusCode, r.Header} }

// answer gives the response behind one of the SDK's errors, and its message on one line.
func answer(err error) (*response, string) {
	if e, ok := errors.AsType[*github.RateLimitError](err); ok {
		return headOf(e.Response), e.Message
	}
	if e, ok := errors.AsType[*github.AbuseRateLimitError](err); ok {
		return headOf(e.Response), "secondary rate limit"
	}
	if e, ok := errors.AsType[*github.RedirectionError](err); ok {
		return headOf(e.Response), "redirected"
	}
	if e, ok := errors.AsType[*graphError](err); ok {
		return &response{e.status(), e.header}, strings.TrimSuffix(oneLine(e.Message), ".")
	}
	e, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok {
		return nil, ""
	}
	message := cmp.Or(e.Message, http.StatusText(e.Response.StatusCode))
	for _, detail := range e.Errors {
		message += ": " + cmp.Or(detail.Message, detail.Field+" is "+detail.Code)
	}
	return headOf(e.Response), strings.TrimSuffix(oneLine(message), ".")
}

func status(err error) int {
	if resp, _ := answer(err); resp != nil {
		return resp.StatusCode
	}
	return 0
}

// isForbidden reports whether the token lacks a permission. A rate limit has the same status.
func isForbidden(err error) bool {
	_, limited := limitWait(err, 0)
	return status(err) == http.StatusForbidden && !limited
}

// unless returns err, or nil if it has the status.
func unless(err error, code int) error {
	if status(err) == code {
		return nil
	}
	return err
}

// explain puts an answer of GitHub's in words, with the remedy if there is one.
func (c *Client) explain(err error) error {
	if _, garbled := errors.AsType[*json.SyntaxError](err); garbled {
		return fmt.Errorf("%s does not answer as GitHub's API does. Set GITHUB_API_URL to the API's address", c.api)
	}
	resp, message := answer(err)
	if resp == nil {
		return err
	}
	said := fmt.Sprintf("%s (HTTP %d)", message, resp.StatusCode)
	switch code := resp.StatusCode; {
	case code == http.StatusUnauthorized && c.variable == ghSource:
		return fmt.Errorf("%s. Sign in again with \"gh auth login\"", said)
	case code == http.StatusUnauthorized:
		return fmt.Errorf("%s. Set %s to a token that is valid and has not expired", said, c.variable)
	case strings.HasPrefix(message, "GitHub Actions is not permitted"):
		return fmt.Errorf("%s. Allow it under Settings, Actions, General, or put another token in GH_TOKEN", said)
	case code == http.StatusForbidden:
		return fmt.Errorf("%s. The token in %s needs %s", said, c.variable, neededAccess(resp.Header))
	case code == http.StatusNotFound:
		return fmt.Errorf("%s. It does not exist at %s, or the token in %s has no access to it", said, c.api, c.variable)
	case code < http.StatusBadRequest:
		return fmt.Errorf("%s. Correct the remote's address or GITHUB_API_URL", said)
	}
	return errors.New(said)
}

// neededAccess says what a token lacks, going by the header of the response that refused it.
func neededAccess(h http.Header) string {
	if h.Get("X-GitHub-SSO") != "" {
		return "to be authorized for the organization's single sign-on"
	}
	if permissions := h.Get("X-Accepted-GitHub-Permissions"); permissions != "" {
		return "the permissions " + permissions
	}
	if scopes := h.Get("X-Accepted-OAuth-Scopes"); scopes != "" {
		return "one of the scopes " + scopes
	}
	return `the "repo" scope, or write access to contents and pull requests`
}

// Package forge reads issues from GitHub, and opens, watches and merges pull requests there. Every call may be
// repeated after a crash, and waits out rate limits.
//
//	client, err := forge.Open(remoteURL, os.Getenv)
//	pull, err := client.EnsurePull(ctx, forge.NewPull{Head: branch, Base: "main", Title: title})
//	ci, err := client.CI(ctx, pull.HeadSHA)
//	tip, err := client.Merge(ctx, pull.Number, pull.HeadSHA) // once ci.State is Green
package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/go-github/v93/github"
)

const requestTimeout = 30 * time.Second

// Client works on one repository. It is safe for concurrent use once its fields are set.
type Client struct {
	// MaxWait bounds the time that one request waits for rate limits. Open sets it to just over an hour, the period
	// of GitHub's primary limit.
	MaxWait time.Duration
	// OnWait, if set, is called before each wait for a rate limit.
	OnWait func(until time.Time)
	// Sleep does all waiting. Tests replace it.
	Sleep func(ctx context.Context, d time.Duration) error

	repo                 Repo
	api, variable, token string
	// sdk is a closure so that a Client in an interface does not make the linker keep the SDK's matching methods.
	sdk func() *github.Client

	mu           sync.Mutex
	limitedUntil time.Time
}

// Open makes a client for the repository behind a git remote. It sends nothing.
func Open(remoteURL string, getenv func(string) string) (*Client, error) {
	repo, err := locate(remoteURL, getenv)
	if err != nil {
		return nil, err
	}
	api, variables, err := address(repo, getenv)
	if err != nil {
		return nil, err
	}
	variable, token, err := findToken(repo, variables, getenv)
	if err != nil {
		return nil, err
	}
	// The default transport honours HTTPS_PROXY. The SDK sends the token only to the addresses given here.
	sdk, err := github.NewClient(
		github.WithHTTPClient(&http.Client{Timeout: requestTimeout, CheckRedirect: checkRedirect}),
		github.WithURLs(&api, &api), github.WithAuthToken(token), github.WithUserAgent("tenon"),
		github.WithDisableRateLimitCheck())
	if err != nil {
		return nil, fmt.Errorf("set up the GitHub client: %w", err)
	}
	return &Client{
		MaxWait: 65 * time.Minute, Sleep: sleep,
		repo: repo, api: api, variable: variable, token: token, sdk: func() *github.Client { return sdk },
	}, nil
}

// checkRedirect allows the redirects of a renamed repository, but none that would turn a write into a read that succeeds.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > 5 || next.Method != via[0].Method || next.URL.Host != via[0].URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
}

// Repo is the repository that the client works on.
func (c *Client) Repo() Repo { return c.repo }

// Token is the secret to mask in output.
func (c *Client) Token() string { return c.token }

// Check fails unless the repository exists and, as far as GitHub tells, the token may push to it.
func (c *Client) Check(ctx context.Context) error {
	return c.do(ctx, "check access", func() error {
		repo, resp, err := c.sdk().Repositories.Get(ctx, c.repo.Owner, c.repo.Name)
		if err != nil {
			return err
		}
		may := repo.GetPermissions()
		switch {
		case repo.GetArchived():
			return errors.New("the repository is archived. Unarchive it in its settings")
		// An app's token, such as a workflow's, is shown no permissions at all, whatever it may do.
		case may.GetPull() && !may.GetPush():
			return fmt.Errorf("the token in %s may read but not push. Use one of an account with write access", c.variable)
		case c.lacksScope(resp.Header, repo.GetPrivate()):
			return fmt.Errorf("the token in %s lacks the \"repo\" scope. Add it to the token", c.variable)
		}
		return nil
	})
}

// lacksScope reports whether the token's scopes keep it from pushing. Only classic and OAuth tokens have scopes.
func (c *Client) lacksScope(h http.Header, private bool) bool {
	hasScopes := strings.HasPrefix(c.token, "ghp_") || strings.HasPrefix(c.token, "gho_")
	if !hasScopes || h.Values("X-OAuth-Scopes") == nil {
		return false
	}
	scopes := strings.Fields(strings.ReplaceAll(h.Get("X-OAuth-Scopes"), ",", " "))
	return !slices.Contains(scopes, "repo") && (private || !slices.Contains(scopes, "public_repo"))
}

// Package forge reads issues from GitHub, and opens, watches, answers and merges pull requests there. Every call may
// be repeated after a crash, and waits out rate limits. Reads are conditional, so polling spends no quota.
//
//	client, err := forge.Open(remoteURL, os.Getenv)
//	pull, err := client.EnsurePull(ctx, forge.NewPull{Head: branch, Base: "main", Title: title})
//	ci, err := client.CI(ctx, pull.HeadSHA)
//	tip, err := client.Merge(ctx, pull.Number, pull.HeadSHA, message) // once ci.State is Green
package forge

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/google/go-github/v93/github"

	"github.com/tenon/tenon/internal/files/pause"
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
	// ownRun is the ID of the workflow run that this process is a part of, if any.
	ownRun string
	// sdk is a closure so that a Client in an interface does not make the linker keep the SDK's matching methods.
	sdk func() *github.Client

	mu           sync.Mutex
	limitedUntil time.Time

	self     memo[struct{}, string]
	writers  memo[string, bool]
	rules    memo[string, branchRules]
	edits    memo[issueVersion, []edit]
	resolved memo[string, bool]
}

// Open makes a client for the repository behind a git remote. It sends nothing, but may ask the gh program for a token.
func Open(remoteURL string, getenv func(string) string) (*Client, error) {
	repo, err := locate(remoteURL, getenv)
	if err != nil {
		return nil, err
	}
	api, names, err := address(repo, getenv)
	if err != nil {
		return nil, err
	}
	variable, token, err := findToken(repo, api, names, getenv)
	if err != nil {
		return nil, err
	}
	// The default transport honours HTTPS_PROXY. The SDK sends the token only to the addresses given here.
	sdk, err := github.NewClient(
		github.WithHTTPClient(&http.Client{Transport: &conditional{next: http.DefaultTransport}, Timeout: requestTimeout, CheckRedirect: checkRedirect}),
		github.WithURLs(&api, &api), github.WithAuthToken(token), github.WithUserAgent("tenon"),
		github.WithDisableRateLimitCheck())
	if err != nil {
		return nil, fmt.Errorf("set up the GitHub client: %w", err)
	}
	return &Client{
		MaxWait: 65 * time.Minute, Sleep: pause.For,
		repo: repo, api: api, variable: variable, token: token, ownRun: getenv("GITHUB_RUN_ID"),
		sdk: func() *github.Client { return sdk },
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

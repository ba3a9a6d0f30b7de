package forge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"
)

const (
	// retries follow a temporary failure, after 1, 2, 4 and 8 seconds.
	retries = 4
	// maxLimits ends a request that is limited time after time, as GitHub bans clients that go on.
	maxLimits = 8
	pageSize  = 100
)

// errUnsettled asks for a retry: GitHub answered, but is still working something out.
var errUnsettled = errors.New("GitHub has not settled whether it can be merged")

// do runs attempt until it succeeds or fails for good. A request that failed may yet have taken effect, so an
// attempt that writes must first look whether its work is done. Errors of a nested do are final.
func (c *Client) do(ctx context.Context, what string, attempt func() error) error {
	var waited time.Duration
	for failures, limits := 0, 0; ; {
		if err := c.awaitLimit(ctx); err != nil {
			return c.fail(what, err)
		}
		err := attempt()
		if _, final := errors.AsType[*failure](err); final || err == nil {
			return err
		}
		wait, limited := limitWait(err, limits)
		switch {
		case ctx.Err() != nil:
			return c.fail(what, ctx.Err())
		case limited && (wait > c.MaxWait-waited || limits == maxLimits):
			until := time.Now().Add(wait).UTC().Format(time.RFC3339)
			return c.fail(what, fmt.Errorf("%w: the token in %s is over its rate limit. Try again after %s", ErrUnavailable, c.variable, until))
		case limited:
			limits++
			waited += wait
			c.limit(wait)
		case !isTemporary(err):
			return c.fail(what, c.explain(err))
		case failures == retries:
			return c.fail(what, fmt.Errorf("%w at %s after %d tries: %w. Try again later", ErrUnavailable, c.api, retries+1, c.explain(err)))
		default:
			if err := c.Sleep(ctx, time.Second<<failures); err != nil {
				return c.fail(what, err)
			}
			failures++
		}
	}
}

// isTemporary reports whether the same request may work if it is sent again.
func isTemporary(err error) bool {
	if resp, _ := answer(err); resp != nil {
		return resp.StatusCode >= http.StatusInternalServerError
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, errUnsettled)
}

// limitWait says how long GitHub's documentation asks a client to wait, after so many earlier limits.
func limitWait(err error, earlier int) (wait time.Duration, limited bool) {
	resp, message := answer(err)
	if resp == nil || (resp.StatusCode != http.StatusForbidden && resp.StatusCode != http.StatusTooManyRequests) {
		return 0, false
	}
	if seconds, err := strconv.ParseInt(resp.Header.Get("Retry-After"), 10, 32); err == nil {
		return max(time.Duration(seconds), 1) * time.Second, true
	}
	spent := resp.Header.Get("X-RateLimit-Remaining") == "0"
	if reset, err := strconv.ParseInt(resp.Header.Get("X-RateLimit-Reset"), 10, 36); spent && err == nil {
		// The reset is by the server's clock, which ours may not match.
		now, err := http.ParseTime(resp.Header.Get("Date"))
		if err != nil {
			now = time.Now()
		}
		return max(time.Unix(reset+1, 0).Sub(now), time.Second<<earlier), true
	}
	return time.Minute << earlier, spent || resp.StatusCode == http.StatusTooManyRequests || strings.Contains(message, "rate limit")
}

// limit makes every request of the client wait, since a rate limit applies to the token.
func (c *Client) limit(wait time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if until := time.Now().Add(wait); until.After(c.limitedUntil) {
		c.limitedUntil = until
	}
}

// awaitLimit waits until the rate limit has passed, also if another request extends it meanwhile.
func (c *Client) awaitLimit(ctx context.Context) error {
	var passed time.Time
	for {
		c.mu.Lock()
		if c.limitedUntil.Equal(passed) {
			c.limitedUntil = time.Time{}
		}
		until := c.limitedUntil
		c.mu.Unlock()
		if !until.After(time.Now()) {
			return nil
		}
		if c.OnWait != nil {
			c.OnWait(until)
		}
		if err := c.Sleep(ctx, time.Until(until)); err != nil {
			return err
		}
		passed = until
	}
}

// page is a place in a list. Some lists go by number, and some by a cursor as well.
type page struct {
	github.ListOptions
	after string
}

// fetchAllPages fetches every page of a list, each with its own retries.
func fetchAllPages[T any](ctx context.Context, c *Client, what string, list func(page) ([]T, *github.Response, error)) ([]T, error) {
	var items []T
	for at := (page{ListOptions: github.ListOptions{PerPage: pageSize}}); ; {
		next := at
		err := c.do(ctx, what, func() error {
			more, resp, err := list(at)
			if err == nil {
				items = append(items, more...)
				next.Page = resp.NextPage
				next.after = resp.After
				// The ETag of a full last page stays the same when another is added, so its stored link may be stale.
				if len(more) == pageSize && next.Page == 0 && next.after == "" && at.after == "" {
					next.Page = max(at.Page, 1) + 1
				}
			}
			return err
		})
		switch {
		case err != nil:
			return nil, err
		case next.Page == 0 && next.after == "":
			return items, nil
		case next == at:
			return nil, c.fail(what, errors.New("a page of the answer names itself as the next"))
		}
		at = next
	}
}

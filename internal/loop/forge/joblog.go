package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"
)

const (
	// maxLogBytes is how much of a log's end is read.
	maxLogBytes     = 16 << 20
	downloadTimeout = 5 * time.Minute
)

// JobLog gives the output of a job's failing step, cut to what matters within limit bytes. For a status or another
// app's check it gives the description or the output. The text is whatever the job printed: treat it as data.
func (c *Client) JobLog(ctx context.Context, job Job, limit int) (string, error) {
	log := job.output
	if job.id != 0 {
		err := c.do(ctx, "read the log of "+job.Name, func() (err error) {
			log, err = c.readLog(ctx, job.id)
			// A job that never got a runner has no log, and an old log expires.
			return unless(unless(err, http.StatusNotFound), http.StatusGone)
		})
		if err != nil {
			return "", err
		}
	}
	return cutLog(cmp.Or(strings.TrimSpace(strings.ReplaceAll(log, c.token, "***")), "The check has no log."), limit), nil
}

func (c *Client) readLog(ctx context.Context, id int64) (string, error) {
	req, err := c.sdk().NewRequest(ctx, http.MethodGet, fmt.Sprintf("repos/%s/%s/actions/jobs/%d/logs", c.repo.Owner, c.repo.Name, id), nil)
	if err != nil {
		return "", err
	}
	resp, err := c.sdk().BareDo(req)
	if redirect, ok := errors.AsType[*github.RedirectionError](err); ok && redirect.Location != nil {
		return download(ctx, redirect.Location)
	}
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	return readEnd(resp.Body)
}

// download fetches a log from the host that stores it, without the token. The address is signed, so errors leave it out.
func download(ctx context.Context, address *url.URL) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return "", errors.New("the log's address is not valid")
	}
	resp, err := (&http.Client{Timeout: downloadTimeout}).Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		failed.URL = address.Host
	}
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	switch code := resp.StatusCode; {
	case code == http.StatusOK:
		return readEnd(resp.Body)
	case code == http.StatusNotFound || code >= http.StatusInternalServerError:
		return "", &github.ErrorResponse{Response: resp}
	}
	return "", fmt.Errorf("%s, which stores the log, answered %s", address.Host, resp.Status)
}

// readEnd reads all of r and keeps at least its last maxLogBytes.
func readEnd(r io.Reader) (string, error) {
	var before []byte
	for {
		part, err := io.ReadAll(io.LimitReader(r, maxLogBytes))
		if err != nil || len(part) < maxLogBytes {
			return string(before) + string(part), err
		}
		before = part
	}
}

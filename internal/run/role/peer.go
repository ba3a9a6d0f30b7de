package role

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const (
	// callPatience is shorter than the time for which a stop waits.
	callPatience = 20 * time.Second
	maxAnswer    = 32 << 20
)

var (
	// ErrNoJob means that the peer has no job of that key.
	ErrNoJob = errors.New("no such job")
	// ErrOutage marks a fault that may pass: the peer did not answer, or is starting, stopping or full.
	ErrOutage = errors.New("out of service")
)

// Peer is a client of an executor or a critic. It tries nothing twice, and is safe for concurrent use.
type Peer struct {
	Role       string
	url, token string
	client     *http.Client
}

// NewPeer makes no connection.
func NewPeer(role, url, token string, transport http.RoundTripper) *Peer {
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Peer{role, strings.TrimRight(url, "/"), token, &http.Client{Transport: transport, CheckRedirect: stay, Timeout: callPatience}}
}

// Call names a job, and the span that asks about it.
type Call struct{ Key, Traceparent string }

// Job is the id of its run on the peer.
func (c Call) Job() string { return JobID(c.Key) }

// Check says why the peer could not take a job.
func (p *Peer) Check(ctx context.Context) error {
	var info Status
	if err := p.send(ctx, Call{}, http.MethodGet, "/v1/info", nil, &info); err != nil {
		return err
	}
	if info.Role != p.Role {
		return fmt.Errorf("the server at --%[1]s-url has the role %[2]q; name one that was started with --role %[1]s", p.Role, cmp.Or(info.Role, "none"))
	}
	return nil
}

// Start makes the job, unless it is there already.
func (p *Peer) Start(ctx context.Context, c Call, job Job) (s Status, err error) {
	job.Role = p.Role
	err = p.send(ctx, c, http.MethodPost, "/v1/jobs", job, &s)
	return s, err
}

// Look says how the job stands.
func (p *Peer) Look(ctx context.Context, c Call) (s Status, err error) {
	err = p.send(ctx, c, http.MethodGet, "/v1/jobs/"+c.Job(), nil, &s)
	return s, err
}

// Stop returns once the job has stopped or ended. It is no error if there is none.
func (p *Peer) Stop(ctx context.Context, c Call) error {
	return unlessMissing(p.send(ctx, c, http.MethodPost, "/v1/runs/"+c.Job()+"/stop", nil, nil))
}

// Resume goes on with a job that was stopped.
func (p *Peer) Resume(ctx context.Context, c Call) error {
	return p.send(ctx, c, http.MethodPost, "/v1/runs/"+c.Job()+"/resume", nil, nil)
}

// Release lets the peer remove the worktree and the refs of a job that has ended.
func (p *Peer) Release(ctx context.Context, c Call) error {
	return unlessMissing(p.send(ctx, c, http.MethodPost, "/v1/jobs/"+c.Job()+"/release", nil, nil))
}

func unlessMissing(err error) error {
	if errors.Is(err, ErrNoJob) {
		return nil
	}
	return err
}

func (p *Peer) send(ctx context.Context, c Call, method, path string, body, into any) error {
	var sent []byte
	if body != nil {
		sent, _ = json.Marshal(body) // it can be encoded
	}
	request, err := http.NewRequestWithContext(ctx, method, p.url+path, bytes.NewReader(sent))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+p.token)
	if c.Traceparent != "" {
		request.Header.Set("Traceparent", c.Traceparent)
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Idempotency-Key", c.Key)
	}
	response, err := p.client.Do(request)
	if err != nil {
		return p.outage(cmp.Or(errors.Unwrap(err), err))
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	switch {
	case err != nil:
		return p.outage(err)
	case response.StatusCode/100 != 2:
		return p.refusal(response.StatusCode, answer)
	case into != nil && json.Unmarshal(answer, into) != nil:
		return fmt.Errorf("the server at --%s-url does not answer as tenon does; check the address", p.Role)
	}
	return nil
}

func (p *Peer) outage(cause error) error {
	return fmt.Errorf("the %s is %w (%w)", p.Role, ErrOutage, cause)
}

func (p *Peer) refusal(status int, answer []byte) error {
	var said struct{ Error, Code string }
	_ = json.Unmarshal(answer, &said) // a proxy's page has neither
	words := fmt.Errorf("HTTP %d: %.2000s", status, cmp.Or(said.Error, http.StatusText(status)))
	switch {
	case said.Code == "not_found":
		return fmt.Errorf("the %s has %w", p.Role, ErrNoJob)
	// A key is in use when an earlier try, whose answer was lost, has made the job after all. The next look finds it.
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout, said.Code == "key_reused":
		return p.outage(words)
	case status == http.StatusUnauthorized:
		return fmt.Errorf("the %s refuses the token; give all three roles the same TENON_TOKEN", p.Role)
	case status/100 == 3:
		return fmt.Errorf("the server at --%s-url redirects, and redirects are not followed; give the address that it leads to", p.Role)
	}
	return fmt.Errorf("the %s refuses (%w)", p.Role, words)
}

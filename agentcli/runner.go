package agentcli

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/price"
)

// Options configure a Runner. The zero value works.
type Options struct {
	// Paths name the CLIs that are not to be looked for on PATH.
	Paths map[Agent]string
	// Environ is what runs inherit, less its secrets. The default is this process's. Env is added as it is.
	Environ, Env []string
	// Secrets are more values to keep from the CLIs, and to mask in events and logs.
	Secrets []string
	// StateDir holds temporary homes and the quota cache. The default is in the user's cache folder.
	StateDir string
	// LogDir, if set, gets a folder of raw output for each run.
	LogDir string
	Prices price.Overrides

	// Spawn replaces the default Spawner. Decorators wrap it, the first outermost.
	Spawn      Spawner
	Decorators []Decorator
	// Confined says that Spawn is a sandbox which enforces Needs, so that a CLI need not start one of its own.
	Confined bool

	Resolve Resolver
	// NoSubagents turns off the cheap subagents that Claude Code and Codex are given.
	NoSubagents bool
	// GuardGit has git refuse the commands that change history or discard work. A shell that resets PATH evades it.
	GuardGit bool

	// QuotaCap refuses to start a run on a subscription once a window is used to that percentage.
	QuotaCap float64
	// QuotaWait is the longest that a run waits for quota before it resumes, at most three times.
	QuotaWait  time.Duration
	ProbeQuota QuotaProbe
}

// Runner starts runs. It is safe for concurrent use.
type Runner struct {
	options Options
	environ environment
	spawn   Spawner
	// security is the command that looks into the macOS Keychain.
	security string
	// programs holds the healthy ones, by agent; live, the ids of the runs that have not ended.
	programs, live sync.Map
	quotas         quotas
}

// New returns a Runner. It touches nothing yet.
func New(o Options) *Runner {
	r := &Runner{spawn: o.Spawn, security: "/usr/bin/security"}
	r.quotas.known = map[subscription]Quota{}
	r.quotas.probing = map[subscription]chan struct{}{}
	if o.Environ == nil {
		o.Environ = os.Environ()
	}
	if o.StateDir == "" {
		o.StateDir = defaultStateDir()
	} else if absolute, err := filepath.Abs(o.StateDir); err == nil {
		o.StateDir = absolute
	}
	if o.ProbeQuota == nil {
		o.ProbeQuota = r.quotaFromRecords
	}
	if r.spawn == nil {
		r.spawn = Spawn
	}
	for _, decorate := range slices.Backward(o.Decorators) {
		r.spawn = decorate(r.spawn)
	}
	r.options = o
	r.environ = newEnvironment(runtime.GOOS, o.Environ)
	return r
}

// Readiness is what a run of a CLI would start with.
type Readiness struct {
	event.AgentInfo
	// Warning is set for a version outside the tested range.
	Warning string
	// Secrets are the values of the credential, for a caller that masks output of its own.
	Secrets []string
}

// Check does what Start does to find a CLI healthy and choose its credential. Of the request it reads Agent, Env, PassEnv and CloudCredentials.
func (r *Runner) Check(ctx context.Context, q Request) (Readiness, error) {
	v, err := r.newInvocation(ctx, q)
	if err != nil {
		return Readiness{}, err
	}
	own := newEnvironment(r.environ.goos, v.account.env)
	for _, entry := range r.environ.entries {
		if own.matches(v.account.pass, nameOf(entry)) {
			own.set(entry)
		}
	}
	secrets := slices.DeleteFunc(append(own.secretValues(), v.account.secrets...), func(s string) bool { return len(s) < minSecretLength })
	return Readiness{v.info(), v.cli.untested(v.program.version), secrets}, nil
}

func (v *invocation) info() event.AgentInfo {
	return event.AgentInfo{Agent: string(v.Agent), Version: v.program.version, Credential: v.account.credential}
}

// newInvocation finds the CLI and chooses the account that a request would use.
func (r *Runner) newInvocation(ctx context.Context, q Request) (v *invocation, err error) {
	v = &invocation{Request: q, confined: r.options.Confined}
	if v.cli, err = describe(q.Agent); err != nil {
		return nil, err
	}
	v.user = r.userOf(ctx, v.cli, &q)
	if v.program, err = r.workingProgram(ctx, v.cli, v.user); err != nil {
		return nil, err
	}
	if v.account, err = v.cli.account(v.user, &q); err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", v.cli.title, err)
	}
	return v, nil
}

// Run is Start followed by Wait. An error means that no process was started.
func (r *Runner) Run(ctx context.Context, q Request) (event.AgentEnded, error) {
	if q.OnEvent == nil {
		q.OnEvent = func(event.Event) {}
	}
	run, err := r.Start(ctx, q)
	if err != nil {
		return event.AgentEnded{}, err
	}
	return run.Wait(), nil
}

// Start starts the CLI, and stops it when ctx ends. An error means that no process exists and that no lease was disposed of.
func (r *Runner) Start(ctx context.Context, q Request) (*Run, error) {
	if q.ID == "" {
		q.ID = strings.ToLower(rand.Text()[:12])
	}
	_, err := describe(q.Agent)
	if err == nil {
		err = q.validate()
	}
	if err == nil {
		err = r.claim(q.ID)
	}
	if err != nil {
		return nil, err
	}
	q.Limits = q.Limits.withDefaults()
	run := &Run{ID: q.ID, runner: r, stop: make(chan event.AgentCause, 1), done: make(chan struct{})}
	run.onEnd(func() { r.live.Delete(q.ID) })
	first, err := run.begin(ctx, q)
	if err != nil {
		run.cleanUp()
		return nil, err
	}
	go run.supervise(ctx, first)
	return run, nil
}

func (r *Runner) claim(id string) error {
	if _, taken := r.live.LoadOrStore(id, true); taken {
		return fmt.Errorf("run %s has not ended", id)
	}
	return nil
}

// checkQuotaCap refuses a run on a subscription that has reached the cap. With no data it allows it.
func (r *Runner) checkQuotaCap(ctx context.Context, v *invocation) error {
	if r.options.QuotaCap > 0 && v.account.stored {
		of := subscriptionOf(v.Agent, v.user)
		if of == r.ownSubscription(ctx, v.cli) {
			r.Quota(ctx, v.Agent) // no other can be probed
		}
		if window, reached := r.updateQuota(of, nil).Reached(r.options.QuotaCap, time.Now()); reached {
			return &QuotaError{v.Agent, window}
		}
	}
	return ctx.Err()
}

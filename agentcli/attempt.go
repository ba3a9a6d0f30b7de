package agentcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/sandbox/secret"
	"github.com/tenon/tenon/price"
)

const (
	// drainTimeout is how long the pipes may stay open once the tree has been killed.
	drainTimeout = 5 * time.Second
	// exitTimeout is how long a CLI that has reported success may take to exit.
	exitTimeout = 30 * time.Second
)

// attempt is one process of a run.
type attempt struct {
	*Run
	process  *Process
	tracker  *tracker
	records  records
	watchdog *watchdog
	kill     func()

	// halted is why the process was told to end. It is set before that, and only while the process lives.
	halted   *ending
	exited   bool
	exitCode *int
	// overLimitTurn is the turn in which a limit on spending was passed.
	overLimitTurn int
	warnedOfPrice bool
	// killAt is the end of the grace after that, and giveUpAt of the wait for the pipes.
	killAt, giveUpAt <-chan time.Time
}

func (r *Run) spawn(ctx context.Context) (*attempt, error) {
	v := r.invocation
	o := r.runner.options
	r.stopKeepingSignIn()
	lock := v.renewalLock()
	lock.awaitTurn(ctx)
	launch, err := v.launch(r.runner)
	if err != nil {
		lock.release()
		return nil, err
	}
	if r.feed == nil {
		r.feed = newFeed(r.ID, slices.Concat(o.Secrets, v.account.secrets, v.env.secretValues(), secret.Distinctive(r.runner.environ.entries)))
		r.feed.classify = v.Classify
	}
	r.keepSignIn(lock)
	a := &attempt{Run: r, watchdog: newWatchdog(v.Limits, time.Now())}
	a.tracker = newTracker(v.cli, cmp.Or(v.Model, v.account.model), o.Prices, r.began, a.emit)
	a.tracker.meter.private = allPrivate(v.account.hosts)
	a.kill = sync.OnceFunc(a.killTree)
	a.openRecords()
	if a.process, err = r.runner.spawn(launch); err != nil {
		return nil, fmt.Errorf("start %s: %w", v.cli.title, err)
	}
	if p := a.process; p == nil || p.Stdin == nil || p.Wait == nil {
		return nil, errors.New("the Spawner returned a Process with no Stdin or no Wait")
	}
	r.feed.emit(&event.AgentStarted{AgentInfo: v.info(), Model: v.Model, PID: a.process.PID})
	for _, remark := range v.remarks {
		r.feed.emit(remark)
	}
	v.remarks = nil
	if v.Agent == Copilot {
		a.tracker.take([]any{&event.AgentSession{Conversation: v.conversation}})
		a.watchdog.phase = spawning
	}
	return a, nil
}

// openRecords starts to read the files in which the CLI keeps its usage. For a resumed conversation it finds what was
// used before, so that this is not counted again.
func (a *attempt) openRecords() {
	v := a.invocation
	m := &a.tracker.meter
	m.resumed = v.Resume != ""
	if v.cli.records == nil {
		return
	}
	os.Remove(filepath.Join(v.scratch.output(), copilotUsageFile)) // an earlier process of this run may have left one
	a.records = v.cli.records(v)
	if v.Resume == "" {
		return
	}
	earlier, found := a.records.before(v.Resume)
	if !found && v.home != nil {
		earlier, found = v.home.ledger().Conversations[v.Resume]
	}
	for _, s := range earlier {
		m.counted = addSpent(m.counted, m.named(s))
	}
	m.earlierUnknown = !found
}

func (a *attempt) emit(body event.Body) {
	a.watchdog.observe(body, time.Now())
	switch b := body.(type) {
	case *event.AgentSession:
		a.sessionNamed(b.Conversation)
	case *event.QuotaObserved:
		a.runner.updateQuota(subscriptionOf(a.invocation.Agent, a.invocation.user), func(q *Quota) {
			q.Observed = time.Now().UTC()
			q.merge(*b)
		})
	}
	a.feed.emit(body)
}

// sessionNamed handles the id that the CLI gives its conversation. It stops a CLI that began a new one when it was
// asked to resume.
func (a *attempt) sessionNamed(id string) {
	v := a.invocation
	isOtherConversation := v.Resume != "" && v.Resume != id && v.Agent != Claude
	if isOtherConversation && a.tracker.turns == 0 {
		a.halt(event.AgentFailed, failure{cause: event.AgentConversation, message: "it began a new conversation in place of " + v.Resume})
	}
	a.noteConversation()
}

// noteConversation writes what the conversation has used so far to the home's ledger, for a later resume.
func (a *attempt) noteConversation() {
	home := a.invocation.home
	t := a.tracker
	if home != nil && t.conversation != "" && !t.meter.earlierUnknown {
		_ = home.note(func(l *ledger) { l.Conversations[t.conversation] = t.meter.counted }) // without it, a resume goes by the CLI's own records
	}
}

// watch follows the process to its end. When it returns, the whole tree is gone.
func (a *attempt) watch(ctx context.Context) ending {
	over := make(chan struct{})
	lines, exits := a.connect(over)
	ticks := time.NewTicker(a.watchdog.interval())
	defer ticks.Stop()
	cancelled := ctx.Done()
	deadline := a.deadline()
	for lines != nil || !a.exited {
		select {
		case l, open := <-lines:
			if !open {
				lines = nil
			} else {
				a.read(l)
			}
		case a.exitCode = <-exits:
			// After a request to end, the grace goes on: a launcher may have died and left the CLI itself to finish.
			a.exited = true
			if a.halted == nil {
				a.kill()
			}
		case reason := <-a.stop:
			a.stopped = cmp.Or(a.stopped, reason)
			a.stopFor(reason, "")
		case <-cancelled:
			cancelled = nil
			a.stopFor(event.StopCancelled, context.Cause(ctx).Error())
		case <-deadline:
			a.stopFor(event.StopTime, fmt.Sprintf("the time limit of %s ran out", a.invocation.Limits.Time))
		case now := <-ticks.C:
			a.check(now)
		case <-a.killAt:
			a.kill()
		case <-a.giveUpAt:
			lines = nil
			a.exited = true
		}
	}
	a.kill()
	close(over)
	closeStreams(a.process)
	a.readRecords(true)
	e := a.tracker.conclude(a.halted, a.exitCode)
	a.noteConversation()
	return e
}

// connect writes the prompt, and returns channels for the output's lines and the exit code. Both go on at once, as a
// CLI may fill its pipe before it reads its input.
func (a *attempt) connect(over <-chan struct{}) (<-chan Line, <-chan *int) {
	p := a.process
	prompt := a.invocation.fullPrompt()
	go func() {
		_, _ = io.WriteString(p.Stdin, prompt) // a CLI that has gone says so by its exit
		p.Stdin.Close()
	}()
	lines := make(chan Line)
	exits := make(chan *int, 1)
	var readers sync.WaitGroup
	for stream, from := range map[Stream]io.Reader{Stdout: p.Stdout, Stderr: p.Stderr} {
		if from == nil {
			continue
		}
		readers.Go(func() {
			eachLine(stream, from, func(l Line) bool {
				select {
				case lines <- l:
					return true
				case <-over:
					return false
				}
			})
		})
	}
	go func() {
		readers.Wait()
		close(lines)
	}()
	go func() {
		if code, err := p.Wait(); err == nil {
			exits <- &code
		} else {
			exits <- nil
		}
	}()
	return lines, exits
}

func closeStreams(p *Process) {
	for _, stream := range []any{p.Stdin, p.Stdout, p.Stderr} {
		if closer, ok := stream.(io.Closer); ok {
			closer.Close()
		}
	}
}

func (a *attempt) read(l Line) {
	if err := a.output.add(Line{l.Time, l.Stream, a.feed.masker.Load().Mask(l.Text)}); err != nil {
		a.output.close()
		a.feed.emit(warning("log_failed", "the rest of the output is not logged: "+err.Error(), ""))
	}
	a.readRecords(false)
	a.tracker.read(l)
	a.watchdog.follow(len(a.tracker.open) > 0, a.tracker.finished)
	a.checkLimits()
}

func (a *attempt) readRecords(exited bool) {
	if a.records != nil {
		a.tracker.take(a.records.since(a.tracker.conversation, exited))
	}
}

// check runs at intervals, and acts on the limits and on silence.
func (a *attempt) check(now time.Time) {
	a.readRecords(false)
	a.checkLimits()
	succeeded := a.tracker.finished && a.tracker.failure == nil
	timeToExit := min(exitTimeout, cmp.Or(a.invocation.Limits.Silence, exitTimeout))
	if succeeded && now.Sub(a.watchdog.lastSign) >= timeToExit {
		a.halt(event.AgentCompleted, failure{})
	}
	if change := a.watchdog.check(now); change != nil {
		a.feed.emit(change)
		if change.Level == hung && a.invocation.Limits.StopWhenHung {
			a.stopFor(event.StopSilence, fmt.Sprintf("it was silent for %s", now.Sub(a.watchdog.lastSign).Round(time.Second)))
		}
	}
}

func (a *attempt) checkLimits() {
	l := a.invocation.Limits
	f := a.feed
	switch {
	case a.tracker.finished:
	case a.tracker.failureToStopOn(l.Retries) != nil:
		a.halt(event.AgentFailed, *a.tracker.lastError)
	case l.Turns > 0 && f.turns > l.Turns:
		a.stopFor(event.StopTurns, fmt.Sprintf("it used all its %d turns", l.Turns))
	case l.CostUSD > 0 && f.knownUSD+f.assumedUSD >= l.CostUSD:
		a.stopUnlessEnding(event.StopCost, fmt.Sprintf("it spent %s of %s", price.Format(f.knownUSD+f.assumedUSD), price.Format(l.CostUSD)))
	case l.UnpricedTokens > 0 && f.unpriced >= l.UnpricedTokens:
		a.stopUnlessEnding(event.StopTokens, fmt.Sprintf("it used %d of %d tokens", f.unpriced, l.UnpricedTokens))
	case l.CostUSD > 0 && l.UnpricedTokens == 0 && f.unpriced > 0 && f.assumedUSD == 0 && !a.warnedOfPrice:
		a.warnedOfPrice = true
		f.emit(warning("unpriced", "a model has no known price and is taken to be self-hosted, so the limit on cost does not bind it", "set Limits.UnpricedTokens or Options.Prices"))
	}
}

// stopUnlessEnding stops the run for a limit on spending. It lets the reply that passed the limit finish while that
// looks like the last, since it has been paid for.
func (a *attempt) stopUnlessEnding(reason event.AgentCause, detail string) {
	t := a.tracker
	a.overLimitTurn = cmp.Or(a.overLimitTurn, t.turns)
	hasText := t.text != "" || t.pieces.Len() > 0
	if !hasText || t.turns > a.overLimitTurn {
		a.stopFor(reason, detail)
	}
}

func (a *attempt) stopFor(reason event.AgentCause, detail string) {
	a.halt(event.AgentStopped, failure{cause: reason, message: detail})
}

// halt asks the process to end, or kills it if it cannot be asked. It records the reason first, since an exit code
// cannot tell a stop from a crash, or even from success.
func (a *attempt) halt(outcome event.AgentOutcome, f failure) {
	if a.halted != nil || a.exited {
		return
	}
	a.halted = &ending{outcome: outcome, failure: f, metered: a.tracker.finished}
	if a.process.Terminate != nil && callSafely(a.process.Terminate) {
		a.killAt = time.After(a.invocation.Limits.Grace)
	} else {
		a.kill()
	}
}

func (a *attempt) killTree() {
	if !a.callKill() {
		a.invocation.scratch.endProcesses()
		if runtime.GOOS == "windows" && !a.exited && a.process.PID > 0 {
			// No mark can be read there. The process has not been waited for, so the id is still its own.
			taskkill := filepath.Join(os.Getenv("SystemRoot"), "System32", "taskkill.exe")
			_ = exec.Command(taskkill, "/T", "/F", "/PID", strconv.Itoa(a.process.PID)).Run()
		}
	}
	a.giveUpAt = time.After(drainTimeout)
}

// callKill calls the Process's own Kill, and reports whether there is one and it succeeded.
func (a *attempt) callKill() bool {
	if a.process.Kill == nil {
		return false
	}
	var err error
	returned := callSafely(func() { err = a.process.Kill() })
	return returned && err == nil
}

// describe fills in what the run's last event says of this process.
func (a *attempt) describe(e ending, ended *event.AgentEnded) {
	a.tracker.describe(e, ended)
	ended.ExitCode = a.exitCode
	if e.cause == event.AgentQuota && ended.ResetsAt.IsZero() && a.invocation.account.stored {
		w, _ := a.runner.updateQuota(subscriptionOf(a.invocation.Agent, a.invocation.user), nil).Reached(100, time.Now())
		ended.ResetsAt = w.ResetsAt
	}
}

package agentcli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
)

func claudeLimit(status, window string, resets time.Time, others string) string {
	return fmt.Sprintf(`{"type":"rate_limit_event","rate_limit_info":{"status":%q,"rateLimitType":%q,"resetsAt":%q,"unifiedWindows":{%s}}}`,
		status, window, resets.Format(time.RFC3339Nano), others)
}

const claudeOutOfQuota = `{"type":"result","is_error":true,"api_error_status":429,"result":"Limit reached.","usage":{"input_tokens":100000}}`

func TestTheResetIsThatOfTheExhaustedWindowAndGatesOtherProcesses(t *testing.T) {
	soon, later := time.Now().Add(time.Minute).Unix(), time.Now().Add(48*time.Hour).UTC().Truncate(time.Second)
	r := newRig(t, Claude, claudeLimit("rejected", "seven_day", later, fmt.Sprintf(`"five_hour":{"utilization":"0.2","resetsAt":%d}`, soon)), claudeOutOfQuota)
	r.inHome(".claude/.credentials.json", claudeSignIn)
	r.options.QuotaCap, r.options.QuotaWait = 90, 30*time.Minute
	ended := r.run() // with no data, the gate allows it
	equal(t, "result, reset, starts", []any{result(ended), ended.ResetsAt, r.starts()}, []any{"failed:quota", later, 1})

	refusal, _ := errors.AsType[*QuotaError](r.refusal())
	contains(t, refusal.Error(), "100% of its seven_day quota")
	equal(t, "the reset", refusal.Window.ResetsAt, later)
	r.inHome("work/.credentials.json", claudeSignIn)
	r.request.Env = []string{"CLAUDE_CONFIG_DIR=" + filepath.Join(r.home, "work")}
	r.run() // another account has its own windows
	r.request.Env, r.options.Env = nil, []string{"ANTHROPIC_API_KEY=a-key-has-no-windows"}
	r.run()
	equal(t, "credential", r.credential(), "ANTHROPIC_API_KEY")
}

func TestAWaitForQuotaResumesTheConversationAndIsBounded(t *testing.T) {
	r := newRig(t, Claude, claudeInit, claudeCall, `{"type":"result","is_error":true,"api_error_status":429,"result":"Try again in 0.1s","usage":{"input_tokens":100000}}`)
	r.options.QuotaWait = time.Minute
	equal(t, "result, starts", []any{result(r.run()), r.starts()}, []any{"failed:quota", 1 + maxQuotaWaits})

	r.script(r.starts()+1, claudeInit, claudeDone)
	ended := r.run()
	equal(t, "result, usage, prompt", []any{result(ended), ended.Usage, r.seen().Prompt}, []any{"completed", &event.Usage{Input: 100_010, Output: 2}, afterQuota})
	contains(t, r.seen().line(), " --resume "+someID+" ")
	equal(t, "waits and ends", []int{len(bodies[*event.WaitStarted](r.events)), len(bodies[*event.WaitEnded](r.events)), len(bodies[*event.AgentEnded](r.events))}, []int{1, 1, 1})
}

func TestAStopEndsAWaitForQuota(t *testing.T) {
	r := newRig(t, Claude, claudeLimit("rejected", "five_hour", time.Now().Add(20*time.Minute), ""), claudeOutOfQuota)
	r.options.QuotaWait = 30 * time.Minute
	ended := r.runAnd(func(run *Run, body event.Body) {
		if _, waiting := body.(*event.WaitStarted); waiting {
			run.Stop(event.StopByUser)
		}
	})
	equal(t, "result, starts", []any{result(ended), r.starts()}, []any{"stopped:user", 1})
}

func TestAStopThatComesWhileACLIEndsForQuotaIsNotLost(t *testing.T) {
	skipIfShort(t, "it waits for seconds")
	unixOnly(t, "a stop there has no grace")
	const retry = `{"type":"system","subtype":"api_retry","error_status":429,"error":"rate_limit"}`
	r := newRig(t, Claude, claudeLimit("rejected", "five_hour", time.Now().Add(20*time.Minute), ""), "on-term "+claudeInit, retry, "hang")
	r.options.QuotaWait, r.request.Limits.Retries = 30*time.Minute, -1
	ended := r.runAnd(func(run *Run, body event.Body) {
		if _, ending := body.(*event.AgentSession); ending {
			run.Stop(event.StopByUser)
		}
	})
	equal(t, "result, starts", []any{result(ended), r.starts()}, []any{"stopped:user", 1})
}

func TestMergingNeverLowersAKnownPercentAndTheCacheShortensNearALimit(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	reset, q := now.Add(time.Hour), Quota{Checked: now, Observed: now}
	for _, c := range []struct {
		seen event.QuotaWindow
		used float64
		kept time.Duration
	}{
		{event.QuotaWindow{Percent: new(50.0), ResetsAt: reset}, 50, 10 * time.Minute},
		{event.QuotaWindow{Percent: new(91.0), ResetsAt: reset}, 91, 2 * time.Minute},
		{event.QuotaWindow{ResetsAt: reset}, 91, 2 * time.Minute},
		{event.QuotaWindow{Overage: true}, 100, 30 * time.Second},
		{event.QuotaWindow{ResetsAt: reset.Add(5 * time.Hour)}, 0, 10 * time.Minute},
	} {
		q.merge(event.QuotaObserved{Windows: []event.QuotaWindow{c.seen}})
		equal(t, fmt.Sprint("after ", c.seen), []any{used(q.Windows[0]), q.fresh(now.Add(c.kept - 1)), q.fresh(now.Add(c.kept))}, []any{c.used, true, false})
	}
	q.merge(event.QuotaObserved{Windows: []event.QuotaWindow{{Exhausted: true, ResetsAt: reset}}})
	_, reached := q.Reached(100, reset)
	equal(t, "a window counts after its reset", reached, false)
}

func TestStaleQuotaIsServedWhileOneProbeRunsAndSurvivesItsFailure(t *testing.T) {
	r, release := newRig(t, Claude), make(chan struct{})
	var probes atomic.Int32
	r.options.ProbeQuota = func(context.Context, Agent) (event.QuotaObserved, time.Time, error) {
		probes.Add(1)
		<-release
		return event.QuotaObserved{}, time.Time{}, errors.New("no answer")
	}
	runner, old := New(r.options), []event.QuotaWindow{{Name: "five_hour", Percent: new(40.0)}}
	runner.quotas.known[runner.ownSubscription(t.Context(), claudeDescriptor())] = Quota{Windows: old, Checked: time.Now().Add(-time.Hour)}
	for range 3 {
		equal(t, "windows", runner.Quota(t.Context(), Claude).Windows, old)
	}
	done := runner.probeQuota(t.Context(), Claude, runner.ownSubscription(t.Context(), claudeDescriptor()))
	close(release)
	<-done
	q := New(r.options).Quota(t.Context(), Claude)
	equal(t, "probes, windows, error", []any{probes.Load(), q.Windows, q.Error}, []any{int32(1), old, "no answer"})
}

func TestCodexsQuotaIsReadFromItsFiveNewestConversations(t *testing.T) {
	r := newRig(t, Codex)
	record := func(hour, percent int) string {
		return fmt.Sprintf(`{"timestamp":"2026-12-01T%02d:00:00Z","payload":{"type":"token_count","rate_limits":{"plan_type":"plus","primary":{"used_percent":%d,"window_minutes":300}}}}`+"\n", hour, percent)
	}
	for i, content := range []string{record(23, 99), record(1, 10) + record(9, 30) + "{cut", record(2, 20), "", "", ""} {
		r.inHome(fmt.Sprintf(".codex/sessions/2026/12/01/rollout-2026-12-01T0%d-x.jsonl", i), content)
	}
	q := New(r.options).Quota(t.Context(), Codex)
	equal(t, "quota", []any{q.Plan, q.Windows}, []any{"plus", []event.QuotaWindow{{Name: "five_hour", Percent: new(30.0)}}})
}

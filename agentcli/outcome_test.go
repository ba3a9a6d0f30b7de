package agentcli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/price"
)

func TestTheOutcomeNeedsBothTheFramesAndTheExitCode(t *testing.T) {
	const readsAboutLimits = `{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t$N","content":"HTTP 429: usage limit reached"}]}}`
	for name, c := range map[string]struct {
		agent        Agent
		script       []string
		want, detail string
	}{
		"exit 0 with no result":          {Claude, []string{claudeInit}, "failed:crash", "gave no result"},
		"a result, then a crash":         {Claude, []string{claudeDone, "err segmentation fault", "exit 2"}, "failed:crash", "segmentation fault"},
		"exit 0 after a failed turn":     {Codex, []string{`{"type":"turn.failed","error":{"message":"You've hit your usage limit."}}`}, "failed:quota", "usage limit"},
		"a rate limit as text, exit 0":   {Claude, []string{"API Error: 429 rate limit exceeded"}, "failed:quota", "429"},
		"an error called success":        {Claude, []string{`{"type":"result","subtype":"success","is_error":true,"api_error_status":401,"result":"No."}`}, "failed:sign_in", "No. (HTTP 401)"},
		"an error and then success":      {Claude, []string{`{"type":"assistant","error":"rate_limit","message":{"content":[{"type":"text","text":"Later."}]}}`, claudeDone}, "failed:quota", "Later."},
		"an error that took no tokens":   {Claude, []string{`{"type":"result","subtype":"success","result":"API Error: Rate limit reached","usage":{"output_tokens":0}}`}, "failed:quota", "Rate limit"},
		"a request that is refused":      {Codex, []string{`{"type":"turn.failed","error":{"message":"{\"error\":{\"type\":\"invalid_request_error\"}}"}}`, "exit 1"}, "failed:model", "invalid_request"},
		"a warning and then success":     {Codex, []string{`{"type":"error","message":"Reconnecting... 1/5 (status 503)"}`, codexDone}, "completed", ""},
		"a file that speaks of limits":   {Claude, []string{claudeCall, readsAboutLimits, "err the usage limit, says the file", "exit 1"}, "failed:crash", "code 1"},
		"a status only in the exit code": {Gemini, []string{`{"type":"result","status":"error","error":{"message":"[API Error: no]"}}`, "exit 145"}, "failed:sign_in", "API Error"},
		"not signed in":                  {Codex, []string{"err Error: Not logged in.", "exit 1"}, "failed:sign_in", "Not logged in"},
		"a service that is down":         {Copilot, []string{`{"type":"session.error","data":{"statusCode":503,"message":"Down"}}`, `{"type":"result","exitCode":1}`, "exit 1"}, "failed:service", "Down"},
		"unknown frames":                 {Gemini, []string{`{"type":"new_kind"}`, `{"no":"type"}`, `[1]`, geminiDone}, "completed", ""},
	} {
		t.Run(name, func(t *testing.T) {
			ended := newRig(t, c.agent, c.script...).run()
			equal(t, "result", result(ended), c.want)
			contains(t, ended.Detail, c.detail)
		})
	}
}

func TestACLIThatSucceedsAndNeverExitsHasCompleted(t *testing.T) {
	r := newRig(t, Claude, claudeInit, claudeDone, "hang")
	r.request.Limits.Silence, r.request.Limits.StopWhenHung = 200*time.Millisecond, true
	ended := r.run()
	equal(t, "result, usage", []any{result(ended), ended.Usage}, []any{"completed", &event.Usage{Input: 10, Output: 2}})
}

func TestAnOlderClaudesOwnCostCountsUnlessItMayCoverEarlierRuns(t *testing.T) {
	r := newRig(t, Claude, `{"type":"result","subtype":"success","total_cost_usd":3.5,"usage":{"output_tokens":2}}`)
	r.lease()
	equal(t, "a new conversation's", r.run().ReportedUSD, new(3.5))
	r.request.Resume = someID
	equal(t, "a resumed one's", r.run().ReportedUSD, nil)
}

func TestAnUnknownFrameIsKeptWhole(t *testing.T) {
	frame := `{"type":"from_the_future","text":"` + strings.Repeat("é", 500) + `"}`
	r := newRig(t, Codex, codexInit, frame, codexDone)
	equal(t, "result", result(r.run()), "completed")
	equal(t, "frames", bodies[*event.UnknownFrame](r.events), []*event.UnknownFrame{{Sample: string([]rune(frame)[:200]), Line: frame}})
	equal(t, "first and last", []string{r.events[0].Body.Type(), r.events[len(r.events)-1].Body.Type()}, []string{"agent.started", "agent.ended"})
}

func TestARejectedKeyIsNotRetriedForMinutes(t *testing.T) {
	const retry = `{"type":"system","subtype":"api_retry","error_status":401,"error":"authentication_failed"}`
	ended := newRig(t, Claude, claudeInit, retry, retry, "hang").run()
	equal(t, "result, usage", []any{result(ended), ended.Usage}, []any{"failed:sign_in", &event.Usage{}})
	equal(t, "after a renewed token", result(newRig(t, Claude, retry, claudeCall, retry, claudeCall, claudeDone).run()), "completed")
}

func TestATalkativeLoopMeetsALimit(t *testing.T) {
	skipIfShort(t, "it waits for seconds")
	for want, limit := range map[string]func(*Limits){
		"turn_limit": func(l *Limits) { l.Turns = 3 },
		"cost_limit": func(l *Limits) { l.CostUSD = 1 },
		"time_limit": func(l *Limits) { l.Time = time.Second },
	} {
		r := newRig(t, Claude, claudeInit, "every "+claudeCall)
		limit(&r.request.Limits)
		ended := r.run()
		equal(t, "result, usage, cost", []any{result(ended), ended.Usage, ended.CostUSD}, []any{"stopped:" + want, (*event.Usage)(nil), (*float64)(nil)})
	}
	r := newRig(t, Claude, "every "+strings.Replace(claudeCall, "claude-sonnet-5", "no-price", 1))
	r.request.Limits.CostUSD = 0.0001
	equal(t, "hosted, with no price", result(r.run()), "stopped:"+string(event.StopCost))
	r = newRig(t, Claude, "every "+strings.Replace(claudeCall, "claude-sonnet-5", "qwen3-coder", 1))
	r.request.Limits.CostUSD = 0.0001
	equal(t, "an open model that is hosted", result(r.run()), "stopped:"+string(event.StopCost))
	r.setenv("ANTHROPIC_BASE_URL=http://localhost:8000") // the fake CLI makes no request
	r.request.Limits.CostUSD, r.request.Limits.UnpricedTokens = 0.0001, 250_000
	equal(t, "with no price", result(r.run()), "stopped:token_limit")
	r.request.Limits.UnpricedTokens, r.request.Limits.Turns = 0, 3
	r.run()
	equal(t, "the warning that nothing binds", bodies[*event.Diagnostic](r.events)[0].Code, "unpriced")
}

func TestALastReplyThatPassesTheLimitIsNotThrownAway(t *testing.T) {
	const says = `{"type":"assistant","message":{"id":"m$N","model":"claude-sonnet-5","usage":{"input_tokens":100000},"content":[{"type":"text","text":"Done."}]}}`
	const ends = `{"type":"stream_event","event":{"type":"message_delta","usage":{"output_tokens":2}}}`
	for want, script := range map[string][]string{"completed": {says, ends, claudeDone}, "stopped:cost_limit": {"every " + says}} {
		r := newRig(t, Claude, script...)
		r.request.Limits.CostUSD = 0.01
		equal(t, "result", result(r.run()), want)
	}
}

func TestCodexDoesNotWaitForANetworkForEver(t *testing.T) {
	r := newRig(t, Codex, codexInit, `every {"type":"error","message":"Reconnecting... waiting for network (Connection failed)"}`)
	equal(t, "result", result(r.run()), "failed:service")
}

func TestAStopIsNotTakenForSuccessOrForNoUsage(t *testing.T) {
	r := newRig(t, Gemini, `on-term {"type":"result","status":"success","stats":{}} && exit 0`, `{"type":"init","session_id":"s"}`, "hang")
	ended := r.runAnd(func(run *Run, body event.Body) {
		if _, ready := body.(*event.AgentSession); ready {
			run.Stop("my_reason")
			run.Stop(event.StopByUser)
		}
	})
	equal(t, "result, usage", []any{result(ended), ended.Usage}, []any{"stopped:my_reason", (*event.Usage)(nil)})
}

func TestAnEndedContextStopsTheRun(t *testing.T) {
	r := newRig(t, Codex, codexInit, "hang")
	ctx, cancel := context.WithCancel(t.Context())
	r.request.OnEvent = func(event.Event) { cancel() }
	ended, err := New(r.options).Run(ctx, r.request)
	equal(t, "result", []any{result(ended), err}, []any{"stopped:cancelled", nil})
}

func TestSilenceStopsARunOnlyWhenAskedAndThinkingIsLife(t *testing.T) {
	skipIfShort(t, "it waits for seconds")
	for want, c := range map[string]struct {
		script string
		stop   bool
		levels int
	}{
		"stopped:silence":              {`every {"type":"stream_event","event":{"type":"ping"}}`, true, 1},
		"stopped:time_limit reporting": {"hang", false, 1},
		"stopped:time_limit thinking":  {`every {"type":"system","subtype":"thinking_tokens"}`, true, 0},
		"stopped:time_limit subagent":  {`every {"type":"system","subtype":"task_progress"}`, true, 0},
		"stopped:time_limit unknown":   {`every {"type":"new_kind"}`, true, 0},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, Claude, claudeInit, c.script)
			r.request.Limits = Limits{Time: 6 * time.Second, Silence: 2 * time.Second, StopWhenHung: c.stop}
			equal(t, "result", result(r.run()), strings.Fields(want)[0])
			hangs := 0
			for _, s := range bodies[*event.SilenceNoticed](r.events) {
				hangs += strings.Count(s.Level, hung)
			}
			equal(t, "times reported hung", hangs, c.levels)
		})
	}
}

func TestTheWatchdogsPatienceFollowsThePhase(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		last           event.Body
		open, finished bool
		want           string
	}{
		{nil, false, false, "30 suspicious, 60 hung"},
		{&event.UnknownFrame{}, false, false, "30 quiet, 60 suspicious, 240 hung"},
		{&event.Heartbeat{}, false, false, "30 quiet, 120 suspicious, 600 hung"},
		{&event.AgentSession{}, false, false, "30 quiet, 300 suspicious, 1200 hung"},
		{&event.TurnStarted{}, false, false, "30 quiet, 180 suspicious, 600 hung"},
		{&event.ToolStarted{}, true, false, "30 quiet, 300 suspicious, 1200 hung"},
		{&event.UsageReported{}, true, true, "30 quiet, 120 suspicious, 600 hung"},
	} {
		w := newWatchdog(Limits{}, start)
		w.observe(c.last, start)
		w.follow(c.open, c.finished)
		var changes []string
		for now := start; now.Sub(start) < time.Hour; now = now.Add(w.interval()) {
			if change := w.check(now); change != nil {
				changes = append(changes, fmt.Sprint(change.Seconds, " ", change.Level))
			}
		}
		equal(t, fmt.Sprintf("after %T", c.last), strings.Join(changes, ", "), c.want)
		w.observe(&event.Heartbeat{}, start.Add(time.Hour))
		equal(t, "after a sign of life", w.check(start.Add(time.Hour)).Level, healthy)
	}
}

func TestUsageAfterAResumeLeavesOutWhatWasReported(t *testing.T) {
	codex := func(input int) []string {
		return []string{`{"type":"thread.started","thread_id":"thread-1"}`,
			fmt.Sprintf(`{"type":"turn.completed","usage":{"input_tokens":%d,"cached_input_tokens":%d,"output_tokens":%d}}`, input, input/2, input/10)}
	}
	copilot := func(input int) []string {
		return []string{fmt.Sprintf(`usage-file {"modelMetrics":{"gpt-5.5":{"usage":{"inputTokens":%d,"cacheReadTokens":%d,"outputTokens":%d}}}}`, input, input/2, input/10), copilotDone}
	}
	for agent, script := range map[Agent]func(int) []string{Codex: codex, Copilot: copilot} {
		r := newRig(t, agent, script(100)...)
		r.script(1, script(300)...)
		r.request.Model, r.options.Prices = "gpt-5.5", price.Overrides{"openai/gpt-5.5": {Rates: price.Rates{Input: 1e6, Output: 1e6}}}
		r.lease()
		r.request.Resume = r.run().Conversation
		r.lease() // as another process would
		ended := r.run()
		equal(t, string(agent), []any{ended.Usage, ended.CostUSD}, []any{&event.Usage{Input: 100, CacheRead: 100, Output: 20}, new(120.0)})
	}
}

func TestUsageIsUnknownWhenAResumedConversationsStartIs(t *testing.T) {
	r := newRig(t, Codex, codexInit, codexDone)
	r.request.SharedHome, r.request.Resume = true, someID
	ended := r.run()
	equal(t, "result, usage", []any{result(ended), ended.Usage}, []any{"completed", (*event.Usage)(nil)})
}

func TestAModelSpeltTwoWaysIsCountedOnce(t *testing.T) {
	r := newRig(t, Claude, claudeCall, `{"type":"result","result":"Done.","model_usage_since_last_result":{`+
		`"my-gateway-name":{"inputTokens":100000,"costUSD":0.5},"claude-haiku-5-5":{"inputTokens":7,"cacheCreationInputTokens":1000000,"cacheCreationEphemeral1hInputTokens":1000000,"costUSD":0.25}}}`)
	ended := r.run()
	equal(t, "usage, reported", []any{ended.Usage, ended.ReportedUSD}, []any{&event.Usage{Input: 100_007, CacheWrite: 1e6}, new(0.75)})
	equal(t, "cost", fmt.Sprintf("%.6f", *ended.CostUSD), "0.400001")
}

func TestAConversationIsNeverSwappedForANewOne(t *testing.T) {
	r := newRig(t, Codex, `{"type":"thread.started","thread_id":"another"}`, "hang")
	r.lease()
	for _, id := range []string{"latest", "3", "--last", "../x"} {
		r.request.Resume = id
		r.refused("not the id of a conversation")
	}
	r.request.Resume = someID
	equal(t, "result", result(r.run()), "failed:conversation")
}

func TestBadRequestsStartNothing(t *testing.T) {
	for want, spoil := range map[string]func(*rig){
		`"" is not a permission`:     func(r *rig) { r.request.Permission = "" },
		`"yolo" is not a permission`: func(r *rig) { r.request.Permission = "yolo" },
		"not an agent CLI":           func(r *rig) { r.request.Agent = "cursor" },
		"prompt is empty":            func(r *rig) { r.request.Prompt = " \n" },
		"8 MiB":                      func(r *rig) { r.request.Prompt = strings.Repeat("x", maxPromptBytes+1) },
		"there is no folder":         func(r *rig) { r.request.Dir = filepath.Join(r.dir, "gone") },
		"not the name of a model":    func(r *rig) { r.request.Model = "--add-dir=/" },
		"has no effort":              func(r *rig) { r.request.Effort = "utmost" },
		"run's id":                   func(r *rig) { r.request.ID = "../up" },
		"limit is negative":          func(r *rig) { r.request.Limits.Turns = -1 },
		"NAME=value":                 func(r *rig) { r.request.Env = []string{"PLAIN"} },
		"pass that lease":            func(r *rig) { r.request.Resume = someID },
		"set SharedHome":             func(r *rig) { r.request.Permission = OwnSettings },
		"missing or empty":           func(r *rig) { r.request.SystemPromptFile = filepath.Join(r.dir, "gone") },
		"npm install -g":             func(r *rig) { r.options.Paths = map[Agent]string{Claude: filepath.Join(r.dir, "gone")} },
		"exited with code 3":         func(r *rig) { r.must(os.WriteFile(filepath.Join(r.fake, "version"), []byte("broken"), 0o600)) },
		"Options.StateDir":           func(r *rig) { r.options.StateDir = filepath.Join(r.fake, "script-0") },
		"settings.json:2 is not":     func(r *rig) { r.inHome(".claude/settings.json", "{\n\"model\" 1}") },
	} {
		r := newRig(t, Claude)
		spoil(r)
		r.refused(want)
	}
}

func TestALiveRunsIDIsNotGivenTwice(t *testing.T) {
	r := newRig(t, Claude, "hang")
	r.request.ID, r.options.LogDir = "mine", t.TempDir()
	runner := New(r.options)
	run, err := runner.Start(t.Context(), r.request)
	r.must(err)
	_, err = runner.Start(t.Context(), r.request)
	contains(t, fmt.Sprint(err), "run mine has not ended")
	contains(t, fmt.Sprint(runner.Forget("mine")), "run mine has not ended")
	run.Stop("")
	equal(t, "result", result(run.Wait()), "stopped:user")
	r.must(runner.Forget("mine"))
}

func TestASubscriberThatPanicsMissesNothingAndHarmsNothing(t *testing.T) {
	r := newRig(t, Claude, claudeInit, claudeCall, claudeCall, claudeDone)
	var types []string
	r.request.OnEvent = func(e event.Event) {
		types = append(types, e.Body.Type())
		panic("a bug of the caller's")
	}
	r.request.Classify = func(event.Event) *event.InterruptRaised { return &event.InterruptRaised{Reason: "sentinel"} }
	equal(t, "result", result(r.run()), "completed")
	equal(t, "interrupts", strings.Count(fmt.Sprint(types), "agent.interrupt"), 1)
	equal(t, "the last event", types[len(types)-1], "agent.ended")
}

func TestAVersionOutsideTheTestedRangeIsWarnedOf(t *testing.T) {
	for version, warned := range map[string]bool{"2.1.358": false, "2.1.999": false, "2.1.9": true, "2.2.0": true, "3.1.358": true, "nightly": true} {
		r := newRig(t, Claude)
		r.must(os.WriteFile(filepath.Join(r.fake, "version"), []byte(version), 0o600))
		equal(t, "result", result(r.run()), "completed")
		diagnostics := bodies[*event.Diagnostic](r.events)
		equal(t, version, len(diagnostics) == 1 && diagnostics[0].Code == "untested_version", warned)
	}
}

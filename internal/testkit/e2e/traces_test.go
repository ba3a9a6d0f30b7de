//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/testkit/agenttest"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

const (
	callerTrace = "0af7651916cd43dd8448eb211c80319c"
	callerSpan  = "b7ad6b7169203331"
	caller      = "00-" + callerTrace + "-" + callerSpan + "-01"
	tracedModel = "claude-opus-5-5"
)

func (s span) has(t testing.TB, want ...attribute.KeyValue) {
	t.Helper()
	for _, pair := range want {
		equal(t, fmt.Sprint(pair.Key, " of ", s.Name), s.attributes[pair.Key], pair.Value.AsInterface())
	}
}

// tracedUsage adds up every span, so a token that is on two of them shows.
func (c *collector) tracedUsage() (sum event.Usage) {
	for _, s := range c.spans("") {
		count := func(key attribute.Key) int64 { n, _ := s.attributes[key].(int64); return n }
		read, written := count(semconv.GenAIUsageCacheReadInputTokensKey), count(semconv.GenAIUsageCacheCreationInputTokensKey)
		sum = sum.Add(event.Usage{Input: count(semconv.GenAIUsageInputTokensKey) - read - written, CacheRead: read, CacheWrite: written, Output: count(semconv.GenAIUsageOutputTokensKey)})
	}
	return sum
}

// shape is the tree with the model's name left out.
func (c *collector) shape(parent string) string {
	c.rig.Helper()
	return strings.ReplaceAll(c.tree(parent), " "+tracedModel, "")
}

func TestTracesOfARun(t *testing.T) {
	for _, protocol := range []string{"http/protobuf", "grpc"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, cart)
			c := r.collect(protocol)
			r.model(mt.Turn{Fault: &mt.Fault{Kind: mt.Overloaded, Message: "PRIVATE fault"}}, read("PRIVATE.go"), bash("echo PRIVATE"), fixCart, mt.Say("PRIVATE reply"))
			r.env = append(r.env, "TRACEPARENT="+caller, "OTEL_RESOURCE_ATTRIBUTES=team=carts", "OTEL_EXPORTER_OTLP_HEADERS=x-key=open-sesame")

			lacks(t, r.tenon(0, "run", "PRIVATE task").all(), "warning")

			equal(t, "spans", c.shape(callerSpan), `
invoke_agent default
  stage work
    chat !transient
    chat
    execute_tool read_file !tool_error
    chat
    execute_tool bash
    chat
    execute_tool edit_file
    chat
    proof
  stage review
    chat
    execute_tool verdict`)
			lacks(t, c.text(), "PRIVATE", "cart.go", "TestTotal", r.dir)
			receipt, events, run := r.receipt(), r.events(), c.spans("invoke_agent")[0]
			equal(t, "usage", c.tracedUsage(), receipt.Usage)
			equal(t, "the cache was used", receipt.Usage.CacheRead > 0 && receipt.Usage.CacheWrite > 0, true)
			equal(t, "times", []int64{int64(run.StartTimeUnixNano), int64(run.EndTimeUnixNano)}, []int64{events[0].Time.UnixNano(), events[len(events)-1].Time.UnixNano()})
			equal(t, "trace, header and resource", []any{run.trace, run.key, run.resource[semconv.ServiceNameKey], run.resource["team"]}, []any{callerTrace, "open-sesame", "tenon", "carts"})
			run.has(t, semconv.GenAIOperationNameInvokeAgent, semconv.GenAIAgentName("default"), semconv.GenAIConversationID(receipt.Run),
				attribute.String("tenon.status", "succeeded"), attribute.Float64("tenon.total_cost_usd", *receipt.CostUSD))
			chat := c.spans("chat")[1]
			chat.has(t, semconv.GenAIOperationNameChat, semconv.GenAIProviderNameAnthropic, semconv.GenAIRequestModel(tracedModel),
				semconv.GenAIRequestMaxTokens(bodies[*event.ModelRequested](events)[1].MaxOutput))
			equal[any](t, "finish reasons", chat.attributes[semconv.GenAIResponseFinishReasonsKey], []any{"tool_call"})
			c.spans("execute_tool bash")[0].has(t, semconv.GenAIOperationNameExecuteTool, semconv.GenAIToolName("bash"), semconv.GenAIToolType("function"),
				semconv.GenAIToolCallID(bodies[*event.ToolStarted](events)[1].Call.ID), semconv.ProcessExitCode(0))
			c.spans("proof")[0].has(t, attribute.String("tenon.proof.verdict", "proven"), attribute.Int("tenon.proof.proving", 1))
		})
	}
}

func TestTracesHoldTextOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"notes.txt": "PRIVATE notes\n" + strings.Repeat("é and more\n", 1500)})
	c := r.collect("grpc")
	r.model(read("notes.txt"), mt.Say("PRIVATE reply"))
	r.env = append(r.env, "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=True", "OTEL_SERVICE_NAME=helper", "TRACEPARENT=nonsense")

	r.tenon(0, "ask", "PRIVATE question")

	c.tree("")
	run, chats, tool := c.spans("invoke_agent")[0], c.spans("chat"), c.spans("execute_tool")[0]
	equal[any](t, "service", run.resource[semconv.ServiceNameKey], "helper")
	run.has(t, semconv.GenAIInputMessagesKey.String(`[{"role":"user","parts":[{"type":"text","content":"PRIVATE question"}]}]`))
	chats[1].has(t, semconv.GenAIOutputMessagesKey.String(`[{"role":"assistant","parts":[{"type":"text","content":"PRIVATE reply"}],"finish_reason":"stop"}]`))
	equal(t, "the instructions are JSON", json.Valid(fmt.Append(nil, chats[0].attributes[semconv.GenAISystemInstructionsKey])), true)
	tool.has(t, semconv.GenAIToolCallArgumentsKey.String(`{"path":"notes.txt"}`))
	result := fmt.Sprint(tool.attributes[semconv.GenAIToolCallResultKey])
	contains(t, result, "PRIVATE notes")
	equal(t, "the result is cut", strings.HasSuffix(result, "…") && len(result) <= 16<<10+len("…"), true)
}

func TestTracesAreNotSentWhenTurnedOff(t *testing.T) {
	t.Parallel()
	r := newRepo(t, nil)
	c := r.collect("http/protobuf")
	r.serve(mt.Anthropic, mt.Options{}, func(*mt.Request) mt.Turn { return mt.Say("Yes.") })
	for variable, warning := range map[string]string{
		"OTEL_SDK_DISABLED=TRUE":                               "",
		"OTEL_TRACES_EXPORTER=none":                            "",
		"OTEL_TRACES_SAMPLER=always_off":                       "",
		"TRACEPARENT=" + strings.TrimSuffix(caller, "1") + "0": "",
		"OTEL_TRACES_EXPORTER=zipkin":                          "set it to otlp or none",
		"OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=udp":               "set it to http/protobuf",
	} {
		p := r.command("ask", "Is it?")
		p.Env = append([]string{variable}, r.env...)
		p.start().exits(0).says(warning)
		equal(t, "a warning with "+variable, strings.Contains(p.all(), "warning"), warning != "")
		equal(t, "spans with "+variable, len(c.spans("")), 0)
	}
	r.tenon(0, "ask", "Is it?")
	equal(t, "runs traced without those", len(c.spans("invoke_agent")), 1)
}

func TestTracesThatAreLostCostOneWarning(t *testing.T) {
	for name, spoil := range map[string]func(*rig){
		"stalled http": func(r *rig) { r.collect("http/protobuf").stall() },
		"stalled grpc": func(r *rig) { r.collect("grpc").stall() },
		"refusing": func(r *rig) {
			server := httptest.NewServer(http.NotFoundHandler())
			r.Cleanup(server.Close)
			r.env = append(r.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+server.URL, "OTEL_BSP_MAX_EXPORT_BATCH_SIZE=1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, nil)
			spoil(r)
			// Only tenon's own limit can end the wait before the test's does.
			r.env = append(r.env, "OTEL_EXPORTER_OTLP_TIMEOUT=900000", "OTEL_BSP_EXPORT_TIMEOUT=900000")
			r.model(mt.Say("Yes."))
			p := r.tenon(0, "ask", "Is it?").says("tenon: warning: spans were lost")
			equal(t, "warnings", strings.Count(p.all(), "warning"), 1)
			equal(t, "the answer", p.stdout.String(), "Yes.\n")
		})
	}
}

func TestTracesJoinUpAfterAKill(t *testing.T) {
	t.Parallel()
	r := newRepo(t, nil)
	c := r.collect("http/protobuf")
	r.model(bash("touch begun; sleep 500"), mt.Say("Done."))
	p := r.command("run", "Wait.").start()
	r.eventually("the first reply's span is sent", func() bool { return len(c.spans("chat")) == 1 && r.exists("begun") })
	r.must(p.Process.Kill())
	p.exits(-1)
	r.env = append(r.env, "TRACEPARENT="+caller)

	r.tenon(0, "resume", "last")

	contains(t, c.shape(""), `
invoke_agent default !interrupted
  stage work !interrupted
    chat
    execute_tool bash !interrupted
invoke_agent default
  stage work
    execute_tool bash !tool_error
    chat`)
	equal(t, "usage", c.tracedUsage(), r.receipt().Usage)
}

func TestTracesOfAServedRunThatParks(t *testing.T) {
	t.Parallel()
	r := newRepo(t, nil)
	c := r.collect("http/protobuf")
	r.model(mt.Use("ask_user_text", "prompt", "PRIVATE question"), mt.Say("Done."))
	r.env = append(r.env, "TRACEPARENT=00-"+strings.Repeat("1", 32)+"-"+strings.Repeat("2", 16)+"-01")
	a := r.serving("--blueprint", r.blueprintOf("[stages.talk]\navailable_tools = [\"ask_user_text\"]"))
	rested := func(status string) func() bool {
		return func() bool {
			runs := c.spans("invoke_agent")
			return len(runs) > 0 && runs[len(runs)-1].attributes["tenon.status"] == status
		}
	}

	id := decoded[event.Receipt](a, a.call(http.StatusAccepted, "POST", "/v1/runs", object("task", "Talk."), "Traceparent", caller)).Run
	r.eventually("the stretch before the question is sent", rested("waiting"))
	a.call(http.StatusAccepted, "POST", "/v1/runs/"+id+"/respond", object("answer", "PRIVATE answer"))
	r.eventually("the last stretch is sent", rested("succeeded"))

	lacks(t, c.tree(callerSpan), "!")
	events := a.follow("/v1/runs/"+id, 0, nil)
	equal(t, "stretches", len(c.spans("invoke_agent")), 1+len(bodies[*event.RunResumed](events)))
	equal(t, "trace and stages", []any{c.spans("")[0].trace, len(c.spans("stage talk"))}, []any{callerTrace, 2})
	lacks(t, c.text(), "PRIVATE")
}

func TestTracesOfALoop(t *testing.T) {
	t.Parallel()
	crew := newCrew(newRepo(t, baseModule))
	c := crew.collect("grpc")
	crew.env = append(crew.env, "TRACEPARENT="+caller)

	crew.tenon(0, "loop", "--backlog", crew.backlog("a", "b"))

	c.tree(callerSpan)
	loop, report, lanes := c.spans("invoke_workflow")[0], crew.board(), map[any]any{}
	loop.has(t, semconv.GenAIOperationNameInvokeWorkflow, semconv.GenAIWorkflowName("loop"), semconv.GenAIConversationID(report.Loop))
	for _, run := range c.spans("invoke_agent") {
		lanes[run.attributes["tenon.lane"]] = run.parent
	}
	equal(t, "the lanes' parents", lanes, map[any]any{"a": loop.id, "b": loop.id})
	equal(t, "usage", c.tracedUsage(), report.Usage)
}

func TestTracesOfAFanOut(t *testing.T) {
	t.Parallel()
	r := newRepo(t, nil)
	c := r.collect("http/protobuf")
	r.fanOutModel(map[string]string{"a": "touch a", "b": "touch b"})

	r.tenon(0, "run", "Work.", "--blueprint", r.blueprintOf(fanOutBlueprint), "--check", "true")

	equal(t, "workers", strings.Count(c.shape(""), `
    invoke_agent worker
      stage part
        chat
        execute_tool bash
        chat`), 2)
	equal(t, "usage", c.tracedUsage(), r.receipt().Usage)
}

func TestTracesOfACodingCLI(t *testing.T) {
	t.Parallel()
	cli := agenttest.All()[0]
	d := newDriven(t, cli, cli.Shell(fixByShell), mt.Say("PRIVATE reply"))
	c := d.collect("http/protobuf")

	d.run(0)

	contains(t, c.tree(""), "\n  stage work\n    invoke_agent "+cli.Name+"\n      execute_tool ", "\n  stage review\n    invoke_agent "+cli.Name)
	c.spans("invoke_agent " + cli.Name)[0].has(t, semconv.GenAIAgentVersion(d.receipt().Agents[0].Version), semconv.GenAIResponseModel(path.Base(cli.Model)))
	equal(t, "usage", c.tracedUsage(), d.usageIsTheServers().Usage)
	lacks(t, c.text(), "PRIVATE", "TestTotal", "cart.go")
}

func TestTracesOfVerify(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"a.txt": "old"})
	c := r.collect("http/protobuf")
	r.env = append(r.env, "TRACEPARENT="+caller)
	r.write("a.txt", "new")

	r.tenon(1, "verify", "--check", "grep old a.txt")

	equal(t, "spans", c.tree(callerSpan), "\nproof !failed")
	c.spans("proof")[0].has(t, attribute.String("tenon.proof.verdict", "failed"))
}

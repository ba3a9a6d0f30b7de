package tracing

import (
	"fmt"
	"strings"
	"testing"
	"time"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/journal/traceparent"
)

// recorder is a journal in memory, and a tracer that follows it.
type recorder struct {
	*Tracer
	sent   *tracetest.SpanRecorder
	events map[string][]event.Event
}

func newRecorder(t testing.TB, options ...sdk.TracerProviderOption) *recorder {
	r := &recorder{sent: tracetest.NewSpanRecorder(), events: map[string][]event.Event{}}
	r.Tracer = newTracer("test", false, func(err error) { t.Error(err) }, append(options, sdk.WithSpanProcessor(r.sent))...)
	return r
}

func (r *recorder) store(run string, bodies ...event.Body) {
	for _, body := range bodies {
		seq := int64(len(r.events[run]) + 1)
		e := event.Event{Run: run, Seq: seq, Time: time.Unix(seq, 0), Body: body}
		r.events[run] = append(r.events[run], e)
		r.Follow(r, e)
	}
}

func (r *recorder) Each(run string, after int64, visit func(store.Record) error) error {
	for _, e := range r.events[run][after:] {
		if err := visit(store.Record{Event: e}); err != nil {
			return err
		}
	}
	return nil
}

func (r *recorder) At(run string, seq int64) (store.Record, error) {
	return store.Record{Event: r.events[run][seq-1]}, nil
}

func TestARunAtRestIsForgottenAndItsWorkersGoOn(t *testing.T) {
	for _, rest := range []event.Body{&event.RunWaiting{}, &event.RunQueued{}, &event.RunEnded{}} {
		r := newRecorder(t)
		r.store("run", &event.RunStarted{Blueprint: "b"}, &event.StageEntered{Stage: "split"}, &event.WorkerStarted{Item: "a"},
			event.Wrap([]string{"a"}, &event.StageEntered{Stage: "part"}), rest)
		if len(r.active) != 0 {
			t.Errorf("a run is held after %s", rest.Type())
		}
		r.store("run", &event.RunResumed{}, event.Wrap([]string{"a"}, &event.StageEnded{}), &event.WorkerEnded{Item: "a"}, &event.StageEnded{}, &event.RunEnded{})

		var got []string
		for _, s := range r.sent.Ended() {
			got = append(got, fmt.Sprint(s.Name(), " ", s.StartTime().Unix(), "-", s.EndTime().Unix()))
		}
		want := "stage part 4-5, invoke_agent worker 3-5, stage split 2-5, invoke_agent b 1-5, stage part 7-7, invoke_agent worker 7-8, stage split 7-9, invoke_agent b 6-10"
		if got := strings.Join(got, ", "); got != want {
			t.Errorf("after %s:\n got %s\nwant %s", rest.Type(), got, want)
		}
	}
}

func TestLanesAreSampledWithTheirLoop(t *testing.T) {
	r := newRecorder(t, sdk.WithSampler(sdk.ParentBased(sdk.TraceIDRatioBased(0.5))))
	const loops = 40
	for i := range loops {
		loop, run := fmt.Sprint("loop-", i), fmt.Sprint("run", i)
		r.store(loop, &event.LoopStarted{})
		r.store(run, &event.RunStarted{Lane: &event.LaneRules{Loop: loop}, Setup: event.Setup{Traceparent: traceparent.Of("", loop, time.Unix(1, 0), 1)}}, &event.RunEnded{})
		r.store(loop, &event.LoopEnded{})
	}
	sizes := map[string]int{}
	for _, s := range r.sent.Ended() {
		sizes[s.SpanContext().TraceID().String()]++
	}
	for id, size := range sizes {
		if size != 2 {
			t.Errorf("trace %s has %d spans, want the loop's and the lane's", id, size)
		}
	}
	if len(sizes) == 0 || len(sizes) == loops {
		t.Errorf("%d of %d loops were sampled", len(sizes), loops)
	}
}

func TestChooseProtocol(t *testing.T) {
	const otlp, endpoint = "OTEL_EXPORTER_OTLP_", "OTEL_EXPORTER_OTLP_ENDPOINT=https://collector.example "
	for _, c := range []struct{ env, protocol, refusal string }{
		{"", "", ""},
		{otlp + "PROTOCOL=grpc", "", ""},
		{"OTEL_TRACES_EXPORTER=console,OTLP", "http/protobuf", ""},
		{otlp + "TRACES_ENDPOINT=https://collector.example/spans", "http/protobuf", ""},
		{endpoint + otlp + "PROTOCOL=grpc " + otlp + "TRACES_PROTOCOL=HTTP/JSON", "http/json", ""},
		{otlp + "ENDPOINT=collector.example:4317 " + otlp + "PROTOCOL=grpc", "grpc", ""},
		{otlp + "ENDPOINT=collector.example:4318", "", otlp + "ENDPOINT is not a URL"},
		{endpoint + otlp + "TRACES_ENDPOINT=192.0.2.1:4317 " + otlp + "PROTOCOL=grpc", "", otlp + "TRACES_ENDPOINT is not a URL"},
	} {
		t.Run(c.env, func(t *testing.T) {
			for _, name := range []string{"OTEL_SDK_DISABLED", "OTEL_TRACES_EXPORTER", otlp + "ENDPOINT", otlp + "TRACES_ENDPOINT", otlp + "PROTOCOL", otlp + "TRACES_PROTOCOL"} {
				t.Setenv(name, "")
			}
			for entry := range strings.FieldsSeq(c.env) {
				name, value, _ := strings.Cut(entry, "=")
				t.Setenv(name, value)
			}
			protocol, err := chooseProtocol()
			if protocol != c.protocol || (err != nil) != (c.refusal != "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
				t.Errorf("got %q and %v, want %q and %q", protocol, err, c.protocol, c.refusal)
			}
		})
	}
}

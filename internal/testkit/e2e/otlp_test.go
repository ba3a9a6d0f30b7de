//go:build unix

package e2e

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
)

// collector is an OTLP receiver on loopback.
type collector struct {
	collectorpb.UnimplementedTraceServiceServer
	rig *rig

	mu       sync.Mutex
	received []span
	// stalled makes it hold each request until the sender gives up.
	stalled bool
}

// span is one that was received, with its ids in hex. Its attributes are strings, int64s, float64s, bools and []anys.
type span struct {
	*tracepb.Span
	trace, id, parent    string
	attributes, resource map[attribute.Key]any
	// key is the X-Key header of the request that brought it.
	key string
}

// collect starts a collector for "http/protobuf" or "grpc", and points the rig's commands at it.
func (r *rig) collect(protocol string) *collector {
	c := &collector{rig: r}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	if protocol == "grpc" {
		server := grpc.NewServer()
		collectorpb.RegisterTraceServiceServer(server, c)
		go func() { _ = server.Serve(listener) }()
		r.Cleanup(server.Stop)
	} else {
		server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: c}}
		server.Start()
		r.Cleanup(server.Close)
	}
	r.env = append(r.env, "OTEL_EXPORTER_OTLP_ENDPOINT=http://"+listener.Addr().String(), "OTEL_EXPORTER_OTLP_PROTOCOL="+protocol, "OTEL_BSP_SCHEDULE_DELAY=50")
	return c
}

func (c *collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request collectorpb.ExportTraceServiceRequest
	body, err := io.ReadAll(r.Body)
	if err != nil || r.URL.Path != "/v1/traces" || r.Header.Get("Content-Type") != "application/x-protobuf" || proto.Unmarshal(body, &request) != nil {
		http.Error(w, "this is no OTLP request", http.StatusBadRequest)
		return
	}
	c.take(r.Context(), &request, r.Header.Get("X-Key"))
}

func (c *collector) Export(ctx context.Context, request *collectorpb.ExportTraceServiceRequest) (*collectorpb.ExportTraceServiceResponse, error) {
	c.take(ctx, request, strings.Join(metadata.ValueFromIncomingContext(ctx, "x-key"), ""))
	return &collectorpb.ExportTraceServiceResponse{}, nil
}

func (c *collector) stall() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stalled = true
}

func (c *collector) take(ctx context.Context, request *collectorpb.ExportTraceServiceRequest, key string) {
	c.mu.Lock()
	for _, group := range request.ResourceSpans {
		for _, scope := range group.ScopeSpans {
			for _, s := range scope.Spans {
				c.received = append(c.received, span{
					Span: s, trace: hex.EncodeToString(s.TraceId), id: hex.EncodeToString(s.SpanId), parent: hex.EncodeToString(s.ParentSpanId),
					attributes: attributesOf(s.Attributes), resource: attributesOf(group.Resource.Attributes), key: key,
				})
			}
		}
	}
	stalled := c.stalled
	c.mu.Unlock()
	if stalled {
		<-ctx.Done()
	}
}

func attributesOf(pairs []*commonpb.KeyValue) map[attribute.Key]any {
	all := map[attribute.Key]any{}
	for _, pair := range pairs {
		all[attribute.Key(pair.Key)] = valueOf(pair.Value)
	}
	return all
}

func valueOf(value *commonpb.AnyValue) any {
	switch v := value.Value.(type) {
	case *commonpb.AnyValue_IntValue:
		return v.IntValue
	case *commonpb.AnyValue_DoubleValue:
		return v.DoubleValue
	case *commonpb.AnyValue_BoolValue:
		return v.BoolValue
	case *commonpb.AnyValue_ArrayValue:
		var values []any
		for _, item := range v.ArrayValue.Values {
			values = append(values, valueOf(item))
		}
		return values
	}
	return value.GetStringValue()
}

// spans returns those whose name has the prefix, in the order in which they began.
func (c *collector) spans(prefix string) []span {
	c.mu.Lock()
	defer c.mu.Unlock()
	found := slices.DeleteFunc(slices.Clone(c.received), func(s span) bool { return !strings.HasPrefix(s.Name, prefix) })
	slices.SortStableFunc(found, func(a, b span) int { return int(int64(a.StartTimeUnixNano - b.StartTimeUnixNano)) })
	return found
}

// text is all that the spans hold.
func (c *collector) text() string {
	var all strings.Builder
	for _, s := range c.spans("") {
		fmt.Fprintln(&all, s.Name, s.attributes, s.resource, s.Status.GetMessage(), s.Events)
	}
	return all.String()
}

// tree draws the spans beneath a parent, which is empty for none, with "!" before an error's type.
// The test fails unless that is every span, each once, in one trace, and within its parent's time.
func (c *collector) tree(parent string) string {
	c.rig.Helper()
	all, drawn := c.spans(""), map[string]bool{}
	var out strings.Builder
	var draw func(above span, indent string)
	draw = func(above span, indent string) {
		for _, s := range all {
			if s.parent != above.id {
				continue
			}
			if drawn[s.id] || s.trace != all[0].trace {
				c.rig.Fatalf("%s was sent twice, or is in another trace", s.Name)
			}
			if above.Span != nil && (s.StartTimeUnixNano < above.StartTimeUnixNano || s.EndTimeUnixNano > above.EndTimeUnixNano) {
				c.rig.Errorf("%s is not within the time of %s", s.Name, above.Name)
			}
			out.WriteString("\n" + indent + s.Name)
			if s.Status.GetCode() == tracepb.Status_STATUS_CODE_ERROR {
				fmt.Fprint(&out, " !", s.attributes["error.type"])
			}
			drawn[s.id] = true
			draw(s, indent+"  ")
		}
	}
	draw(span{id: parent}, "")
	if len(drawn) != len(all) {
		c.rig.Errorf("of %d spans, only these have their parents:%s", len(all), &out)
	}
	return out.String()
}

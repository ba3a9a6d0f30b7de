package tracing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
)

const (
	grpcProtocol = "grpc"
	// capturedBatch keeps a batch of spans with text under the 4 MiB that a gRPC collector takes by default.
	capturedBatch = 32
)

// Start reads the process's OTEL_* variables, and returns nil if they ask for no traces.
// warn is told of a variable that is ignored, and of the first loss of spans.
func Start(version string, warn func(error)) (*Tracer, error) {
	protocol, err := chooseProtocol()
	if protocol == "" {
		return nil, err
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { warn(fmt.Errorf("an OTEL_* variable is ignored: %w", err)) }))
	exporter, err := newExporter(protocol)
	if err != nil {
		return nil, fmt.Errorf("%w; check the OTEL_EXPORTER_OTLP_* variables", err)
	}
	service, err := resource.New(context.Background(), resource.WithTelemetrySDK(),
		resource.WithAttributes(attribute.String("service.name", "tenon"), attribute.String("service.version", version)), resource.WithFromEnv())
	if err != nil && !errors.Is(err, resource.ErrPartialResource) { // the provider reads the variable again, and warns of that
		return nil, err
	}
	capture := slices.Contains([]string{"true", "span_only", "span_and_event"}, envLower("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"))
	var batching []sdk.BatchSpanProcessorOption
	if capture && envLower("OTEL_BSP_MAX_EXPORT_BATCH_SIZE") == "" {
		batching = append(batching, sdk.WithMaxExportBatchSize(capturedBatch))
	}
	t := newTracer(version, capture, warnOnce(warn), sdk.WithResource(service), sdk.WithBatcher(exporter, batching...))
	otel.SetErrorHandler(otel.ErrorHandlerFunc(t.fail))
	return t, nil
}

func warnOnce(warn func(error)) func(error) {
	var once sync.Once
	return func(err error) {
		if errors.Is(err, context.DeadlineExceeded) {
			err = errors.New("the collector did not take them in time")
		}
		once.Do(func() {
			warn(fmt.Errorf("spans were lost: %w. The work is not affected; check the collector and OTEL_EXPORTER_OTLP_ENDPOINT", err))
		})
	}
}

func newExporter(protocol string) (sdk.SpanExporter, error) {
	if protocol == grpcProtocol {
		return otlptracegrpc.New(context.Background())
	}
	encoding := otlptracehttp.EncodingProtobuf
	if protocol == "http/json" {
		encoding = otlptracehttp.EncodingJSON
	}
	return otlptracehttp.New(context.Background(), otlptracehttp.WithEncoding(encoding))
}

// chooseProtocol returns the OTLP protocol that the variables choose, or "" when nothing is to be sent.
func chooseProtocol() (string, error) {
	exporter := envLower("OTEL_TRACES_EXPORTER")
	endpointName, endpoint := otlpSetting("ENDPOINT")
	switch {
	case envLower("OTEL_SDK_DISABLED") == "true", exporter == "none", exporter == "" && endpoint == "":
		return "", nil
	case exporter != "" && !slices.Contains(strings.Split(strings.ReplaceAll(exporter, " ", ""), ","), "otlp"):
		return "", fmt.Errorf("OTEL_TRACES_EXPORTER is %.40q; set it to otlp or none", exporter)
	}
	name, protocol := otlpSetting("PROTOCOL")
	protocol = cmp.Or(strings.ToLower(protocol), "http/protobuf")
	if !slices.Contains([]string{"http/protobuf", "http/json", grpcProtocol}, protocol) {
		return "", fmt.Errorf("%s is %.40q; set it to http/protobuf, http/json or grpc", name, protocol)
	}
	// The exporter would pass over an address that it cannot read, and send to its default. The value may hold a password.
	if endpoint != "" && !isUsableEndpoint(endpoint, protocol) {
		return "", fmt.Errorf("%s is not a URL; write it as http://HOST:PORT or https://HOST:PORT", endpointName)
	}
	return protocol, nil
}

func isUsableEndpoint(endpoint, protocol string) bool {
	u, err := url.Parse(endpoint)
	if err == nil && (u.Scheme == "http" || u.Scheme == "https") {
		return u.Host != ""
	}
	return err == nil && protocol == grpcProtocol
}

// otlpSetting returns the name and the value of an exporter's variable. It prefers the one for traces to the one for all signals.
func otlpSetting(suffix string) (name, value string) {
	for _, name = range []string{"OTEL_EXPORTER_OTLP_TRACES_" + suffix, "OTEL_EXPORTER_OTLP_" + suffix} {
		if value = strings.TrimSpace(os.Getenv(name)); value != "" {
			break
		}
	}
	return name, value
}

// envLower returns the value of an environment variable, trimmed and in lower case.
func envLower(variable string) string { return strings.ToLower(strings.TrimSpace(os.Getenv(variable))) }

package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/hookbus/hookbus/bridge"
)

// traces makes spans for authentic deliveries only, so that an unauthenticated
// client can neither fill the collector nor choose a trace id.
type traces struct {
	provider *sdk.TracerProvider
	tracer   trace.Tracer
}

func newTraces(ctx context.Context, log *slog.Logger, version string) (*traces, error) {
	exporter, err := newExporter(ctx)
	if exporter == nil || err != nil {
		return nil, err
	}
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "hookbus"), attribute.String("service.version", version)),
		resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	failures := NewLimited(log)
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { failures.Warn("traces were not sent", slog.Any("error", err)) }))
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(service))
	return &traces{provider, provider.Tracer("hookbus")}, nil
}

// newExporter returns nil unless the environment asks for traces.
func newExporter(ctx context.Context) (sdk.SpanExporter, error) {
	otlp := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	switch kind, protocol := strings.ToLower(os.Getenv("OTEL_TRACES_EXPORTER")), strings.ToLower(otlp("PROTOCOL")); {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), kind == "none", kind == "" && otlp("ENDPOINT") == "":
		return nil, nil
	case kind != "" && kind != "otlp":
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER: %q is not supported; use otlp or none", kind)
	case protocol == "grpc":
		return otlptracegrpc.New(ctx)
	case protocol == "" || protocol == "http/protobuf":
		return otlptracehttp.New(ctx)
	default:
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL: %q is not supported; use http/protobuf or grpc", protocol)
	}
}

func (t *traces) begin(payload bridge.Payload) bridge.Trace {
	var w3c propagation.TraceContext
	ctx := w3c.Extract(context.Background(), propagation.HeaderCarrier(payload.Header)) // An ingress may have begun the trace.
	ctx, span := t.tracer.Start(ctx, "webhook "+payload.Endpoint.Name, trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(payload.Received))
	carrier := propagation.MapCarrier{}
	w3c.Inject(ctx, carrier)
	return bridge.Trace{Parent: carrier.Get("traceparent"), Span: span}
}

func (t *traces) end(report *bridge.Report) {
	span := report.Trace.Span.(trace.Span)
	defer span.End()
	if !span.IsRecording() {
		return
	}
	span.SetAttributes(attribute.String("hookbus.outcome", string(report.Outcome())))
	if len(report.Results) == 1 {
		event := report.Results[0].Event
		span.SetAttributes(
			attribute.String("cloudevents.event_id", event.ID),
			attribute.String("cloudevents.event_source", event.Source),
			attribute.String("cloudevents.event_type", event.Type),
			attribute.String("cloudevents.event_subject", event.Subject),
		)
	}
	for _, result := range report.Results {
		if result.Err != nil {
			span.SetStatus(codes.Error, result.Err.Error())
		}
	}
	ctx := trace.ContextWithSpan(context.Background(), span)
	for stage, interval := range report.Stages() {
		_, child := t.tracer.Start(ctx, stage.String(), trace.WithTimestamp(interval.From))
		child.End(trace.WithTimestamp(interval.To))
	}
}

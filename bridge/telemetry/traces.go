package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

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

// traces makes spans for authentic deliveries only, so that a stranger can
// neither fill the collector nor choose a trace id.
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

func (t *traces) begin(d *bridge.Delivery) {
	var w3c propagation.TraceContext
	ctx := context.Background()
	if d.Request != nil { // An ingress may have begun the trace.
		ctx = w3c.Extract(ctx, propagation.HeaderCarrier(d.Request.Header))
	}
	ctx, d.Span = t.tracer.Start(ctx, "webhook "+d.Endpoint.Name, trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(d.Received))
	carrier := propagation.MapCarrier{}
	w3c.Inject(ctx, carrier)
	d.TraceParent = carrier.Get("traceparent")
}

func (t *traces) end(d *bridge.Delivery) {
	span := d.Span.(trace.Span)
	defer span.End()
	if !span.IsRecording() {
		return
	}
	span.SetAttributes(
		attribute.String("cloudevents.event_id", d.Event.ID),
		attribute.String("cloudevents.event_source", d.Event.Source),
		attribute.String("cloudevents.event_type", d.Event.Type),
		attribute.String("cloudevents.event_subject", d.Event.Subject),
		attribute.String("hookbus.outcome", string(d.Outcome)),
	)
	if d.Err != nil {
		span.SetStatus(codes.Error, d.Err.Error())
	}
	ctx := trace.ContextWithSpan(context.Background(), span)
	eachStage(d, func(stage bridge.Stage, from, to time.Duration) {
		_, child := t.tracer.Start(ctx, stage.String(), trace.WithTimestamp(d.Received.Add(from)))
		child.End(trace.WithTimestamp(d.Received.Add(to)))
	})
}

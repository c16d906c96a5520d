package otlp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"maps"
	"slices"
	"strings"
	"time"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/schemas/clip"
	"github.com/runwall/runwall/stream/record"
)

const pageEvents = 4096

// Export makes a trace of a run as far as it has come: a root span, and beneath it one for each turn and
// tool call. Its ids follow from the run's, so a second export is the same trace. With content, the spans
// hold what the agent said, and its tools' arguments and results.
func Export(ctx context.Context, runs *record.Record, caller schemas.Caller, id schemas.RunID, content bool) (*tracepb.TracesData, error) {
	run, err := runs.Run(ctx, caller, string(id))
	if err != nil {
		return nil, err
	}
	steps := newSteps(&run, content)
	for after := schemas.Cursor(0); after < run.Seq && run.Turns+run.ToolCalls > 0 && !steps.full(); {
		events, err := runs.Read(ctx, caller, run.ID, after, int(min(run.Seq-after, pageEvents)))
		if err != nil {
			return nil, err
		} else if len(events) == 0 {
			return nil, schemas.Unavailablef("event %d of the run cannot be read", after+1)
		}
		for i := range events {
			steps.take(&events[i])
		}
		after = events[len(events)-1].Seq
	}

	// A tool's run is a part of its agent's trace.
	top := run
	for top.Parent != "" {
		parent, err := runs.Run(ctx, caller, string(top.Parent))
		if schemas.IsGone(err) {
			break
		} else if err != nil {
			return nil, err
		}
		top = parent
	}
	spans := append([]*tracepb.Span{rootSpan(&run)}, steps.spans()...)
	for _, span := range spans {
		span.TraceId = derive(top.ID, "trace", traceIDSize)
	}
	var resource attributes
	resource.setText(keyService, "runwall")
	resource.setText("service.namespace", string(run.Tenant))
	return &tracepb.TracesData{ResourceSpans: []*tracepb.ResourceSpans{{
		Resource:   &resourcepb.Resource{Attributes: resource},
		ScopeSpans: []*tracepb.ScopeSpans{{Scope: &commonpb.InstrumentationScope{Name: "runwall"}, Spans: spans}},
	}}}, nil
}

func derive(run schemas.RunID, what string, size int) []byte {
	sum := sha256.Sum256([]byte(string(run) + "/" + what))
	return sum[:size]
}

func rootID(run schemas.RunID) []byte { return derive(run, "root", spanIDSize) }

func rootSpan(run *schemas.Run) *tracepb.Span {
	name := run.Name
	if run.Private {
		name = "private"
	}
	operation, nameKey := operationAgent, keyAgent
	if run.Kind == schemas.KindTool {
		operation, nameKey = operationTool, keyTool
	}
	var a attributes
	for _, pair := range [][2]string{
		{keyOperation, operation}, {nameKey, name}, {keyModel, run.Model}, {keyConversation, run.Session},
		{"runwall.run.id", string(run.ID)}, {"runwall.run.status", string(run.Status)}, {"runwall.run.class", string(run.Class)},
		{"runwall.user", run.User}, {"runwall.agent", run.Agent}, {"runwall.mission", string(run.Mission)},
	} {
		a.setText(pair[0], pair[1])
	}
	if !run.Private {
		for _, key := range slices.Sorted(maps.Keys(run.Labels)) {
			a.setText("runwall.label."+key, run.Labels[key])
		}
	}
	if run.ExitCode != nil {
		a.setCount("process.exit.code", int64(*run.ExitCode))
	}
	a.setTokens(run.Tokens)
	if run.CostUSD != nil {
		a.set(keyCost, &commonpb.AnyValue{Value: &commonpb.AnyValue_DoubleValue{DoubleValue: *run.CostUSD}})
	}
	span := newSpan(rootID(run.ID), operation+" "+name, run.Zero(), run.UpdatedAt)
	if run.Parent != "" {
		span.ParentSpanId = rootID(run.Parent)
	}
	if ending := run.Ending(); run.Status == schemas.StatusFailed {
		if run.Private {
			ending.Detail = ""
		}
		a.setText(keyError, string(run.Reason))
		span.Status = failed(ending.String())
	}
	span.Attributes = a
	return span
}

func newSpan(id []byte, name string, start, end time.Time) *tracepb.Span {
	return &tracepb.Span{
		SpanId: id, Name: clip.Line(strings.TrimSpace(name), maxName), Kind: tracepb.Span_SPAN_KIND_INTERNAL,
		StartTimeUnixNano: uint64(start.UnixNano()), EndTimeUnixNano: uint64(end.UnixNano()),
	}
}

func failed(why string) *tracepb.Status {
	return &tracepb.Status{Code: tracepb.Status_STATUS_CODE_ERROR, Message: cmp.Or(strings.ToValidUTF8(why, ""), "failed")}
}

func (a *attributes) setTokens(tokens schemas.Tokens) {
	if tokens != (schemas.Tokens{}) {
		a.setCount(keyInput, tokens.Input+tokens.CacheRead+tokens.CacheWrite)
		a.setCount(keyCacheRead, tokens.CacheRead)
		a.setCount(keyCacheWrite, tokens.CacheWrite)
		a.setCount(keyOutput, tokens.Output)
	}
}

package e2e

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/runwall/runwall/cmd/runwall/internal/servertest"
	"github.com/runwall/runwall/schemas"
)

// tracedAgent plays ten seconds of an agent to the official SDK. Its spans come as the SDK ends them: a turn, a
// tool call, a query that is no GenAI span, a turn, and the root.
func tracedAgent(name, failure string) []sdktrace.ReadOnlySpan {
	recorder, began := tracetest.NewSpanRecorder(), time.Now().Add(-time.Minute).Truncate(time.Second)
	tracer := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder),
		sdktrace.WithResource(resource.NewSchemaless(attribute.String("service.name", name)))).Tracer("test")
	at := func(second time.Duration) trace.SpanEventOption {
		return trace.WithTimestamp(began.Add(second * time.Second))
	}
	ctx, root := tracer.Start(context.Background(), "invoke_agent", at(0), trace.WithAttributes(
		attribute.String("gen_ai.operation.name", "invoke_agent"), attribute.Int("gen_ai.usage.input_tokens", 3000)))
	step := func(name string, from time.Duration, attributes ...attribute.KeyValue) {
		_, span := tracer.Start(ctx, name, at(from), trace.WithAttributes(attributes...))
		span.End(at(from + 1))
	}
	chat := []attribute.KeyValue{
		attribute.String("gen_ai.operation.name", "chat"), attribute.String("gen_ai.request.model", "claude-sonnet-4-5"),
		attribute.String("gen_ai.conversation.id", "thread-1"), attribute.Int("gen_ai.usage.output_tokens", 100),
	}
	step("chat", 1, append(chat, attribute.Int("gen_ai.usage.input_tokens", 1000),
		attribute.String("gen_ai.input.messages", `[{"role":"user","parts":[{"type":"text","content":"Rain in Oslo?"}]}]`))...)
	step("execute_tool weather", 3, attribute.String("gen_ai.operation.name", "execute_tool"), attribute.String("gen_ai.tool.name", "weather"),
		attribute.String("gen_ai.tool.call.arguments", `{"key":"hunter2-hunter2"}`), attribute.String("gen_ai.tool.call.result", "wet"))
	step("SELECT", 5)
	step("chat", 7, append(chat, attribute.Int("gen_ai.usage.input_tokens", 2000), attribute.Int("gen_ai.usage.cache_read.input_tokens", 1500),
		attribute.String("gen_ai.output.messages", `[{"role":"assistant","parts":[{"type":"text","content":"Take a coat."}]}]`))...)
	if failure != "" {
		root.SetStatus(codes.Error, failure)
	}
	root.End(at(10))
	return recorder.Ended()
}

// exportSpans sends one request with the official exporter.
func exportSpans(t *testing.T, u *servertest.User, spans ...sdktrace.ReadOnlySpan) error {
	t.Helper()
	exporter, err := otlptracehttp.New(t.Context(), otlptracehttp.WithEndpointURL(u.URL+"/v1/traces"),
		otlptracehttp.WithHeaders(map[string]string{"Authorization": "Bearer " + u.Token}), otlptracehttp.WithCompression(otlptracehttp.GzipCompression),
		otlptracehttp.WithTimeout(servertest.Patience), otlptracehttp.WithHTTPClient(&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}))
	if err != nil {
		t.Fatal(err)
	}
	return exporter.ExportSpans(servertest.Context(t), spans)
}

func mustExport(t *testing.T, u *servertest.User, spans ...sdktrace.ReadOnlySpan) {
	t.Helper()
	if err := exportSpans(t, u, spans...); err != nil {
		t.Fatal(err)
	}
}

func wantTracedTotals(t *testing.T, run schemas.Run) {
	t.Helper()
	const cost = 1500*3e-6 + 1500*0.3e-6 + 200*15e-6
	if run.Turns != 2 || run.ToolCalls != 1 || run.Tokens != (schemas.Tokens{Input: 1500, CacheRead: 1500, Output: 200}) ||
		run.CostUSD == nil || math.Abs(*run.CostUSD-cost) > 1e-9 || run.Model != "claude-sonnet-4-5" || run.Class != schemas.ClassExternal {
		t.Errorf("got %+v, want 2 turns, a tool call and $%g", run, cost)
	}
}

// collector takes traces with the decoder of OpenTelemetry's own collector, after refusing the first request.
type collector struct {
	mu       sync.Mutex // guards the rest
	requests int
	taken    []ptrace.Traces
}

func (c *collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.requests++; c.requests == 1 {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	request := ptraceotlp.NewExportRequest()
	unzipped, err := gzip.NewReader(r.Body)
	if err == nil {
		body, _ := io.ReadAll(unzipped)
		err = request.UnmarshalProto(body)
	}
	if err != nil || r.URL.Path != "/v1/traces" || r.Header.Get("X-Key") != "a b" {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	c.taken = append(c.taken, request.Traces())
}

func (c *collector) traces() []ptrace.Traces {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.taken)
}

// outline gives a line for each span, indented if it is the first one's child.
func outline(t *testing.T, traces ptrace.Traces) (lines []string) {
	t.Helper()
	spans := traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans()
	for _, span := range spans.All() {
		line := span.Name()
		if span.ParentSpanID() == spans.At(0).SpanID() {
			line = "  " + line
		}
		for _, key := range []string{"gen_ai.usage.input_tokens", "gen_ai.tool.call.result"} {
			if value, ok := span.Attributes().Get(key); ok {
				line += " " + value.AsString()
			}
		}
		if span.TraceID().IsEmpty() || span.TraceID() != spans.At(0).TraceID() || span.EndTimestamp() < span.StartTimestamp() {
			t.Errorf("span %s is of trace %s, from %s to %s", span.Name(), span.TraceID(), span.StartTimestamp(), span.EndTimestamp())
		}
		lines = append(lines, strings.TrimRight(line+" "+span.Status().Message(), " "))
	}
	return lines
}

func TestTraces(t *testing.T) {
	t.Parallel()
	sink := new(collector)
	endpoint := httptest.NewServer(sink)
	t.Cleanup(endpoint.Close)
	server := servertest.New(t, "--trace-quiet", "2s", "--otlp-endpoint", endpoint.URL)
	server.Env = []string{"RUNWALL_OTLP_HEADERS=x-key=a%20b"}
	server.Start(t)

	t.Run("spans count once, in any order, across a crash", func(t *testing.T) {
		owner := server.NewTenant(t)
		spans := tracedAgent("forecaster", "out of patience")
		mustExport(t, owner, spans[3], spans[3])
		mustExport(t, owner, spans[2], spans[0])
		if run := servertest.JSON[schemas.Run](t, owner, "show", string(onlyRun(t, owner))); run.Status != schemas.StatusRunning {
			t.Errorf("before its root, the run is %s", run.Status)
		}
		server.Kill(t)
		server.Start(t)
		mustExport(t, owner, spans...)
		server.Kill(t)
		server.Start(t)
		run := owner.Wait(t, onlyRun(t, owner))
		wantTracedTotals(t, run)
		if got := run.Ending().String(); got != "failed (agent_error): out of patience" {
			t.Errorf("got %s", got)
		}
		if err := exportSpans(t, owner, spans...); err == nil || !strings.Contains(err.Error(), "has ended") {
			t.Errorf("after the end, the SDK was told %v", err)
		}
		onlyRun(t, owner)
	})

	t.Run("a trace is a run, and its export is that trace again", func(t *testing.T) {
		t.Parallel()
		owner, other := server.NewTenant(t), server.NewTenant(t)
		owner.Feed(t, "hunter2-hunter2", "secret", "set", "KEY")
		spans := tracedAgent("forecaster", "")
		if err := exportSpans(t, owner.WithRole(t, schemas.RoleViewer), spans...); err == nil || !strings.Contains(err.Error(), "403") {
			t.Errorf("a viewer was told %v", err)
		}
		mustExport(t, owner.As(t, owner.Must(t, "token", "create", "--report-only")), spans...)
		run := owner.Wait(t, onlyRun(t, owner))
		wantTracedTotals(t, run)
		if run.Name != "forecaster" || run.Status != schemas.StatusCompleted || run.Session != "thread-1" ||
			run.EndedAt.Sub(*run.StartedAt) != 10*time.Second || run.Labels["trace_id"] != spans[0].SpanContext().TraceID().String() {
			t.Errorf("got %+v", run)
		}
		text := owner.Must(t, "export", string(run.ID), "--format", "text")
		for _, want := range []string{"> Rain in Oslo?", `weather {"key":"[masked KEY]"}`, "wet", "Take a coat."} {
			if !strings.Contains(text, want) {
				t.Errorf("the transcript lacks %q:\n%s", want, text)
			}
		}

		exported := owner.Must(t, "export", string(run.ID), "--format", "otlp")
		traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces([]byte(exported))
		if err != nil {
			t.Fatal(err)
		}
		want := []string{"invoke_agent forecaster 3000", "  chat claude-sonnet-4-5 1000", "  execute_tool weather wet", "  chat claude-sonnet-4-5 2000"}
		if diff := cmp.Diff(want, outline(t, traces)); diff != "" {
			t.Error(diff)
		}
		asJSON, err := ptraceotlp.NewExportRequestFromTraces(traces).MarshalJSON()
		if err != nil {
			t.Fatal(err)
		}
		if got := other.HTTP(t, http.MethodPost, "/v1/traces", string(asJSON), "Content-Type", "application/json; charset=utf-8"); got.Body != "{}" {
			t.Fatalf("got %d %s", got.Status, got.Body)
		}
		wantTracedTotals(t, other.Wait(t, onlyRun(t, other)))
	})

	t.Run("a root that is no GenAI span makes no run, and ends the one that follows", func(t *testing.T) {
		t.Parallel()
		owner := server.NewTenant(t)
		send := func(span string) {
			t.Helper()
			body := `{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"5B8EFFF798038103D269B633813FC60C",` + span + `}]}]}]}`
			if got := owner.HTTP(t, http.MethodPost, "/v1/traces", body, "Content-Type", "application/json"); got.Body != "{}" {
				t.Fatalf("got %d %s", got.Status, got.Body)
			}
		}
		send(`"spanId":"eee19b7ec3c1b173","name":"GET /"`)
		if got := owner.Must(t, "ls", "--json"); got != "[]" {
			t.Errorf("got %s", got)
		}
		send(`"spanId":"eee19b7ec3c1b174","parentSpanId":"eee19b7ec3c1b173","attributes":[{"key":"gen_ai.request.model","value":{"stringValue":"home-made"}},
			{"key":"gen_ai.usage.prompt_tokens","value":{"intValue":"7"}}]`)
		if run := owner.Wait(t, onlyRun(t, owner)); run.Turns != 1 || run.Tokens.Input != 7 || run.CostUSD != nil || run.Status != schemas.StatusCompleted {
			t.Errorf("got %+v", run)
		}
	})

	t.Run("bad requests are told why", func(t *testing.T) {
		t.Parallel()
		var swollen bytes.Buffer
		zipper := gzip.NewWriter(&swollen)
		_, _ = zipper.Write(make([]byte, 33<<20))
		_ = zipper.Close()
		for _, c := range []struct{ body, media, coding, want string }{
			{"{}", "text/plain", "", "415 .*Content-Type"},
			{"{}", "application/json", "br", "415 .*Content-Encoding"},
			{"{}", "application/json", "gzip", "400 .*gzip"},
			{"{", "application/json", "", "400 .*not OTLP"},
			{"\x0a\x05", "application/x-protobuf", "", "400 .*not OTLP"},
			{swollen.String(), "application/x-protobuf", "gzip", "413 .*32MiB"},
			{strings.Repeat("\x0a\x00", 1_000_001), "application/x-protobuf", "", "413 .*smaller batches"},
			{`{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"abcd"}]}]}]}`, "application/json", "", `200 .*"rejectedSpans":"1".*trace id`},
		} {
			got := server.HTTP(t, http.MethodPost, "/v1/traces", c.body, "Content-Type", c.media, "Content-Encoding", c.coding)
			if answer := fmt.Sprint(got.Status, " ", got.Body); !regexp.MustCompile(c.want).MatchString(answer) {
				t.Errorf("%.20q as %s: got %s, want %s", c.body, c.media, answer, c.want)
			}
		}
	})

	t.Run("a run that ends reaches the collector, without its content", func(t *testing.T) {
		t.Parallel()
		server.Feed(t, `{"type":"assistant","message":{"id":"m","model":"claude-sonnet-4-5","content":[{"type":"tool_use","id":"c","name":"Bash","input":{"command":"ls"}}],"usage":{"input_tokens":9}}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"c","content":"private"}]}}
`, "pipe", "--name", "coder", "--format", "claude")
		servertest.Eventually(t, "the collector has a trace", func() bool { return len(sink.traces()) > 0 })
		got := outline(t, sink.traces()[0])
		if len(got) != 3 || !strings.HasPrefix(got[0], "invoke_agent coder 9 failed (incomplete)") || got[2] != "  execute_tool Bash" {
			t.Errorf("got %q", got)
		}
	})
}

//go:build linux

package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/hashicorp/yamux"
	"github.com/sourcegraph/conc"

	"github.com/runwall/runwall/runner/sandbox/internal/wire"
	"github.com/runwall/runwall/schemas"
)

const (
	// maxFamilyTools is how many tools an agent has at once, those in the background and its tools' own included.
	maxFamilyTools = 32
	// toolsPerRun, times the runner's capacity, is how many tools it has at once, if that is more than minRunnerTools.
	toolsPerRun    = 2
	minRunnerTools = 64
	// A run's requests beyond this rate wait.
	callsPerSecond, callBurst = 50, 200
	// requestPatience is how long a request may take to arrive, once it has its turn.
	requestPatience = 10 * time.Second
)

// serveCall answers one request of the command. Where it closes the stream without an answer, the request is repeated.
func (x *execution) serveCall(ctx, runnerCtx context.Context, session *yamux.Session, stream net.Conn) {
	conn := wire.NewConn(stream)
	switch id, err := x.takeRequest(ctx, runnerCtx, stream); {
	case schemas.StatusOf(err) != 0 || errors.Is(err, wire.ErrProtocol):
		_ = conn.Send(wire.KindResult, wire.Result{Refusal: strings.ToValidUTF8(err.Error(), "?")})
	case err != nil:
	case id != "":
		x.attendTool(ctx, session, stream, id)
	default:
		if tools, err := x.runner.Dispatcher.Toolbox(ctx, x.Tenant, &x.launch.Spec); err == nil {
			_ = conn.Send(wire.KindList, tools)
		}
	}
}

// takeRequest returns the run that carries out a stream's request, or none for a request to list the tools.
// A family's requests are taken one at a time, so that a flood of large ones costs the memory of one.
func (x *execution) takeRequest(ctx, runnerCtx context.Context, stream net.Conn) (schemas.RunID, error) {
	if err := x.calls.Wait(ctx); err != nil {
		return "", err
	}
	select {
	case x.family.admitting <- struct{}{}:
		defer func() { <-x.family.admitting }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	_ = stream.SetReadDeadline(time.Now().Add(requestPatience))
	frame, err := wire.NewConn(stream).Receive(wire.MaxCall)
	_ = stream.SetReadDeadline(time.Time{})
	if err != nil || frame.Kind == wire.KindList {
		return "", err
	}
	var call wire.Call
	if frame.Kind != wire.KindCall || frame.Decode(&call) != nil {
		return "", schemas.Invalidf("the request is not a tool call")
	}
	return x.callTool(ctx, runnerCtx, call)
}

// attendTool keeps a caller informed until its tool has ended, or is in the background.
func (x *execution) attendTool(ctx context.Context, session *yamux.Session, stream net.Conn, id schemas.RunID) {
	conn := wire.NewConn(stream)
	tool := x.runner.find(runKey{x.Tenant, id})
	if tool != nil && tool.startsInBackground(ctx) {
		_ = conn.Send(wire.KindResult, wire.Result{Run: id})
		return
	}

	// The caller says nothing more, so the end of its stream means that it, or the session, is gone.
	var group conc.WaitGroup
	defer group.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	interrupt(ctx, stream)
	group.Go(func() {
		defer cancel()
		if _, err := stream.Read(make([]byte, 1)); errors.Is(err, io.EOF) && !session.IsClosed() && tool != nil && !tool.background.Load() {
			tool.stop(callCancelled)
		}
	})
	if conn.Send(wire.KindAccepted, id) == nil {
		if result, err := x.awaitTool(ctx, conn, id, tool); err == nil {
			_ = conn.Send(wire.KindResult, result)
		}
	}
}

// callTool returns the run that carries out a call, and starts it unless that has been done.
// A refusal is a Problem.
func (x *execution) callTool(ctx, runnerCtx context.Context, call wire.Call) (schemas.RunID, error) {
	r := x.runner
	if call.Run != "" {
		run, err := r.Record.Run(ctx, schemas.System(x.Tenant), string(call.Run))
		if err == nil && run.Parent == x.ID && run.Status != schemas.StatusQueued {
			return run.ID, nil
		}
	}
	for _, tool := range x.tools() {
		if tool.request == call.Request.ID {
			return tool.ID, nil
		}
	}
	if err := x.roomForTool(); err != nil {
		return "", err
	}
	// Not ctx: a run that is dispatched must be admitted, even if its caller is ending.
	run, stdin, err := r.Dispatcher.DispatchTool(runnerCtx, x.launch, call.Request)
	if err != nil && schemas.StatusOf(err) == 0 {
		r.pause(ctx, "dispatch a tool", err)
	}
	if err != nil || run.Status != schemas.StatusQueued {
		return run.ID, err
	}
	tool := newExecution(r, runKey{x.Tenant, run.ID}, x)
	tool.request, tool.stdin = call.Request.ID, stdin
	if r.admit(tool) {
		r.group.Go(func() { tool.begin(runnerCtx, nil) })
		x.emit(runnerCtx, schemas.Event{Type: schemas.EventToolRun, Child: run.ID, Tool: run.Name})
		x.keepToolWarm(runnerCtx)
	}
	return run.ID, nil
}

// roomForTool refuses rather than waits: callers that wait for each other's places could do so for ever.
func (x *execution) roomForTool() error {
	r := x.runner
	r.mu.Lock()
	defer r.mu.Unlock()
	switch most := max(minRunnerTools, toolsPerRun*r.MaxRuns); {
	case x.order.Load() != nil:
		return schemas.Conflictf("this run is being stopped")
	case len(x.family.tools) >= maxFamilyTools:
		return schemas.Limitedf("this agent has %d tools running, which is the limit: wait for one to end", maxFamilyTools)
	case r.tools >= most:
		return schemas.Limitedf("the runner has %d tools running, which is its limit: try again soon", most)
	}
	return nil
}

// startsInBackground waits until a tool has its sandbox, or has failed to get one.
func (x *execution) startsInBackground(ctx context.Context) bool {
	select {
	case <-x.claimed:
		return x.background.Load()
	case <-x.dismissed:
	case <-ctx.Done():
	}
	return false
}

// awaitTool relays a tool's output from its log, where it is masked, and returns its result.
// tool is nil if it has ended.
func (x *execution) awaitTool(ctx context.Context, conn *wire.Conn, id schemas.RunID, tool *execution) (wire.Result, error) {
	result := wire.Result{Run: id}
	sent := map[schemas.Stream]int64{}
	err := x.runner.Record.Follow(ctx, schemas.System(x.Tenant), id, 0, func(e *schemas.Event) error {
		switch e.Type {
		case schemas.EventOutput, schemas.EventRaw:
			out := wire.Output{Stream: e.Stream, Offset: sent[e.Stream], At: e.At, Data: e.Bytes()}
			sent[e.Stream] += int64(len(out.Data))
			return conn.SendOutput(out)
		case schemas.EventEnd:
			result.Ending = &schemas.Ending{Status: e.Status, Reason: e.Reason, Detail: e.Text, ExitCode: e.ExitCode, Signal: e.Signal}
		}
		return nil
	})
	if schemas.StatusOf(err) != 0 {
		return wire.Result{Run: id, Ending: new(lost(fmt.Sprint("its log cannot be read: ", err)))}, nil
	}
	if err == nil && tool != nil {
		<-tool.dismissed // so that its place is free for the caller's next tool
	}
	return result, err
}

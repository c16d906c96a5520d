//go:build linux

package fanout_test

import (
	"bytes"
	"context"
	"net"
	"strings"
	"testing"

	"github.com/sourcegraph/conc"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/fanout"
	"github.com/runwall/runwall/stream/record/recordtest"
	"github.com/runwall/runwall/stream/runlog"
	"github.com/runwall/runwall/stream/streamtest"
)

// BenchmarkWall appends events of 100 bytes to 36 runs as fast as it can, while 300 viewers each
// read them all over loopback. The writers and the viewers share the process with the hub.
func BenchmarkWall(b *testing.B) {
	const runs, viewers = 36, 300
	parts, caller := recordtest.Open(b), schemas.System("acme")
	hub := fanout.New(parts.Log, parts.Record, fanout.Config{})
	ctx, stop := context.WithCancel(b.Context())
	var serving, reading conc.WaitGroup
	serving.Go(func() { _ = hub.Run(ctx) })
	defer serving.Wait()
	defer stop()

	var writers []*runlog.Writer
	var request fanout.Request
	for i := range runs {
		writers = append(writers, streamtest.Running(b, parts.Log, caller.Tenant, "bench"))
		request.Runs = append(request.Runs, from(writers[i], 2))
	}
	pair := loopback(b)
	for range viewers {
		stream, err := hub.Admit(ctx, caller, request)
		if err != nil {
			b.Fatal(err)
		}
		client, server := pair()
		stream.Serve(server, nil)
		reading.Go(func() { readMessages(b, client, 1+b.N) }) // The first is "retry:".
	}
	event := streamtest.Output(strings.Repeat("x", 100))
	b.ResetTimer()
	for i := range b.N {
		streamtest.Append(b, writers[i%runs], event)
	}
	reading.Wait()
	b.StopTimer()
	b.ReportMetric(float64(b.N*viewers)/b.Elapsed().Seconds(), "deliveries/s")
}

func readMessages(b *testing.B, conn net.Conn, messages int) {
	defer conn.Close()
	for buffer, lines := make([]byte, 64<<10), 0; lines < 2*messages; {
		n, err := conn.Read(buffer)
		if err != nil {
			b.Error(err)
			return
		}
		lines += bytes.Count(buffer[:n], []byte("\n"))
	}
}

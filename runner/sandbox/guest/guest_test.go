//go:build linux

package guest

import (
	"bytes"
	"slices"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"

	"github.com/runwall/runwall/runner/sandbox/internal/wire"
)

// A runner keeps only what it has acknowledged when it restarts.
func TestOutboxLosesNoByteAcrossRunners(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := newOutbox()
		var written, received [2][]byte
		var sent, acked [2]int64
		send := func() bool {
			out, _ := o.next(&sent)
			if out.Data == nil {
				return false
			}
			i := slices.Index(wire.Streams[:], out.Stream)
			if out.Offset != int64(len(received[i])) {
				t.Fatalf("got offset %d after %d bytes", out.Offset, len(received[i]))
			}
			received[i] = append(received[i], out.Data...)
			return true
		}
		stream := rapid.IntRange(0, 1)
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				i, data := stream.Draw(t, "stream"), rapid.SliceOfN(rapid.Byte(), 1, 9).Draw(t, "data")
				o.add(i, data, 1<<20)
				written[i] = append(written[i], data...)
			},
			"send": func(*rapid.T) { send() },
			"acknowledge": func(t *rapid.T) {
				i := stream.Draw(t, "stream")
				acked[i] = rapid.Int64Range(acked[i], int64(len(received[i]))).Draw(t, "offset")
				o.acknowledge(wire.Ack{Stdout: acked[0], Stderr: acked[1]})
			},
			"restart": func(*rapid.T) {
				sent, received = [2]int64{}, [2][]byte{received[0][:acked[0]], received[1][:acked[1]]}
			},
		})
		for send() {
			continue
		}
		if !bytes.Equal(received[0], written[0]) || !bytes.Equal(received[1], written[1]) {
			t.Fatalf("got %q, want %q", received, written)
		}
	})
}

func TestFullOutboxSlowsTheCommand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 4 * maxChunks
		o := newOutbox()
		go func() {
			for range limit + 10 {
				o.add(0, []byte("x"), limit)
			}
		}()
		synctest.Wait()
		if h := &o.streams[0]; h.end != limit || len(h.chunks) > maxChunks {
			t.Errorf("it holds %d bytes in %d chunks, want %d in at most %d", h.end, len(h.chunks), limit, maxChunks)
		}
		o.acknowledge(wire.Ack{Stdout: 10})
		synctest.Wait()
		if end := o.streams[0].end; end != limit+10 {
			t.Errorf("after an acknowledgement it took %d bytes, want %d", end, limit+10)
		}
	})
}

const socketTable = `  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   1: 0100007F:1F40 00000000:0000 0A 00000000:00000000 00:00000000 00000000  1000        0 11 1
   2: 0100007F:0050 00000000:0000 0A 00000000:00000000 00:00000000 00000000     0        0 12 1
   3: 0100007F:9C40 0100007F:1F40 01 00000000:00000000 00:00000000 00000000  1000        0 13 1
   4: 00000000000000000000000001000000:1F40 00000000000000000000000000000000:0000 0A 00000000:00000000 00:00000000 00000000  1000        0 14 1
`

func TestOnlyTheCommandsListenersAreOffered(t *testing.T) {
	if got := listening(socketTable, map[string]bool{"socket:[12]": true}); !slices.Equal(got, wire.Ports{8000}) {
		t.Errorf("got %v, want 8000 alone", got)
	}
}

func FuzzListening(f *testing.F) {
	f.Add(socketTable)
	f.Fuzz(func(t *testing.T, table string) {
		if got := listening(table, nil); len(got) > wire.MaxPorts || !slices.IsSorted(got) {
			t.Fatalf("got %v", got)
		}
	})
}

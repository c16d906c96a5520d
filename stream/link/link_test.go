package link

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sourcegraph/conc"

	"github.com/runwall/runwall/schemas"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// serve offers a service that answers with its header and all that it was sent, and returns how to find it.
func serve(t *testing.T, transport Transport, address string) func(context.Context, string) (string, error) {
	var server Server
	server.Handle("echo", func(_ context.Context, header []byte, conn net.Conn) {
		sent, _ := io.ReadAll(conn)
		_, _ = conn.Write(append(header, sent...))
	})
	listener := must(transport.Listen(address))
	if _, ok := listener.Addr().(*net.TCPAddr); ok {
		address = listener.Addr().String()
	}
	var group conc.WaitGroup
	group.Go(func() { _ = server.Serve(t.Context(), "r1", listener) })
	t.Cleanup(group.Wait)
	return func(context.Context, string) (string, error) { return address, nil }
}

func TestAStreamCarriesItsHeaderAndBytes(t *testing.T) {
	deep := filepath.Join(t.TempDir(), strings.Repeat("d", 200))
	if err := os.Mkdir(deep, 0o700); err != nil {
		t.Fatal(err)
	}
	dir := must(os.Open(deep))
	t.Cleanup(func() { _ = dir.Close() })
	for address, ends := range map[string][2]Transport{
		"link.sock":   {Sockets(dir), Sockets(dir)},
		"127.0.0.1:0": {must(MutualTLS([32]byte{1})), must(MutualTLS([32]byte{1}))},
	} {
		dialer := Dialer{ends[1], serve(t, ends[0], address)}
		dialing, cancel := context.WithCancel(t.Context())
		conn := must(dialer.Dial(dialing, "r1", "echo", []int{7}))
		cancel()
		must(conn.Write([]byte("bytes")))
		if err := conn.(interface{ CloseWrite() error }).CloseWrite(); err != nil {
			t.Fatal(err)
		}
		if got := string(must(io.ReadAll(conn))); got != "[7]bytes" {
			t.Errorf("%s: got %q", address, got)
		}
		_ = conn.Close()

		for refusal, to := range map[string][2]string{"another has its address": {"r2", "echo"}, "does not offer": {"r1", "other"}} {
			if _, err := dialer.Dial(t.Context(), to[0], to[1], nil); schemas.StatusOf(err) != http.StatusServiceUnavailable || !strings.Contains(err.Error(), refusal) {
				t.Errorf("%s: got %v, want %q", address, err, refusal)
			}
		}
	}
}

func TestEachEndRefusesAnotherInstallation(t *testing.T) {
	ours := must(MutualTLS([32]byte{1})).(mutualTLS)
	other := must(MutualTLS([32]byte{2})).(mutualTLS)
	// Each of these trusts the other end, so only that end's check can refuse it.
	other.config.RootCAs, other.config.ClientCAs = ours.config.RootCAs, ours.config.ClientCAs
	for name, ends := range map[string][2]Transport{"wall": {ours, other}, "runner": {other, ours}} {
		dialer := Dialer{ends[1], serve(t, ends[0], "127.0.0.1:0")}
		if _, err := dialer.Dial(t.Context(), "r1", "echo", nil); schemas.StatusOf(err) != http.StatusServiceUnavailable {
			t.Errorf("another installation's %s: got %v", name, err)
		}
	}
}

func TestTheHelloKeepsItsForm(t *testing.T) {
	const golden = "\x00\x00\x00\x3d" + `{"version":1,"runner":"r1","service":"load","header":{"a":1}}`
	var written bytes.Buffer
	if err := writeFrame(&written, hello{version, "r1", "load", []byte(`{"a":1}`)}); err != nil || written.String() != golden {
		t.Errorf("got %q, %v", &written, err)
	}
	for cut := range len(golden) {
		if readFrame(strings.NewReader(golden[:cut]), new(hello)) == nil {
			t.Errorf("%d bytes of a hello were taken for one", cut)
		}
	}
}

func FuzzReadFrame(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x02{}rest"))
	f.Add([]byte("\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := bytes.NewReader(data)
		if readFrame(r, new(hello)) == nil && len(data)-r.Len() != 4+int(binary.BigEndian.Uint32(data)) {
			t.Errorf("it took %d bytes of %q", len(data)-r.Len(), data)
		}
	})
}

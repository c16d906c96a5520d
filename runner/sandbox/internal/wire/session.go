package wire

import (
	"io"
	"net"
	"time"

	"github.com/hashicorp/yamux"
	"github.com/sourcegraph/conc"
)

// Multiplexing returns the settings of the yamux session on a guest's socket. Either side may be
// starved of CPU, or held back by the other, for any length of time, so nothing times out.
func Multiplexing() *yamux.Config {
	config := yamux.DefaultConfig()
	config.EnableKeepAlive = false
	config.ConnectionWriteTimeout = 24 * time.Hour
	config.StreamOpenTimeout = 0
	config.MaxStreamWindowSize = 2 * MaxOutput
	config.LogOutput = io.Discard
	return config
}

// Splice copies both ways until both directions have ended, and closes both connections.
func Splice(a, b net.Conn) {
	defer a.Close()
	defer b.Close()
	var group conc.WaitGroup
	group.Go(func() { pour(a, b) })
	pour(b, a)
	group.Wait()
}

func pour(to, from net.Conn) {
	if _, err := io.Copy(to, from); err != nil {
		// One end is gone, so the other direction has nothing to wait for.
		_ = to.SetDeadline(time.Now())
		_ = from.SetDeadline(time.Now())
	}
	if half, ok := to.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	} else {
		to.Close() // a yamux stream closes only its writing half
	}
}

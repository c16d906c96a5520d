package egress

import (
	"bufio"
	"context"
	"io"
	"net"
	"time"

	"github.com/sourcegraph/conc"
)

// bufferedConn is a connection of which more may have been read than was used.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

// closeWrite tells the peer that nothing more will come. Where there is no CloseWrite, Close must
// leave the reading side open, as that of a yamux stream does.
func closeWrite(conn net.Conn) {
	switch conn := conn.(type) {
	case bufferedConn:
		closeWrite(conn.Conn)
	case interface{ CloseWrite() error }:
		_ = conn.CloseWrite()
	default:
		_ = conn.Close()
	}
}

// sever closes a connection, and wakes whoever is reading or writing it.
func sever(conn net.Conn) {
	_ = conn.SetDeadline(time.Now())
	_ = conn.Close()
}

// closeWith severs conn when ctx ends or the returned function is called.
func closeWith(ctx context.Context, conn net.Conn) func() {
	stop := context.AfterFunc(ctx, func() { sever(conn) })
	return func() {
		stop()
		sever(conn)
	}
}

// splice copies both ways until both sides have ended, or either fails.
func splice(a, b net.Conn) {
	var group conc.WaitGroup
	group.Go(func() { pour(a, b) })
	pour(b, a)
	group.Wait()
}

func pour(to, from net.Conn) {
	if _, err := io.Copy(to, from); err != nil {
		sever(to)
		sever(from)
		return
	}
	closeWrite(to)
}

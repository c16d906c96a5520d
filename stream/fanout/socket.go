package fanout

import (
	"bytes"
	"errors"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/sourcegraph/conc"
)

// farewellWait bounds the last write to a connection that cannot be written without waiting.
const farewellWait = time.Second

// socket is a viewer's connection. One without a file descriptor, such as TLS, takes nothing
// without waiting, so each of its writes gets a goroutine.
type socket struct {
	conn net.Conn
	raw  syscall.RawConn // nil without a file descriptor
}

func newSocket(conn net.Conn) socket {
	if file, ok := conn.(syscall.Conn); ok {
		if raw, err := file.SyscallConn(); err == nil {
			return socket{conn, raw}
		}
	}
	return socket{conn: conn}
}

// tryWrite writes as much as the socket takes at once, which may be nothing.
func (s socket) tryWrite(b []byte) (n int, err error) {
	if s.raw == nil {
		return 0, nil
	}
	if err := s.raw.Write(func(fd uintptr) bool {
		n, err = syscall.Write(int(fd), b)
		return true
	}); err != nil {
		return 0, err
	}
	if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EINTR) {
		return 0, nil
	}
	return n, err
}

// write waits until all is written, and gives up once the viewer has taken nothing for a while.
func (s socket) write(b []byte, stall time.Duration) error {
	for len(b) > 0 {
		if err := s.conn.SetWriteDeadline(time.Now().Add(stall)); err != nil {
			return err
		}
		n, err := s.conn.Write(b)
		if err != nil && (n == 0 || !errors.Is(err, os.ErrDeadlineExceeded)) {
			return err
		}
		b = b[n:]
	}
	return s.conn.SetWriteDeadline(time.Time{})
}

// close never waits. A farewell that cannot be sent is dropped.
func (s socket) close(farewell []byte, group *conc.WaitGroup) {
	if s.raw != nil {
		if len(farewell) > 0 {
			_, _ = s.tryWrite(farewell)
		}
		s.conn.Close()
		return
	}
	farewell = bytes.Clone(farewell)
	group.Go(func() {
		// TLS waits for seconds to say goodbye to one who does not read.
		if secure, ok := s.conn.(interface{ NetConn() net.Conn }); ok {
			defer time.AfterFunc(farewellWait, func() { secure.NetConn().Close() }).Stop()
		}
		if len(farewell) > 0 {
			_ = s.write(farewell, farewellWait)
		}
		s.conn.Close()
	})
}

package fanout

import (
	"bytes"
	"errors"
	"net"
	"os"
	"syscall"
	"time"
	"unsafe"

	"github.com/sourcegraph/conc"
)

// farewellWait bounds the last write to a connection that cannot be written without waiting.
const farewellWait = time.Second

// socket is a viewer's connection. One without a file descriptor, such as TLS, takes nothing
// without waiting, so each of its writes gets a goroutine.
type socket struct {
	conn net.Conn
	// fd is -1 without a file descriptor. Only the hub's goroutine uses it, and only that closes conn.
	fd int
}

func newSocket(conn net.Conn) socket {
	s := socket{conn: conn, fd: -1}
	if file, ok := conn.(syscall.Conn); ok {
		if raw, err := file.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { s.fd = int(fd) }) // a closed connection fails at its first write
		}
	}
	return s
}

// tryWrite writes as much as the socket takes at once, which may be nothing.
func (s socket) tryWrite(b []byte) (int, error) {
	if s.fd < 0 {
		return 0, nil
	}
	// The call cannot block, so the scheduler need not hear of it; and sendto skips the checks that write makes of a file.
	n, _, errno := syscall.RawSyscall6(syscall.SYS_SENDTO, uintptr(s.fd), uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b)), syscall.MSG_DONTWAIT, 0, 0)
	switch errno {
	case 0:
		return int(n), nil
	case syscall.EAGAIN, syscall.EINTR:
		return 0, nil
	}
	return 0, errno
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
	if s.fd >= 0 {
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

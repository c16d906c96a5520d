//go:build linux

package load

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc"
	"golang.org/x/sys/unix"
)

// Audience is many viewers, all read by one thread with one system call for each write of the server.
// A viewer whose stream closes comes back when the server's `retry:` said, from where it was.
type Audience struct {
	target Target
	feed   *Feed
	poll   int
	group  conc.WaitGroup

	mu      sync.Mutex // guards all that follows, and the viewers
	viewers []*viewer
	// absent are the viewers without a connection, in the order of their return.
	absent  []*viewer
	greeted int
	delays  *Delays
	err     error
}

type viewer struct {
	tally
	index, socket int
	// head is what has come before the greeting; it is nil afterwards.
	head  []byte
	retry time.Duration
	back  time.Time
}

var errClosed = errors.New("the audience has left")

// Watch connects viewers, each to runsEach of the feed's runs from their next event, and returns
// when the server has greeted them all.
func (f *Feed) Watch(ctx context.Context, viewers, runsEach int) (*Audience, error) {
	poll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	a := &Audience{target: f.target, feed: f, poll: poll, delays: new(Delays)}
	for i := range viewers {
		first := i * runsEach % len(f.Published)
		a.viewers = append(a.viewers, &viewer{index: i, socket: -1, firstRun: first, have: slices.Clone(f.Published[first : first+runsEach])})
	}
	a.absent = slices.Clone(a.viewers)
	a.group.Go(a.listen)
	if _, err := a.Drain(ctx); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

// Drain waits until every viewer is connected and has all that was published. It returns the
// deliveries since the last call.
func (a *Audience) Drain(ctx context.Context) (*Delays, error) {
	for ; ; time.Sleep(5 * time.Millisecond) {
		if delays, err := a.drained(ctx); delays != nil || err != nil {
			return delays, err
		}
	}
}

func (a *Audience) drained(ctx context.Context) (delays *Delays, _ error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	behind := func(v *viewer) bool { return !slices.Equal(v.have, a.feed.Published[v.firstRun:][:len(v.have)]) }
	switch {
	case a.err != nil:
		return nil, a.err
	case a.greeted == len(a.viewers) && !slices.ContainsFunc(a.viewers, behind):
		delays, a.delays = a.delays, new(Delays)
	case ctx.Err() != nil:
		return nil, fmt.Errorf("viewers lack events, with %d of %d connected: %w", a.greeted, len(a.viewers), ctx.Err())
	}
	return delays, nil
}

// Close disconnects the viewers.
func (a *Audience) Close() {
	a.mu.Lock()
	a.err = errClosed
	a.mu.Unlock()
	a.group.Wait()
	for _, v := range a.viewers {
		v.hangUp()
	}
	_ = unix.Close(a.poll)
}

func (a *Audience) listen() {
	ready, buffer := make([]unix.EpollEvent, 1024), make([]byte, 256<<10)
	for err := error(nil); err == nil; {
		n, _ := unix.EpollWait(a.poll, ready, 1) // a signal is no more than a timeout
		a.mu.Lock()
		for _, event := range ready[:max(n, 0)] {
			a.err = cmp.Or(a.err, a.read(a.viewers[event.Fd], buffer))
		}
		err = cmp.Or(a.err, a.admit())
		a.err = err
		a.mu.Unlock()
		// A reader that is always waiting has to be woken by each write, which the server would pay for.
		time.Sleep(500 * time.Microsecond)
	}
}

// admit connects a few of the viewers whose time has come.
func (a *Audience) admit() error {
	const atOnce = 64
	for range atOnce {
		if len(a.absent) == 0 || time.Now().Before(a.absent[0].back) {
			break
		}
		v := a.absent[0]
		a.absent = a.absent[1:]
		if err := a.connect(v); errors.Is(err, unix.ECONNREFUSED) && v.retry > 0 {
			a.dismiss(v)
		} else if err != nil {
			return fmt.Errorf("connect viewer %d: %w", v.index, err)
		}
	}
	return nil
}

// connect asks by HTTP/1.0, which spares every server the framing of chunks.
func (a *Audience) connect(v *viewer) error {
	address, err := netip.ParseAddrPort(a.target.Address())
	if err != nil {
		return err
	}
	if v.socket, err = unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0); err != nil {
		return err
	}
	v.head, v.cut = []byte{}, nil
	if err := unix.Connect(v.socket, &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())}); err != nil {
		return err
	}
	runs := make([]int, len(v.have))
	for i := range runs {
		runs[i] = v.firstRun + i
	}
	request := fmt.Appendf(nil, "GET %s HTTP/1.0\r\nHost: %s\r\n%sLast-Event-ID: %d\r\n\r\n",
		a.target.StreamPath(runs, v.have), address, a.target.Header(), a.target.LastEventID(v.have[0]))
	if _, err := unix.Write(v.socket, request); err != nil {
		return err
	}
	return unix.EpollCtl(a.poll, unix.EPOLL_CTL_ADD, v.socket, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(v.index)})
}

func (a *Audience) read(v *viewer, buffer []byte) error {
	kept := copy(buffer, v.cut)
	n, err := unix.Read(v.socket, buffer[kept:])
	if n <= 0 {
		if v.retry == 0 {
			return fmt.Errorf("the server closed the stream of viewer %d after %.300q: %w", v.index, v.head, cmp.Or(err, io.EOF))
		}
		a.dismiss(v)
		return nil
	}
	read := buffer[:kept+n]
	if v.head != nil || read[0] == 'r' {
		if at := bytes.LastIndex(read, []byte("retry: ")); at >= 0 {
			_, _ = fmt.Sscanf(string(read[at:]), "retry: %d", &v.retry)
			v.retry *= time.Millisecond
		}
	}
	if v.head != nil {
		if v.head = append(v.head, read...); bytes.Contains(v.head, []byte(a.target.Greeting())) {
			if !bytes.HasPrefix(v.head[len("HTTP/1.x"):], []byte(" 200")) {
				return fmt.Errorf("viewer %d was refused: %.600q", v.index, v.head)
			}
			v.head = nil
			a.greeted++
		}
	}
	now := time.Since(epoch)
	return v.count(read, func(due time.Duration) { a.delays.add(now - due) })
}

func (a *Audience) dismiss(v *viewer) {
	if v.head == nil {
		a.greeted--
	}
	v.hangUp()
	v.back = time.Now().Add(v.retry)
	at, _ := slices.BinarySearchFunc(a.absent, v.back, func(other *viewer, back time.Time) int { return other.back.Compare(back) })
	a.absent = slices.Insert(a.absent, at, v)
}

// hangUp resets the connection, so that its port is free at once for the next round.
func (v *viewer) hangUp() {
	if v.socket >= 0 {
		_ = unix.SetsockoptLinger(v.socket, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1})
		_ = unix.Close(v.socket)
		v.socket = -1
	}
}

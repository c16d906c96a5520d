package load

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/sourcegraph/conc/pool"
)

// Feed publishes each event by a request of its own, on one connection for each run.
type Feed struct {
	target Target
	period time.Duration
	// Published counts each run's events. Read it only while the feed does not play.
	Published []int
}

// NewFeed returns a feed of so many runs, each with rate events a second.
func NewFeed(target Target, runs, rate int) *Feed {
	return &Feed{target: target, period: time.Second / time.Duration(rate), Published: make([]int, runs)}
}

// Play publishes for a while, or until ctx ends. The runs take turns, evenly spread. An event's delay
// counts from when it was due, so a server that holds up its publishers gains nothing.
func (f *Feed) Play(ctx context.Context, duration time.Duration) error {
	began := time.Now()
	group := pool.New().WithErrors().WithFirstError()
	for run := range f.Published {
		turn := f.period * time.Duration(run) / time.Duration(len(f.Published))
		group.Go(func() error { return f.play(ctx, run, began.Add(turn), began.Add(duration)) })
	}
	return group.Wait()
}

func (f *Feed) play(ctx context.Context, run int, due, end time.Time) error {
	conn, err := net.Dial("tcp", f.target.Address())
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.SetDeadline(end.Add(time.Minute)); err != nil {
		return err
	}
	answers := bufio.NewReader(conn)
	head := fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: %s\r\n%sContent-Length: %d\r\n\r\n",
		f.target.PublishPath(run), f.target.Address(), f.target.Header(), len(appendEvent(nil, 0, 0, due)))
	for request := head; due.Before(end) && ctx.Err() == nil; due = due.Add(f.period) {
		time.Sleep(time.Until(due))
		request = appendEvent(request[:len(head)], run, f.Published[run]+1, due)
		if _, err := conn.Write(request); err != nil {
			return err
		}
		if err := readAnswer(answers); err != nil {
			return fmt.Errorf("publish an event: %w", err)
		}
		f.Published[run]++
	}
	return nil
}

func readAnswer(from *bufio.Reader) error {
	answer, err := http.ReadResponse(from, nil)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(answer.Body)
		return fmt.Errorf("%s: %s", answer.Status, body)
	}
	return nil
}

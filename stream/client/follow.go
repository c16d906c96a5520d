package client

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/r3labs/sse/v2"
	"gopkg.in/cenkalti/backoff.v1"

	"github.com/runwall/runwall/schemas"
)

const (
	// maxMessage is above the largest event, whose text may grow sixfold in JSON.
	maxMessage = 8 << 20
	// maxSilence is several of the server's heartbeats; a connection that is quiet for longer is dead.
	maxSilence = time.Minute

	firstPause = 50 * time.Millisecond
	longPause  = 3 * time.Second
)

// errOver says that the run's end has been passed.
var errOver = errors.New("the run is over")

// Follow calls each for every event of a run after a cursor, once and in order, and returns nil
// after the run's end. The event is valid only during the call. Once it has reached the server it
// reconnects by itself, for as long as ctx lasts. It stops early at a refusal, or an error of each.
func (c *Client) Follow(ctx context.Context, id schemas.RunID, after schemas.Cursor, each func(*schemas.Event) error) error {
	f := follower{client: c, run: id, cursor: after, each: each}
	for pause := firstPause; ; pause = min(2*pause, longPause) {
		from := f.cursor
		err := f.connect(ctx)
		switch {
		case errors.Is(f.final, errOver):
			return nil
		case f.final != nil:
			return f.final
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil && (!c.reached.Load() || !Temporary(err)):
			return err
		case f.cursor > from:
			pause = firstPause
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause/2 + rand.N(pause)):
		}
	}
}

// Wait returns a run once it has ended.
func (c *Client) Wait(ctx context.Context, id schemas.RunID) (schemas.Run, error) {
	detail, err := c.Run(ctx, id)
	run := detail.Run
	if err != nil || run.Status.Ended() {
		return run, err
	}
	err = c.Follow(ctx, run.ID, run.Seq, run.Apply)
	return run, err
}

// follower keeps the cursor itself. Left to reconnect, r3labs/sse would resume after an event that
// a broken connection had cut short.
type follower struct {
	client *Client
	run    schemas.RunID
	cursor schemas.Cursor
	each   func(*schemas.Event) error
	// final is why there will be no further connection.
	final error
}

// connect reads one connection until it ends.
func (f *follower) connect(ctx context.Context) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()

	stream := sse.NewClient(f.client.endpoint(runPath(f.run)+"/events", nil), sse.ClientMaxBufferSize(maxMessage))
	stream.Connection = f.client.http
	stream.ReconnectStrategy = &backoff.StopBackOff{}
	stream.Headers = map[string]string{"Authorization": "Bearer " + f.client.token, "Last-Event-ID": f.cursor.String()}
	stream.ResponseValidator = func(_ *sse.Client, resp *http.Response) error {
		f.client.reached.Store(true)
		if resp.StatusCode == http.StatusOK {
			resp.Body = closeOnSilence(resp.Body, maxSilence)
			return nil
		}
		defer resp.Body.Close()
		if resp.StatusCode == http.StatusNoContent {
			f.final = errOver
			return errOver
		}
		return readProblem(resp)
	}
	reading := true
	err := stream.SubscribeRawWithContext(ctx, func(message *sse.Event) {
		if reading && len(message.Data) > 0 && !f.take(message.Data) {
			reading = false
			hangUp()
		}
	})
	return f.client.unreachable(err)
}

// take handles one message, and reports whether the connection is worth reading on.
func (f *follower) take(data []byte) bool {
	var event schemas.Event
	if json.Unmarshal(data, &event) != nil {
		var notice schemas.StreamNotice
		if json.Unmarshal(data, &notice) == nil && notice.Status == http.StatusInternalServerError {
			f.final = schemas.Problemf(notice.Status, "%s", notice.Error)
		}
		return false // An event that was cut short comes again on the next connection, and so does a refusal.
	}
	switch {
	case event.Seq <= f.cursor: // a repeat, or a notice, which has no number
		return true
	case event.Seq > f.cursor+1:
		f.final = fmt.Errorf("events %d to %d of run %s are missing", f.cursor+1, event.Seq-1, f.run)
		return false
	}
	f.cursor = event.Seq
	if f.final = f.each(&event); f.final == nil && event.Type == schemas.EventEnd {
		f.final = errOver
	}
	return f.final == nil
}

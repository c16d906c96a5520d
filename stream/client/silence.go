package client

import (
	"io"
	"time"
)

// silenceGuard closes a body when one read has waited too long, as after a laptop's sleep.
// Time that the reader spends between reads does not count.
type silenceGuard struct {
	io.ReadCloser
	limit time.Duration
	timer *time.Timer
}

func closeOnSilence(body io.ReadCloser, limit time.Duration) io.ReadCloser {
	timer := time.AfterFunc(limit, func() { _ = body.Close() })
	return &silenceGuard{ReadCloser: body, limit: limit, timer: timer}
}

func (g *silenceGuard) Read(p []byte) (int, error) {
	g.timer.Reset(g.limit)
	defer g.timer.Stop()
	return g.ReadCloser.Read(p)
}

package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// patience is how long a request waits for its answer, where its context sets no deadline.
const patience = 30 * time.Second

// syncInterval bounds what a power cut can take. JetStream's own is two minutes.
// The archive waits for each sync, and output must be searchable within two seconds.
const syncInterval = 400 * time.Millisecond

func embed(ctx context.Context, dir string, syncAlways bool, log *serverLog) (*server.Server, error) {
	if dir == "" {
		return nil, errors.New("it needs a directory")
	}
	s, err := server.NewServer(&server.Options{
		ServerName: "runwall", DontListen: true, NoSigs: true,
		JetStream: true, StoreDir: dir, SyncInterval: syncInterval, SyncAlways: syncAlways,
		MaxPayload: MaxMessage, MaxPending: 256 << 20, WriteDeadline: patience,
		// Left alone, JetStream fixes its limit by what is free at the start. The log watches the disk itself.
		JetStreamMaxStore: 1 << 60, JetStreamMaxMemory: 1 << 30,
	})
	if err != nil {
		return nil, err
	}
	s.SetLogger(log, false, false)
	s.Start()
	for err == nil {
		if fatal := log.fatal.Load(); fatal != nil {
			err = *fatal
		} else if s.ReadyForConnections(100 * time.Millisecond) {
			return s, nil
		} else {
			err = ctx.Err()
		}
	}
	s.Shutdown()
	return nil, err
}

// serverLog passes on the embedded server's warnings and errors, and keeps the one that stopped it.
type serverLog struct {
	logger *slog.Logger
	fatal  atomic.Pointer[error]
	// broken is called when a stream has failed a write, which the server tells in no other way.
	broken func()
}

func (l *serverLog) Noticef(string, ...any) {}
func (l *serverLog) Debugf(string, ...any)  {}
func (l *serverLog) Tracef(string, ...any)  {}

func (l *serverLog) Warnf(format string, args ...any) {
	// After a crash each table says this, as it rebuilds an index.
	if text := fmt.Sprintf(format, args...); !strings.Contains(text, "TTL state is outdated") {
		l.logger.Warn("JetStream: " + text)
	}
}

func (l *serverLog) Errorf(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	l.logger.Error("JetStream: " + text)
	if strings.Contains(strings.ToLower(text), "critical write error") {
		l.broken()
	}
}

func (l *serverLog) Fatalf(format string, args ...any) {
	l.Errorf(format, args...)
	l.fatal.Store(new(fmt.Errorf(format, args...)))
}

//go:build linux

package clickhouse_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	driver "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runwall/runwall/stream/bus"
	"github.com/runwall/runwall/stream/clickhouse"
	"github.com/runwall/runwall/stream/libexec/libexectest"
)

func start(t *testing.T, dir string) *clickhouse.Child {
	t.Helper()
	child, err := clickhouse.Start(t.Context(), dir, libexectest.Dir(t), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { child.Close() })
	return child
}

func open(t *testing.T, options *driver.Options) *clickhouse.DB {
	t.Helper()
	db, err := clickhouse.Open(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func exec(t *testing.T, db *clickhouse.DB, statement string) {
	t.Helper()
	if err := db.Exec(t.Context(), statement); err != nil {
		t.Fatal(err)
	}
}

// wantAnswer asks again for as long as ClickHouse is away.
func wantAnswer(t *testing.T, db *clickhouse.DB, want, query string, args ...any) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for {
		got, err := clickhouse.Select(ctx, db, clickhouse.Value[string], query, args...)
		if errors.Is(err, clickhouse.ErrAway) && bus.Pause(ctx, 50*time.Millisecond) == nil {
			continue
		}
		if err != nil || strings.Join(got, ",") != want {
			t.Fatalf("%s: got %q, %v; want %q", query, got, err, want)
		}
		return
	}
}

func TestTheChildIsPrivateAndComesBack(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), strings.Repeat("a long path ", 20))
	child := start(t, dir)
	db := open(t, child.Options())
	exec(t, db, "INSERT INTO search_progress (tenant) SELECT 'kept'")

	if info, err := os.Stat(filepath.Join(dir, "socket")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("socket: %v, %v; want mode 0600", info, err)
	}
	ours, _ := os.Readlink("/proc/self/ns/net")
	if its, err := os.Readlink(fmt.Sprintf("/proc/%d/ns/net", child.PID())); err != nil || its == ours {
		t.Errorf("the child's network namespace is %s (%v), and ours %s", its, err, ours)
	}
	wantAnswer(t, db, "", "SELECT name FROM system.tables WHERE database = 'system' AND engine LIKE '%MergeTree'")

	if err := syscall.Kill(child.PID(), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	wantAnswer(t, db, "kept", "SELECT toString(tenant) FROM search_progress")
}

func TestASuccessorWaitsForTheDirectory(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := start(t, dir)
	exec(t, open(t, first.Options()), "INSERT INTO search_progress (tenant) SELECT 'kept'")
	pid := first.PID()
	time.AfterFunc(time.Second, func() { first.Close() })

	second := start(t, dir)
	if _, err := os.Stat(fmt.Sprintf("/proc/%d/fd/0", pid)); err == nil {
		t.Error("the second server answered while the first still ran")
	}
	wantAnswer(t, open(t, second.Options()), "kept", "SELECT toString(tenant) FROM search_progress")
}

func TestAMissingLibraryIsNamed(t *testing.T) {
	t.Parallel()
	libexec := t.TempDir()
	if err := os.Symlink(filepath.Join(libexectest.Dir(t), "runwall-clickhouse"), filepath.Join(libexec, "runwall-clickhouse")); err != nil {
		t.Fatal(err)
	}
	_, err := clickhouse.Start(t.Context(), t.TempDir(), libexec, slog.New(slog.DiscardHandler))
	if err == nil || !strings.Contains(err.Error(), "libchdb.so") {
		t.Errorf("got %v, want an error that names libchdb.so", err)
	}
}

func TestAServerByDSN(t *testing.T) {
	t.Parallel()
	child := start(t, t.TempDir())
	options, err := clickhouse.ParseDSN("clickhouse://history.test:9000/wall-two?compress=lz4")
	if err != nil {
		t.Fatal(err)
	}
	away := true
	options.DialContext = func(ctx context.Context, addr string) (net.Conn, error) {
		if away {
			return nil, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
		}
		return child.Options().DialContext(ctx, addr)
	}
	db := open(t, options)
	if err := db.Prepare(t.Context()); !errors.Is(err, clickhouse.ErrAway) {
		t.Fatalf("while it is away: got %v, want ErrAway", err)
	}
	away = false
	wantAnswer(t, db, "wall-two", "SELECT database FROM system.tables WHERE name = 'events' AND database != 'system'")

	t.Run("any bytes stay an argument", func(t *testing.T) {
		const odd = "'\\\x00\xff ? $1 {a:String} @b -- ;"
		wantAnswer(t, db, odd+odd, "SELECT concat(?, '', $1)", odd)
		wantAnswer(t, db, "", "SELECT ?", "")
	})
	t.Run("a migration can be repeated", func(t *testing.T) {
		exec(t, db, "TRUNCATE TABLE migrations")
		wantAnswer(t, open(t, options), "1", "SELECT toString(min(version)) FROM migrations")
	})
	t.Run("a newer schema is refused", func(t *testing.T) {
		exec(t, db, "INSERT INTO migrations (version) SELECT 999")
		err := open(t, options).Prepare(t.Context())
		if err == nil || errors.Is(err, clickhouse.ErrAway) || !strings.Contains(err.Error(), "has schema 999") {
			t.Errorf("got %v, want a refusal of schema 999", err)
		}
	})
}

func TestABadDSNDoesNotShowItsPassword(t *testing.T) {
	for _, dsn := range []string{"clickhouse://me:hunter2@bad host/", "http://me:hunter2@history.test", "hunter2"} {
		if _, err := clickhouse.ParseDSN(dsn); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want an error without the password", dsn, err)
		}
	}
}

// logLines is a log whose lines can be waited for. It drops what nobody has room for.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	select {
	case l <- string(line):
	default:
	}
	return len(line), nil
}

func TestAKilledChildLeavesOneShortLineInTheLog(t *testing.T) {
	t.Parallel()
	lines := make(logLines, 1)
	child, err := clickhouse.Start(t.Context(), t.TempDir(), libexectest.Dir(t), slog.New(slog.NewTextHandler(lines, nil)))
	if err != nil {
		t.Fatal(err)
	}
	defer child.Close()
	exec(t, open(t, child.Options()), "SELECT 1")
	if err := syscall.Kill(child.PID(), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if line := <-lines; !strings.Contains(line, "killed") || strings.Contains(line, "<Trace>") || strings.Contains(line, "<Debug>") {
		t.Errorf("the log has %s", line)
	}
}

package bus

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

func TestEmbeddedServerSyncsAndOpensNoPort(t *testing.T) {
	for _, always := range []bool{false, true} {
		b, err := Start(t.Context(), Config{Dir: t.TempDir(), SyncAlways: always})
		if err != nil {
			t.Fatal(err)
		}
		if got := b.embedded.JetStreamConfig(); got.SyncInterval > time.Second || got.SyncAlways != always {
			t.Errorf("syncs every %v, always %t; want 1s, %t", got.SyncInterval, got.SyncAlways, always)
		}
		if addr := b.embedded.Addr(); addr != nil {
			t.Errorf("listens on %v", addr)
		}
		b.Close()
	}
}

func TestStartNamesADirectoryThatIsNone(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Start(t.Context(), Config{Dir: file}); err == nil || !strings.Contains(err.Error(), file) {
		t.Errorf("got %v, want an error that names %s", err, file)
	}
}

func TestOutsideServerMustTakeLargeMessages(t *testing.T) {
	outside, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true})
	if err != nil {
		t.Fatal(err)
	}
	outside.Start()
	defer outside.Shutdown()
	if !outside.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	if _, err := Start(t.Context(), Config{URL: outside.ClientURL()}); err == nil || !strings.Contains(err.Error(), "max_payload") {
		t.Errorf("got %v, want an error that names max_payload", err)
	}
}

package servertest

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
)

var shared struct {
	mu      sync.Mutex
	server  *Server // guarded by mu
	tenants atomic.Int64
}

// Shared returns the one server that a package's tests share. It allows mounts from the temporary
// folder and connections to loopback. Nobody may restart it, and TestMain must call Main.
func Shared(t testing.TB) *Server {
	t.Helper()
	shared.mu.Lock()
	defer shared.mu.Unlock()
	if shared.server == nil {
		shared.server = newServer(t, []string{"--allow-mount", os.TempDir(), "--allow-private", "127.0.0.0/8"})
		shared.server.Start(t)
	}
	if shared.server.Client == nil {
		t.Fatalf("the shared server did not start:\n%s", shared.server.Log())
	}
	return shared.server
}

// NewTenant returns the owner of a new, empty tenant on the shared server.
func NewTenant(t testing.TB) *User {
	t.Helper()
	return Shared(t).NewTenant(t)
}

// NewTenant returns the owner of a new, empty tenant.
func (s *Server) NewTenant(t testing.TB) *User {
	t.Helper()
	return s.As(t, s.Must(t, "tenant", "create", fmt.Sprintf("team-%d", shared.tenants.Add(1))))
}

// Main runs a package's tests, ends the shared server, and returns the status to exit with.
func Main(m *testing.M) int {
	status := m.Run()
	if shared.server != nil {
		if err := shared.server.destroy(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
	}
	return status
}

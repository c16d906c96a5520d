//go:build linux

package main

import (
	"debug/buildinfo"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runwall/runwall/stream/libexec/libexectest"
)

// Each sandbox and each tool call pays for what the guest's packages do at their start. The NATS server
// also sets a timer there, which would wake every idle sandbox once a second.
func TestTheGuestLinksNoServer(t *testing.T) {
	built, err := buildinfo.ReadFile(filepath.Join(libexectest.Dir(t), "runwall-guest"))
	if err != nil || len(built.Deps) == 0 {
		t.Fatalf("the guest names no modules: %v", err)
	}
	for _, module := range built.Deps {
		for _, unwanted := range []string{"github.com/nats-io/", "github.com/ClickHouse/", "gvisor.dev/", "gocloud.dev"} {
			if strings.HasPrefix(module.Path, unwanted) {
				t.Errorf("the guest links %s: `go list -deps ./cmd/runwall-guest` shows by which way", module.Path)
			}
		}
	}
}

package main

import (
	"runtime/debug"
	"strings"
	"testing"
)

// Each command, and so the start of each run, pays for what the client's packages do at their start.
func TestTheClientLinksNoServer(t *testing.T) {
	built, ok := debug.ReadBuildInfo()
	if !ok || len(built.Deps) == 0 {
		t.Fatal("the program names no modules")
	}
	for _, module := range built.Deps {
		for _, unwanted := range []string{"github.com/nats-io/", "github.com/ClickHouse/", "github.com/gofiber/", "gvisor.dev/", "gocloud.dev"} {
			if strings.HasPrefix(module.Path, unwanted) {
				t.Errorf("the client links %s: `go list -deps ./cmd/runwall` shows by which way", module.Path)
			}
		}
	}
}

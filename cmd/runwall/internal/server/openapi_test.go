//go:build linux

package server

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/runwall/runwall/stream/libexec/libexectest"
	"github.com/runwall/runwall/wall/openapi"
)

var update = flag.Bool("update", false, "write schemas/openapi.json")

func TestOpenAPIFileMatchesTheRoutes(t *testing.T) {
	dir := filepath.Join(libexectest.Checkout(t), "schemas")
	routes := new(server).routes()
	for _, r := range routes {
		if r.Summary == "" {
			t.Errorf("%s %s has no summary", r.Method, r.Path)
		}
	}
	want, err := openapi.Describe(routes, dir)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "openapi.json")
	if *update {
		if err := os.WriteFile(path, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Errorf("run `./task generate`; the file differs from the routes (-routes +file):\n%s", diff)
	}
}

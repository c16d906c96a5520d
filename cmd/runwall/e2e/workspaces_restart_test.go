package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/runwall/runwall/cmd/runwall/internal/servertest"
	"github.com/runwall/runwall/schemas"
)

func TestAWorkspaceOutlivesItsServerAndItsFilesItsSandbox(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "reached") }))
	defer site.Close()
	server := servertest.Start(t, "--allow-private", "127.0.0.1", "--warm", "0")
	sizes := servertest.JSON[[]schemas.WorkspaceSize](t, server.User, "workspace", "sizes", "--json", "tiny=1/512MiB/1GiB", "vast=1024/4TiB/1GiB")
	if len(sizes) != 2 || !sizes[0].Available || sizes[1].Available {
		t.Errorf("the sizes are %+v", sizes)
	}
	b := newBench(t, server.User, "lasting", "--allow", site.URL)
	b.refuses(t, "unavailable", "workspace", "create", "w", "--size", "vast")
	sandbox := b.show(t).Sandbox
	counting := b.start(t, "echo ready; i=0; until [ -e enough ]; do echo $((i += 1)); sleep 0.02; done; echo $i > count")

	server.Kill(t)
	server.Start(t)
	b.expect(t, "touch enough; curl -s "+site.URL, "reached")
	b.expect(t, "curl -s "+site.URL+" || echo sealed", "sealed", "--class", "sealed")
	if got := b.Wait(t, counting); got.Status != schemas.StatusCompleted || b.show(t).Sandbox != sandbox {
		t.Fatalf("the run is %s, in %+v", got.Ending(), b.show(t))
	}
	b.expect(t, "echo ready; seq $(cat count)", b.Must(t, "export", string(counting), "--format", "raw"))

	doomed := b.start(t, "echo ready; sleep 600")
	text, err := os.ReadFile(filepath.Join(server.Data, "runner", "workspaces", "sandboxes", sandbox, "pid"))
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || pid <= 1 || syscall.Kill(pid, syscall.SIGKILL) != nil {
		t.Fatalf("cannot kill the sandbox %q: %v", text, err)
	}
	if w, run := b.await(t, schemas.WorkspaceFailed), b.Wait(t, doomed); !w.Resumable || run.Reason != schemas.ReasonLost {
		t.Errorf("the workspace is %+v, and its run %s", w, run.Ending())
	}
	b.Must(t, "workspace", "resume", b.id)
	b.expect(t, "ls", "count\nenough")

	b.Must(t, "workspace", "stop", b.id, "--yes", "--no-snapshot")
	if left, _ := filepath.Glob(filepath.Join(server.Data, "runner", "workspaces", "*", "*", "*")); len(left) > 0 {
		t.Errorf("a stopped workspace has left %v", left)
	}
}

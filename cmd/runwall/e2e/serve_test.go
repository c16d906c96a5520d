package e2e

import (
	"bytes"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runwall/runwall/cmd/runwall/internal/servertest"
	"github.com/runwall/runwall/schemas"
)

func TestAServerKeepsItsPeopleAndRunsThroughARestart(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	if info, err := os.Stat(filepath.Join(s.Data, "owner.token")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("owner.token: %v, %v", info, err)
	}
	servertest.Eventually(t, "a sign-in link is printed", func() bool { return strings.Contains(s.Log(), "Sign in: "+s.URL+"/signin?code=") })
	if second := s.Try(t, "serve", "--data", s.Data, "--listen", "127.0.0.1:0"); second.Code == 0 || !strings.Contains(second.Stderr, "another `runwall serve`") {
		t.Errorf("a second server: got %+v", second)
	}
	viewer := s.WithRole(t, schemas.RoleViewer)
	cookie := sessionCookie(t, openLink(t, s.User, s.Must(t, "open", "--print")))
	run := s.Wait(t, s.Detach(t, "--", "echo", "before"))

	s.Restart(t)

	if got := viewer.Must(t, "tail", run.ID.Short()); got != "before" {
		t.Errorf("tail: got %q", got)
	}
	if me := s.As(t, "").HTTP(t, http.MethodGet, "/api/v1/me", "", "Cookie", cookie); me.Status != http.StatusOK {
		t.Errorf("the browser's sign-in: got %d", me.Status)
	}
	local := s.Command(t, "ls")
	local.Env = []string{"RUNWALL_DATA=" + s.Data}
	if output, err := local.CombinedOutput(); err != nil || !bytes.Contains(output, []byte(run.ID.Short())) {
		t.Errorf("ls by owner.token: %v\n%s", err, output)
	}

	s.Stop(t)
	_, session, _ := strings.Cut(cookie, "=")
	err := filepath.WalkDir(s.Data, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		if info, err := entry.Info(); err != nil || info.Size() > 64<<20 {
			return err // A sandbox's sparse disk.
		}
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(viewer.Token)) || bytes.Contains(data, []byte(session)) {
			t.Errorf("%s holds a credential in the clear", path)
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestANewerDataDirectoryIsRefused(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	if err := os.WriteFile(filepath.Join(data, "format"), []byte("999\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	got := servertest.Shared(t).Try(t, "serve", "--data", data, "--listen", "127.0.0.1:0")
	if got.Code == 0 || !strings.Contains(got.Stderr, "format 999") || !strings.Contains(got.Stderr, "newer version") {
		t.Errorf("got %+v", got)
	}
}

func TestBadRequestsAreRefusedByTheirCause(t *testing.T) {
	t.Parallel()
	owner := servertest.NewTenant(t)
	for body, want := range map[string]string{
		``:                                     "needs a JSON body",
		`{"command":["true"]`:                  "not JSON",
		`["true"]`:                             "must be a JSON object",
		`{"command":"true"}`:                   `\"command\" has the wrong type: want an array`,
		`{"command":["true"],"memroy":"1GiB"}`: `unknown key \"memroy\"`,
		`{"command":["true"],"memory":"much"}`: `memory: \"much\" is not a size`,
		`{"command":["true"],"tenant":"default"}`: `unknown key \"tenant\"`,
	} {
		if got := owner.HTTP(t, http.MethodPost, "/api/v1/runs", body); got.Status != http.StatusBadRequest || !strings.Contains(got.Body, want) {
			t.Errorf("%s: got %d %s, want 400 with %s", body, got.Status, got.Body, want)
		}
	}
	if got := owner.HTTP(t, http.MethodPost, "/api/v1/runs", strings.Repeat(" ", 2<<20+1)); got.Status != http.StatusRequestEntityTooLarge {
		t.Errorf("a large body: got %d %s", got.Status, got.Body)
	}
	if got := owner.HTTP(t, http.MethodPost, "/api/v1/runs", "\ufeff{\"name\":\"x\",\r\n\"external\":true}\r\n"); got.Status != http.StatusCreated {
		t.Errorf("a body as Windows saves it: got %d %s", got.Status, got.Body)
	}
	for _, query := range []string{"status=done", "since=yesterday", "limit=0", "page=nonsense", "label=x"} {
		if got := owner.HTTP(t, http.MethodGet, "/api/v1/runs?"+query, ""); got.Status != http.StatusBadRequest {
			t.Errorf("?%s: got %d %s", query, got.Status, got.Body)
		}
	}
}

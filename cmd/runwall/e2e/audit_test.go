//go:build linux

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/runwall/runwall/cmd/runwall/internal/servertest"
	"github.com/runwall/runwall/schemas"
)

// recordOf returns a run's record, an entry on each line: "refused open /usr/x (write: permission denied) x1".
func recordOf(t *testing.T, u *servertest.User, id schemas.RunID) string {
	t.Helper()
	var lines strings.Builder
	for _, e := range servertest.JSON[[]schemas.AuditEntry](t, u, "audit", id.Short()) {
		fmt.Fprintf(&lines, "%s %s %s (%s) x%d\n", map[bool]string{true: "allowed", false: "refused"}[e.Allowed], e.Action, e.Target, e.Detail, e.Count)
	}
	return lines.String()
}

func wantInRecord(t *testing.T, record string, entries ...string) {
	t.Helper()
	for _, entry := range entries {
		if !strings.Contains(record, entry) {
			t.Errorf("the record lacks %q:\n%s", entry, record)
		}
	}
}

func TestTheRecordHasWhatARunTried(t *testing.T) {
	t.Parallel()
	u := servertest.NewTenant(t)
	id := u.Detach(t, inShell(`
		echo one > mine; echo two > mine; echo three > /usr/theirs; cat /etc/hosts ../etc/passwd > /dev/null
		bash -c 'echo > /dev/tcp/127.0.0.1/9'
		ODD=$(printf '\377') uname
		mkdir out; for i in $(seq 3000); do : > out/$i; done
		runwall-guest tool -- touch by-tool; runwall-guest tool -- touch by-tool`, "--code-execution", "--env", "PLAIN=only-in-the-environment")...)
	run := u.Wait(t, id)
	record := recordOf(t, u, id)
	wantInRecord(t, record,
		"bin/cat /etc/hosts ../etc/passwd () x1", "allowed open /work/mine (write) x2", "refused open /usr/theirs (write: ",
		"allowed open /etc/passwd (read above /work) x1", "allowed connect 127.0.0.1:9 (inside the sandbox: connection refused)",
		"allowed exec uname (gVisor gave no more than its name", "allowed open /work/out/1 (write) x1", "allowed tool touch by-tool () x2")
	for _, unwanted := range []string{"open /etc/hosts", "/dev/null (", "only-in-the-environment", " gap ", "open /work/by-tool"} {
		if strings.Contains(record, unwanted) {
			t.Errorf("the record has %q:\n%s", unwanted, record)
		}
	}
	entries, written := servertest.JSON[[]schemas.AuditEntry](t, u, "audit", string(id)), 0
	for _, e := range entries {
		if strings.HasPrefix(e.Target, "/work/out/") {
			written += e.Count
		}
	}
	if written != 3000 || len(entries) > 100 || run.Refusals != 1 {
		t.Errorf("got %d of 3000 writes in %d entries, and %d refusals, want 1:\n%s", written, len(entries), run.Refusals, record)
	}
	if last := entries[len(entries)-1]; last.Offset <= entries[0].Offset || last.Offset > run.Offset(*run.EndedAt) {
		t.Errorf("the entries lie from %g to %g s, in a run of %g", entries[0].Offset, last.Offset, run.Offset(*run.EndedAt))
	}
	tools := servertest.JSON[[]schemas.Run](t, u, "ls", "--parent", string(id))
	wantInRecord(t, recordOf(t, u, tools[0].ID), "bin/touch by-tool () x1", "allowed open /work/by-tool (write) x1")
}

// awaitMark follows a run from a cursor to the event that sets a mark with why in its reason or, if why is empty, clears it.
func awaitMark(t *testing.T, u *servertest.User, id schemas.RunID, after schemas.Cursor, need schemas.Need, why string) (at schemas.Cursor) {
	t.Helper()
	err := u.Client.Follow(servertest.Context(t), id, after, func(e *schemas.Event) error {
		if mark := e.Attention; mark != nil && mark.Need == need && (mark.Why == "") == (why == "") && strings.Contains(mark.Why, why) {
			at = e.Seq
			return io.EOF
		}
		return nil
	})
	if at == 0 {
		t.Fatalf("the mark %s never said %q after event %d: %v", need, why, after, err)
	}
	return at
}

func TestMarksComeAndGoAndARestartLeavesAHole(t *testing.T) {
	t.Parallel()
	open := make(chan struct{})
	gate := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-open:
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(gate.Close)
	s := servertest.Start(t, "--stuck-after", "1s", "--warm", "0", "--allow-private", "127.0.0.1")
	id := s.Detach(t, inShell(`
		for i in 1 2 3; do runwall-guest tool -- false; done
		runwall-guest tool -- touch /usr/1 /usr/2 /usr/3 /usr/4 /usr/5
		until curl -fs `+gate.URL+`; do :; done
		touch after-the-restart; while echo again; do sleep 0.1; done`, "--code-execution", "--allow", gate.URL)...)
	waiting := s.Detach(t, "--", "runwall-guest", "ask", "Is anybody there?")

	looping := awaitMark(t, s.User, id, 0, schemas.NeedLooping, "failed 3 times (false")
	awaitMark(t, s.User, id, looping, schemas.NeedLooping, "")
	walled := awaitMark(t, s.User, id, 0, schemas.NeedAtTheWall, "/usr/5")
	awaitMark(t, s.User, id, walled, schemas.NeedAtTheWall, "")
	stuck := awaitMark(t, s.User, id, walled, schemas.NeedStuck, "no output and no CPU")
	if marks := servertest.JSON[schemas.Run](t, s.User, "show", string(waiting)).Attention; len(marks) > 1 {
		t.Errorf("a run that waits for an answer has the marks %v", marks)
	}

	s.Kill(t)
	s.Start(t)
	close(open)
	s.WaitForText(t, id, "again")
	awaitMark(t, s.User, id, stuck, schemas.NeedStuck, "")
	s.Must(t, "stop", string(id))
	s.Wait(t, id)
	wantInRecord(t, recordOf(t, s.User, id), "allowed tool false () x3", "allowed request "+gate.Listener.Addr().String()+" (GET)",
		"gap what the run tried while its runner was away", "allowed open /work/after-the-restart (write) x1")
}

func TestRunsInOneWorkspaceEachHaveTheirOwnRecord(t *testing.T) {
	t.Parallel()
	u := servertest.NewTenant(t)
	workspace := u.Must(t, "workspace", "create", "shared")
	start := func(mine, theirs string) schemas.RunID {
		script := `env -i touch "$0"; until [ -e "$1" ]; do sleep 0.1; done; : > "$0.done"`
		return schemas.RunID(u.Must(t, "workspace", "exec", workspace, "--detach", "--", "sh", "-c", script, mine, theirs))
	}
	for name, id := range map[string]schemas.RunID{"one": start("one", "two"), "two": start("two", "one")} {
		u.Wait(t, id)
		record := recordOf(t, u, id)
		wantInRecord(t, record, "bin/touch "+name+" () x1", "open /work/"+name+" (write) x1", "open /work/"+name+".done (write) x1")
		if strings.Count(record, " open ") != 2 || strings.Contains(record, "runwall-guest") {
			t.Errorf("the record of %s has what others did:\n%s", name, record)
		}
	}
	u.Must(t, "workspace", "stop", workspace, "--yes", "--no-snapshot")
}

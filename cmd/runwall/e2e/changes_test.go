//go:build linux

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/runwall/runwall/cmd/runwall/internal/servertest"
	"github.com/runwall/runwall/schemas"
)

const (
	firstCommit = `git init -q -b main; git add -A; git commit -qm first`
	// oddFolder and oddEdits hold every kind of file and change that has a rule of its own.
	oddFolder = `mkdir -p dir/sub to-file gone/deep; seq 400 >long; printf 'a\r\nb\r\n' >crlf; printf 'a\nb' >no-newline; : >empty; : >fills
		printf '\0\1\2' >binary; printf '\0x' >binary-gone; echo 1 >script; echo moved >old-name; echo 2 >to-link; ln -s long link; ln -s long was-link
		echo 3 >to-folder; echo 4 >to-file/f; echo 5 >gone/deep/f; echo 6 >dir/sub/f; echo 7 >empties; echo same >same-size; printf 'caf\351\n' >latin1`
	oddEdits = `sed -i '0~3s/$/x/' long; printf 'a\r\nc\r\n' >crlf; printf 'a\nc' >no-newline; rm empty binary-gone; : >new-empty; echo 1 >fills; : >empties
		seq 3000 | tr '\n' '\0' >binary; chmod +x script; mv old-name dir/new-name; ln -sf crlf to-link; ln -sf /etc/passwd link; rm was-link; echo 8 >was-link
		rm to-folder; mkdir to-folder; echo 9 >to-folder/f; rm -r to-file gone; echo 10 >to-file; printf 'th\351\n' >latin1
		touch -r same-size time; echo SAME >same-size; touch -r time same-size; rm time
		echo 11 >'a b "c" \d'; echo 12 >"$(printf 'caf\351\n\t-x')"; echo 13 >日本語; echo -- >./-n; printf '\0' >'bin ary'`
)

// onHost runs a script in a folder of the test's.
func onHost(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", "umask 022; "+script)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_AUTHOR_NAME=n", "GIT_AUTHOR_EMAIL=e", "GIT_COMMITTER_NAME=n", "GIT_COMMITTER_EMAIL=e")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%.200s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func folderMadeBy(t *testing.T, scripts ...string) string {
	t.Helper()
	dir := t.TempDir()
	onHost(t, dir, strings.Join(scripts, "\n"))
	return dir
}

func wantSameFolder(t *testing.T, what, got, want string) {
	t.Helper()
	const listing = `find . -mindepth 1 -path ./.git -prune -o -printf '%p %y %m %l\n' | LC_ALL=C sort
		find . -path ./.git -prune -o -type f -print0 | LC_ALL=C sort -z | xargs -0r cksum`
	if diff := cmp.Diff(strings.Split(onHost(t, want, listing), "\n"), strings.Split(onHost(t, got, listing), "\n")); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func endedShell(t *testing.T, u *servertest.User, script string, flags ...string) string {
	t.Helper()
	return string(u.Wait(t, u.Detach(t, inShell(script, flags...)...)).ID)
}

func wantChanges(t *testing.T, u *servertest.User, id, want string) schemas.Changes {
	t.Helper()
	changes := servertest.JSON[schemas.Changes](t, u, "changes", id)
	var got []string
	for _, file := range changes.Files {
		got = append(got, string(file.Status)+" "+string(file.Path))
	}
	if strings.Join(got, ", ") != want || changes.Note != "" {
		t.Errorf("got the changes %q %s, want %q; the run: %s", got, changes.Note, want, u.Must(t, "show", id))
	}
	return changes
}

func wantRefusal(t *testing.T, got servertest.Result, part string) {
	t.Helper()
	if got.Code == 0 || !strings.Contains(got.Stderr, part) {
		t.Errorf("got %+v, want a refusal with %q", got, part)
	}
}

// withOwnState keeps what apply notes out of the home of whoever runs the tests.
func withOwnState(t *testing.T, u *servertest.User) *servertest.User {
	t.Helper()
	dir := t.TempDir()
	own := *u
	own.Program = filepath.Join(dir, "program")
	onHost(t, dir, `printf '#!/bin/sh\nXDG_STATE_HOME=%s exec %s "$@"\n' "$PWD" '`+u.Program+`' >program; chmod +x program`)
	return &own
}

func TestChangesLeaveByApplyAndByPatch(t *testing.T) {
	t.Parallel()
	u := withOwnState(t, servertest.NewTenant(t))
	dir, before, after := folderMadeBy(t, oddFolder), folderMadeBy(t, oddFolder), folderMadeBy(t, oddFolder, oddEdits)
	id := endedShell(t, u, "umask 022; "+oddEdits, "--copy", dir)
	wantRefusal(t, u.Try(t, "apply", id, dir), "--yes")
	wantRefusal(t, withOwnState(t, servertest.Shared(t).As(t, u.Must(t, "token", "create", "--role", "viewer"))).Try(t, "apply", id, dir, "--yes"), "may not")
	wantRefusal(t, u.Try(t, "apply", id, dir, "nothing", "--yes"), "not among the changes")
	wantSameFolder(t, "without approval", dir, before)
	for _, line := range []string{"old-name -> dir/new-name", "+133 -133", "mode 644 -> 755", `"caf\xe9\n\t-x"`} {
		if list := u.Must(t, "changes", id); !strings.Contains(list, line) {
			t.Errorf("the list lacks %q:\n%s", line, list)
		}
	}

	patched, patch := folderMadeBy(t, oddFolder), filepath.Join(t.TempDir(), "patch")
	if err := os.WriteFile(patch, []byte(u.Try(t, "changes", id, "--patch").Stdout), 0o600); err != nil {
		t.Fatal(err)
	}
	onHost(t, patched, "git apply "+patch)
	wantSameFolder(t, "git apply", patched, after)

	u.Must(t, "apply", id, dir, "crlf", "dir", "--yes")
	wantSameFolder(t, "some files", dir, folderMadeBy(t, oddFolder, `printf 'a\r\nc\r\n' >crlf; mv old-name dir/new-name`))
	for range 2 {
		u.Must(t, "apply", id[:8], dir, "--yes")
		wantSameFolder(t, "all files", dir, after)
	}
	onHost(t, dir, "echo mine >fills")
	wantRefusal(t, u.Try(t, "revert", id, dir, "--yes"), "fills has changed meanwhile")
	onHost(t, dir, "echo 1 >fills")
	u.Must(t, "revert", id[:8], dir, "--yes")
	wantSameFolder(t, "revert", dir, before)
	wantRefusal(t, u.Try(t, "revert", id, dir, "--yes"), "no changes of run")

	approvals := servertest.JSON[schemas.Changes](t, u, "changes", id).Approvals
	if len(approvals) != 3 || len(approvals[0].Files) != 2 || approvals[0].User == "" || !strings.HasSuffix(approvals[0].Target, dir) || approvals[2].Action != schemas.ApprovalRevert {
		t.Errorf("got the approvals %+v", approvals)
	}

	outside := folderMadeBy(t, "mkdir sub; echo 6 >sub/f")
	for meanwhile, refusal := range map[string]string{
		"echo mine >>long":                     "long has changed meanwhile",
		"echo mine >new-empty":                 "new-empty has changed meanwhile",
		"echo mine >to-file/mine":              "still holds to-file/mine",
		"rm -r dir; ln -s " + outside + " dir": "beneath the link dir",
	} {
		edited := folderMadeBy(t, oddFolder, meanwhile)
		wantRefusal(t, u.Try(t, "apply", id, edited, "--yes"), refusal)
		wantSameFolder(t, meanwhile, edited, folderMadeBy(t, oddFolder, meanwhile))
	}
	wantSameFolder(t, "behind the link", outside, folderMadeBy(t, "mkdir sub; echo 6 >sub/f"))

	u.Must(t, "delete", id, "--yes")
	if left := onHost(t, servertest.Shared(t).Data, "find blobs/runs/*/"+id+" -type f 2>/dev/null || true"); left != "" {
		t.Errorf("the deleted run leaves %s", left)
	}
}

func TestChangesAreKeptHoweverARunEnds(t *testing.T) {
	t.Parallel()
	u := servertest.NewTenant(t)
	repo := folderMadeBy(t, `mkdir sub; echo 1 >a; printf 'deps/\n*.log\n' >.gitignore; echo '!keep.log' >sub/.gitignore; mkdir deps; echo 2 >deps/x
		echo 3 >tracked.log; git init -q; git add -f tracked.log`, firstCommit)
	for script, want := range map[string]string{
		"git status":           "",
		"echo >>a; exit 3":     "modified a",
		"echo >>a; kill -9 $$": "modified a",
		"rm -rf .git; echo a >>.gitignore; echo >>a": "modified .gitignore, modified a",
		"rm -rf /work": "deleted .gitignore, deleted a, deleted sub/.gitignore, deleted tracked.log",
		"echo >>deps/x; echo >deps/y; echo >new.log; echo >sub/keep.log; echo >>tracked.log; mkfifo pipe": "added sub/keep.log, modified tracked.log",
	} {
		wantChanges(t, u, endedShell(t, u, script, "--copy", repo), want)
	}
	wantChanges(t, u, endedShell(t, u, "echo >new; sleep 100", "--timeout", "3s"), "added new")
	wantChanges(t, u, endedShell(t, u, "echo >new; tail /dev/zero", "--memory", "64MiB"), "added new")
	wantChanges(t, u, endedShell(t, u, "true"), "")
	if huge := wantChanges(t, u, endedShell(t, u, "truncate -s 5G huge"), "added huge"); len(huge.Files) != 1 || !huge.Files[0].Omitted {
		t.Errorf("got %+v", huge)
	}

	stopped := u.Detach(t, inShell("echo >>a; git commit -qam 'Add a line'; echo ready; sleep 100", "--copy", repo)...)
	u.WaitForText(t, stopped, "ready")
	wantRefusal(t, u.Try(t, "changes", string(stopped)), "still running")
	u.Must(t, "stop", string(stopped))
	u.Wait(t, stopped)
	if commits := wantChanges(t, u, string(stopped), "modified a").Commits; len(commits) != 1 || commits[0].Subject != "Add a line" {
		t.Errorf("got the commits %+v", commits)
	}
}

func TestChangesHoldNoSecret(t *testing.T) {
	t.Parallel()
	const secret = "correct-horse-battery"
	u := withOwnState(t, servertest.NewTenant(t))
	feedOK(t, u, secret, "secret", "set", "KEY")
	dir := folderMadeBy(t, "echo key="+secret+" >was")
	id := endedShell(t, u, `{ seq 12772; echo $KEY; } >leak; ln -s $KEY link; echo >name-$KEY; echo key= >was; echo AKIAIOSFODNN7EXAMPLE >fixture`, "--copy", dir, "--secret", "KEY")
	wantChanges(t, u, id, "added fixture, added leak, added link, added name-[masked KEY], modified was")
	all := "?path=leak&path=link&path=was&path=name-%5Bmasked+KEY%5D"
	for _, route := range []string{"", "/diff?path=leak", "/diff?path=was", "/patch" + all, "/files" + all} {
		if got := u.HTTP(t, "GET", "/api/v1/runs/"+id+"/changes"+route, ""); strings.Contains(got.Body, secret) || !strings.Contains(got.Body, "[masked KEY]") {
			t.Errorf("%s: got %d %.300q", route, got.Status, got.Body)
		}
	}
	if got := u.Try(t, "apply", id, dir, "--yes"); !strings.Contains(got.Stderr, "left out leak, which held a secret") {
		t.Errorf("got %+v", got)
	}
	wantSameFolder(t, "apply", dir, folderMadeBy(t, "echo key= >was; echo AKIAIOSFODNN7EXAMPLE >fixture"))
}

func TestChangesOutliveTheServer(t *testing.T) {
	t.Parallel()
	g := gates{t.TempDir()}
	s := servertest.Start(t, "--allow-mount", g.dir)
	id := g.start(t, s.User, "echo ready; await away; echo 2 >a; touch done", "--copy", folderMadeBy(t, "echo 1 >a; echo 1 >b"))
	s.Kill(t)
	g.open(t, "away")
	awaitWorkFile(t, s, "done")
	s.Start(t)
	s.Wait(t, id)
	wantChanges(t, s.User, string(id), "modified a, added done")

	// This server allows neither loopback nor the folder.
	source := folderMadeBy(t, "echo 1 >a", firstCommit)
	wantRefusal(t, s.Try(t, "run", "--repo", source, "--", "true"), "--allow-mount")
	wantRefusal(t, s.Try(t, "run", "--repo", s.URL+"/shop.git", "--", "true"), "--allow-private")
}

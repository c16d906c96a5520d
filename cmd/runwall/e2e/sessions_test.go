package e2e

import (
	"encoding/json/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/runwall/runwall/cmd/runwall/internal/servertest"
	"github.com/runwall/runwall/schemas"
)

// obeys is an agent that does what it is told, in the shell. It speaks as Claude Code does, and keeps a diary in its home folder.
const obeys = `
thread=${RUNWALL_THREAD:-thread-$(od -An -N4 -tx4 /dev/urandom | tr -d ' ')}
line() { printf '{"session_id":"%s",%s}\n' "$thread" "$1"; }
block() { line "\"type\":\"$1\",\"message\":{\"content\":[$2]}"; }
say() { block assistant "{\"type\":\"text\",\"text\":\"$*\"}"; }
line '"type":"system","subtype":"init","model":"scripted"'
printf x >>~/diary
case $1 in "Your workspace is ready"* | "You were interrupted"*) . ~/next ;; *) eval "$1" ;; esac
line '"type":"result","subtype":"success","num_turns":1,"total_cost_usd":0.25,"usage":{"input_tokens":7,"output_tokens":3}'
`

// tenantWithAssistant returns the owner of a new tenant, whose default assistant is obeys.
func tenantWithAssistant(t *testing.T, server *servertest.Server) *servertest.User {
	t.Helper()
	owner := server.NewTenant(t)
	def := schemas.AgentDefinition{Name: "obeys", Command: []string{"sh", "-c", obeys, "sh", schemas.PromptPlaceholder}}
	if _, err := owner.Client.SaveAgent(t.Context(), def); err != nil {
		t.Fatal(err)
	}
	owner.Must(t, "session", "assistant", def.Name)
	return owner
}

func wantAnswer(t *testing.T, u *servertest.User, session, message, want string, flags ...string) {
	t.Helper()
	if got := u.Must(t, append([]string{"session", "send", session, message}, flags...)...); !strings.Contains(got, want) {
		t.Fatalf("the answer to %q lacks %q:\n%s", message, want, got)
	}
}

func sessionOf(t *testing.T, u *servertest.User, id string) schemas.Session {
	t.Helper()
	return servertest.JSON[schemas.Session](t, u, "session", "show", id)
}

func TestASessionRemembersWithAndWithoutItsWorkspace(t *testing.T) {
	t.Parallel()
	owner := tenantWithAssistant(t, servertest.Shared(t))
	id := owner.Must(t, "session", "start", "--project", "default")

	wantAnswer(t, owner, id, `say "$(cat ~/diary) $(runwall-guest tool -- true 2>&1 | cut -c1-60)"`, "code execution is off")
	if got := owner.Try(t, "session", "send", id, `say "diary $(cat ~/diary)."`); !strings.Contains(got.Stdout, "diary xx.") || got.Stderr != "" {
		t.Fatalf("want the answer, and no advice that is meant for a plain run: got %+v", got)
	}
	if s := sessionOf(t, owner, id); s.Workspace != "" || s.Status != schemas.SessionIdle || !strings.HasPrefix(s.Title, "say") {
		t.Fatalf("want an idle session with a title and no workspace, got %+v", s)
	}

	// The agent asks for a workspace, and is told to carry on in it.
	wantAnswer(t, owner, id, `echo 'runwall-guest tool -- sh -c "echo made >f"; say "diary $(cat ~/diary f | tr -d "\n")."' >~/next
		runwall-guest tool --saved start_workspace >/dev/null`, "diary xxxxmade.")
	workspace := sessionOf(t, owner, id).Workspace
	if got := owner.Must(t, "workspace", "exec", workspace, "--", "sh", "-c", "cat f; find ~ -name diary"); got != "made" {
		t.Errorf("want the file, and no thread, in the workspace: got %q", got)
	}

	// A stop interrupts a message, which carries on at the next, and that wakes the workspace.
	cut := owner.Must(t, "session", "send", id, "--detach", `echo 'echo again >>f' >~/next; say asleep; sleep 600`)
	owner.WaitForText(t, schemas.RunID(cut), `"text":"asleep"`)
	owner.Must(t, "workspace", "stop", workspace, "--yes")
	servertest.Eventually(t, "the session to pause", func() bool { return sessionOf(t, owner, id).Status == schemas.SessionPaused })
	wantAnswer(t, owner, id, `say "diary $(cat ~/diary f | tr -d "\n")."`, "diary xxxxxxxmadeagain.")

	owner.Must(t, "workspace", "stop", workspace, "--yes", "--no-snapshot")
	if got := owner.Try(t, "session", "send", id, "true"); sessionOf(t, owner, id).Status != schemas.SessionEnded || !strings.Contains(got.Stderr, "has ended") {
		t.Errorf("want an ended session that takes no message, got %+v", got)
	}
	messages := servertest.JSON[[]schemas.Message](t, owner, "session", "log", id)
	if len(messages) != 7 || !messages[3].Automatic || !messages[5].Automatic || messages[4].Summary.Status == schemas.StatusCompleted {
		t.Fatalf("want seven messages, of which the fourth and the sixth carry on: got %+v", messages)
	}
	for i, m := range messages {
		if run := m.Summary; run.Session != id || run.Project != "default" || run.Thread != messages[0].Summary.Thread || (run.Workspace != "") != (i >= 3) {
			t.Errorf("message %d ran as %+v", i+1, run)
		}
	}
}

func TestConversationsWorkAtOnceAndTheirMessagesInTurn(t *testing.T) {
	t.Parallel()
	owner := tenantWithAssistant(t, servertest.Shared(t))
	id := owner.Must(t, "session", "start")
	workspace := owner.Must(t, "session", "workspace", id)
	second := owner.Must(t, "session", "add", id)

	owner.Must(t, "session", "send", id, "--detach", `until [ -e go ]; do sleep 0.1; done; echo first >>order`)
	queue := func(text string) schemas.Message {
		message, err := owner.Client.SendMessage(t.Context(), id, schemas.MessageRequest{Text: text})
		if err != nil {
			t.Fatal(err)
		}
		return message
	}
	queue(`echo second >>order`)
	owner.Must(t, "session", "withdraw", id, queue(`echo never >>order`).Run.Short())
	wantAnswer(t, owner, id, `touch go; say "diary $(cat ~/diary)."`, "diary x.", "--conversation", second)
	wantAnswer(t, owner, id, `say $(cat order).`, "first second.")

	sleeper := owner.Must(t, "session", "send", id, "--detach", "sleep 600")
	queue(`echo never >>order`)
	if got := owner.Try(t, "session", "rm", id); !strings.Contains(got.Stderr, "stop it first") {
		t.Errorf("deleting a session at work: got %+v", got)
	}
	owner.Must(t, "session", "stop", id)
	if s, run := sessionOf(t, owner, id), owner.Wait(t, schemas.RunID(sleeper)); s.Status != schemas.SessionStopped || run.Status != schemas.StatusStopped {
		t.Errorf("want the session and its run stopped, got %s and %s", s.Status, run.Status)
	}
	if got := owner.Must(t, "workspace", "exec", workspace, "--", "cat", "order"); got != "first\nsecond" {
		t.Errorf("the workspace should still run, with two lines in its file: got %q", got)
	}
	owner.Must(t, "session", "rm", id)
	owner.Must(t, "workspace", "stop", workspace, "--yes", "--no-snapshot")
}

func TestMessagesOutliveTheServer(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	owner := tenantWithAssistant(t, server)
	id := owner.Must(t, "session", "start")
	first := owner.Must(t, "session", "send", id, "--detach", "say begun; sleep 2")
	owner.WaitForText(t, schemas.RunID(first), `"text":"begun"`)
	if _, err := owner.Client.SendMessage(t.Context(), id, schemas.MessageRequest{Text: "true"}); err != nil {
		t.Fatal(err)
	}
	server.Kill(t)
	server.Start(t)
	wantAnswer(t, owner, id, `say "diary $(cat ~/diary)."`, "diary xxx.")
}

func TestLayoutAndPagesAreKeptWithTheSession(t *testing.T) {
	t.Parallel()
	owner := tenantWithAssistant(t, servertest.Shared(t))
	id := owner.Must(t, "session", "start")
	const name, list = "To do + 50% ✓", "\ufeff# Plan\r\n\r\n- [ ] ship\r\n* [x] test\r\n"
	if got := owner.Feed(t, list, "session", "page", "save", id, name, "-", "--kind", "tasks"); got.Code != 0 {
		t.Fatal(got.Stderr)
	}
	owner.Must(t, "session", "page", "tick", id, name, "ship")
	if got, want := owner.Try(t, "session", "page", "cat", id, name).Stdout, strings.Replace(list, "[ ]", "[x]", 1); got != want {
		t.Errorf("the ticked list is %q, want %q", got, want)
	}
	if _, err := owner.Client.WritePage(t.Context(), id, name, schemas.PageWrite{Text: "late", Version: new(1)}); schemas.StatusOf(err) != 409 {
		t.Errorf("writing over a change that was not seen: got %v", err)
	}
	if _, err := owner.Client.WritePage(t.Context(), id, "full", schemas.PageWrite{Text: strings.Repeat("é", int(schemas.MaxPage)/2)}); err != nil {
		t.Errorf("the largest page: %v", err)
	}

	layout := schemas.Layout{Workbench: "tasks", WorkbenchWidth: 411, Columns: []schemas.PaneColumn{
		{Size: 1.0 / 3, Rows: []schemas.Pane{{ID: "a", Size: 0.7, Kind: schemas.PanePage, Ref: name}, {ID: "b", Size: 0.1, Kind: schemas.PaneEmpty}}},
		{Size: 2, Rows: []schemas.Pane{{ID: "c", Size: 1, Kind: schemas.PaneConversation, Ref: "1"}}},
	}}
	encoded, _ := json.Marshal(layout)
	for bad, why := range map[string]string{
		strings.Replace(string(encoded), `"ref":"1"`, `"ref":"2"`, 1): "must be a conversation",
		strings.Replace(string(encoded), `"b"`, `"a"`, 1):             "two panes",
		strings.Replace(string(encoded), `0.7`, `0`, 1):               "size above 0",
		`{"columns":[]}`: "1 to 8 columns",
	} {
		if got := owner.Feed(t, bad, "session", "layout", id, "-"); !strings.Contains(got.Stderr, why) {
			t.Errorf("want %q for %s, got %+v", why, bad, got)
		}
	}
	owner.Feed(t, string(encoded), "session", "layout", id, "-")
	if s := sessionOf(t, owner, id); !reflect.DeepEqual(s.Layout, layout) || s.Workspace != "" {
		t.Errorf("want the layout %+v and no workspace, got %+v", layout, s)
	}
}

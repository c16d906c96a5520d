//go:build linux

package e2e

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/runwall/runwall/cmd/runwall/internal/datadir"
	"github.com/runwall/runwall/cmd/runwall/internal/servertest"
	"github.com/runwall/runwall/schemas"
)

const echoAgent = `name: echo
command: [sh, -c, 'printf "%s|" "$GREETING" "$@"', sh, "--model={model}", "{prompt}"]
model: small
env: {GREETING: hello}
`

func feedOK(t *testing.T, u *servertest.User, stdin string, args ...string) {
	t.Helper()
	if got := u.Feed(t, stdin, args...); got.Code != 0 {
		t.Fatalf("runwall %q: %+v", args, got)
	}
}

func TestASavedAgentRunsItsPromptAsOneArgument(t *testing.T) {
	t.Parallel()
	u := servertest.NewTenant(t)
	feedOK(t, u, echoAgent, "agent", "save", "-")
	feedOK(t, u, u.Must(t, "agent", "show", "echo"), "agent", "save", "-")

	id := u.Detach(t, "--agent", "echo", "--prompt=--help $(id); 'x'")
	if run := u.Wait(t, id); run.Agent != "echo" || run.Model != "small" {
		t.Errorf("got the agent %q and the model %q", run.Agent, run.Model)
	}
	if got, want := u.Must(t, "export", string(id), "--format", "raw"), "hello|--model=small| --help $(id); 'x'|"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if notice := u.Events(t, id)[1]; notice.Type != schemas.EventNotice || !strings.Contains(notice.Text, "--code-execution") {
		t.Errorf("the second event is %+v, want how to grant code execution", notice)
	}
	got := u.Try(t, "run", "--agent", "echo", "--prompt", "p", "--model", "large", "--env", "GREETING=hi", "--code-execution")
	if got.Stdout != "hi|--model=large|p|" || strings.Contains(got.Stderr, "execution") {
		t.Errorf("with flags: %+v", got)
	}
}

func TestAReadyAgentSaysWhatItLacksAndCanBeReplaced(t *testing.T) {
	t.Parallel()
	u := servertest.NewTenant(t)
	for _, want := range []string{"runwall secret set ANTHROPIC_API_KEY", "runwall image build"} {
		if got := u.Try(t, "run", "--agent", "claude", "--prompt", "p"); got.Code == 0 || !strings.Contains(got.Stderr, want) {
			t.Errorf("got %+v, want %q", got, want)
		}
		feedOK(t, u, "not-a-real-key", "secret", "set", "ANTHROPIC_API_KEY")
	}
	if put := u.HTTP(t, http.MethodPut, "/api/v1/agents/claude", "name: claude\ncommand: [echo]", "Content-Type", "application/yaml"); put.Status != http.StatusOK {
		t.Fatalf("got %+v", put)
	}
	if got := u.Must(t, "run", "--agent", "claude", "--prompt", "mine"); got != "mine" {
		t.Errorf("the saved agent printed %q", got)
	}
	if servertest.JSON[schemas.Agent](t, servertest.NewTenant(t), "agent", "show", "claude").Saved {
		t.Error("another tenant has the saved agent")
	}
	u.Must(t, "agent", "rm", "claude")
	if agent := servertest.JSON[schemas.Agent](t, u, "agent", "show", "claude"); agent.Saved || !agent.Ready {
		t.Errorf("after its removal: %+v", agent)
	}
}

func TestAStepRunsASavedTool(t *testing.T) {
	t.Parallel()
	u := servertest.NewTenant(t)
	feedOK(t, u, "name: show\ncommand: [printf, '[%s]', '{n}', '{words}']\nargs: [{name: n, type: integer}, {name: words, type: array}]", "tool", "save", "-")
	id := startMission(t, u, "steps: [{name: s, tool: show, args: {n: 3, words: ['a b', '$HOME']}}]")
	wantMission(t, u, id, "completed: completed")
	run := missionRuns(t, u, id)[0]
	if got := u.Must(t, "tail", string(run.ID)); got != "[3][a b][$HOME]" || run.Kind != schemas.KindTool {
		t.Errorf("a run of kind %s printed %q", run.Kind, got)
	}
}

func TestASecretReachesItsRunAndNoStoredByte(t *testing.T) {
	t.Parallel()
	const value = "plum-4711-quince"
	u := servertest.NewTenant(t)
	feedOK(t, u, "\ufeff"+value+"\r\n", "secret", "set", "KEY")
	if got := u.Must(t, "run", "--secret", "KEY", "--", "sh", "-c", `test "$KEY" = `+value+` && echo "$KEY"`); got != "[masked KEY]" {
		t.Errorf("the run printed %q", got)
	}
	if listed := u.Must(t, "secret", "ls", "--json"); !strings.Contains(listed, `"KEY"`) || strings.Contains(listed, value) {
		t.Errorf("the list is %s", listed)
	}
	data := servertest.Shared(t).Data
	if found, _ := exec.Command("grep", "-rlF", value, data+"/bus").Output(); len(found) > 0 {
		t.Errorf("the value is in %s", found)
	}
	if _, err := os.Stat(data + "/bus"); err != nil {
		t.Error(err)
	}
	u.Must(t, "secret", "rm", "KEY")
	if u.Try(t, "run", "--secret", "KEY", "--", "true").Code == 0 {
		t.Error("a removed secret can still be used")
	}
}

func TestACopyArrivesAsItWas(t *testing.T) {
	t.Parallel()
	const list = `find . -mindepth 1 -printf '%p %y %m %l %Ts\n' | sed -E 's/( [dl] .*) [0-9]+$/\1/' | LC_ALL=C sort | od -c; cat .git/HEAD`
	local := exec.Command("sh", "-ec", `mkdir -p .git empty; echo ref >.git/HEAD; echo x >"$(printf 'odd\n\351 -name')"
		touch -d 2001-02-03 run.sh; chmod 751 run.sh; ln -s ../nowhere link; `+list+`; mkfifo pipe`)
	local.Dir = t.TempDir()
	want, err := local.Output()
	if err != nil {
		t.Fatal(err)
	}
	// `./task demo` keeps its data in the checkout. That never arrives.
	data, err := datadir.Open(filepath.Join(local.Dir, "empty", "demo"))
	if err != nil {
		t.Fatal(err)
	} else if err := errors.Join(data.SaveOwnerToken("rwk_secret"), data.Close()); err != nil {
		t.Fatal(err)
	}
	u := servertest.NewTenant(t)
	if got := u.Try(t, "run", "--copy", local.Dir, "--", "sh", "-c", list); got.Stdout != string(want) {
		t.Errorf("got\n%s%s\nwant\n%s", got.Stdout, got.Stderr, want)
	}
	if got := u.Try(t, "run", "--copy", data.Path(), "--", "true"); got.Code == 0 || !strings.Contains(got.Stderr, "data directory") {
		t.Errorf("a copy of a data directory: got %+v", got)
	}
}

func TestViewersAndBillingChangeNothing(t *testing.T) {
	t.Parallel()
	u := servertest.NewTenant(t)
	const file = "steps: [{name: s, command: [sleep, 600]}]"
	feedOK(t, u, echoAgent, "agent", "save", "-")
	mission := startMission(t, u, file)
	run := string(missionRuns(t, u, mission)[0].ID)
	for _, role := range []schemas.Role{schemas.RoleViewer, schemas.RoleBilling} {
		looker := u.WithRole(t, role)
		for _, command := range [][]string{
			{"", "run", "--", "true"}, {"", "run", "--copy", t.TempDir(), "--", "true"}, {"", "stop", run},
			{file, "mission", "start", "-"}, {"", "mission", "stop", mission},
			{echoAgent, "agent", "save", "-"}, {"", "agent", "rm", "echo"}, {"name: t\ncommand: x", "tool", "save", "-"}, {"", "tool", "rm", "t"},
			{"value", "secret", "set", "KEY"}, {"", "secret", "rm", "KEY"},
		} {
			if got := looker.Feed(t, command[0], command[1:]...); got.Code == 0 || !strings.Contains(got.Stderr, "the role "+string(role)+" may not") {
				t.Errorf("%s: runwall %q gives %+v", role, command[1:], got)
			}
		}
		agents := servertest.JSON[[]schemas.Agent](t, looker, "agent", "ls")
		if !slices.ContainsFunc(agents, func(a schemas.Agent) bool { return a.Name == "echo" }) ||
			servertest.JSON[[]schemas.Mission](t, looker, "mission", "ls")[0].Status != schemas.StatusRunning {
			t.Errorf("%s does not see the agent, or the mission running", role)
		}
	}
	u.Must(t, "mission", "stop", mission)
}

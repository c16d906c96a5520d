package e2e

import (
	"encoding/json/v2"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/runwall/runwall/cmd/runwall/internal/servertest"
	"github.com/runwall/runwall/schemas"
)

// mcpCall is a tool's name, its arguments as JSON, and what its result must hold.
type mcpCall struct {
	tool, args, want string
	failed           bool
}

// speakMCP makes the calls in turn from one run, each in an MCP session of its own, and returns the names of the tools that the run is shown.
func speakMCP(t *testing.T, u *servertest.User, flags []string, calls ...mcpCall) (listed []string) {
	t.Helper()
	const session = `for request; do printf '%s\n' \
		'{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}' \
		'{"jsonrpc":"2.0","method":"notifications/initialized"}' "$request" | runwall-guest mcp | tail -n 1; done`
	command := slices.Concat([]string{"run"}, flags, []string{"--", "sh", "-c", session, "sh", `{"jsonrpc":"2.0","id":2,"method":"tools/list"}`})
	for _, c := range calls {
		command = append(command, fmt.Sprintf(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, c.tool, c.args))
	}
	answers := strings.Split(u.Must(t, command...), "\n")
	if len(answers) != len(calls)+1 {
		t.Fatalf("got %d answers to %d requests: %.2000q", len(answers), len(calls)+1, answers)
	}
	for i, c := range calls {
		result := gjson.Get(answers[i+1], "result")
		if text := result.Get("content.0.text").String(); !strings.Contains(text, c.want) || result.Get("isError").Bool() != c.failed || len(text) > 64<<10 {
			t.Errorf("%s %s: got %.600s, want %q and failed to be %v", c.tool, c.args, answers[i+1], c.want, c.failed)
		}
	}
	if err := json.Unmarshal([]byte(gjson.Get(answers[0], "result.tools.#.name").Raw), &listed); err != nil {
		t.Fatalf("%v in %s", err, answers[0])
	}
	return listed
}

func TestMCPToolsDoRealWork(t *testing.T) {
	t.Parallel()
	listed := speakMCP(t, servertest.NewTenant(t), []string{"--code-execution"},
		mcpCall{"write_file", `{"path":"src/a.txt","content":"one\n$HOME\n"}`, "Wrote 10 bytes", false},
		mcpCall{"edit_file", `{"path":"src/a.txt","old_string":"one","new_string":"two"}`, "1 replaced", false},
		mcpCall{"read_file", `{"path":"/work/src/a.txt"}`, "1\ttwo\n     2\t$HOME", false},
		mcpCall{"search_files", `{"pattern":"tw."}`, "src/a.txt:1:two", false},
		mcpCall{"shell", `{"command":"git init -q && git add . && [[ $(whoami) == agent ]]"}`, "no output", false},
		mcpCall{"git", `{"args":["commit","-m","Say two"]}`, "1 file changed", false},
		mcpCall{"shell", `{"command":"echo oops >&2; exit 3"}`, "oops\n[failed (exit 3)", true},
		mcpCall{"shell", `{"command":"sleep 600","timeout_seconds":0.2}`, "timeout", true},
		mcpCall{"shell", `{"command":"seq 200000"}`, "199999\n200000\n", false},
		mcpCall{"shell", `{"command":"echo up >~/mark; sleep 600","background":true}`, "in the background", false},
		mcpCall{"shell", `{"command":"until grep -s up ~/mark; do sleep 0.1; done"}`, "up", false},
		mcpCall{"shell", `{"cmd":"ls"}`, `no argument "cmd"`, true},
		mcpCall{"teleport", `{}`, "no tool named", true},
	)
	if want := []string{"shell", "read_file", "write_file", "edit_file", "search_files", "git", "ask_person"}; !slices.Equal(listed, want) {
		t.Errorf("listed %v, want %v", listed, want)
	}
}

func TestMCPWithoutCodeExecutionHasOnlySavedTools(t *testing.T) {
	t.Parallel()
	u := servertest.NewTenant(t)
	tool, _ := json.Marshal(schemas.ToolDefinition{Name: "say", Command: []string{"echo", "{text}"}, Args: []schemas.ToolArg{{Name: "text"}}})
	if saved := u.HTTP(t, http.MethodPut, "/api/v1/tools/say", string(tool)); saved.Status >= 300 {
		t.Fatal(saved.Body)
	}
	listed := speakMCP(t, u, nil,
		mcpCall{"say", `{"text":"$(id); *"}`, "$(id); *\n", false},
		mcpCall{"shell", `{"command":"ls"}`, "--code-execution", true},
		mcpCall{"read_file", `{"path":"a"}`, "code execution is off", true},
	)
	if !slices.Equal(listed, []string{"ask_person", "say"}) {
		t.Errorf("listed %v, want the question and the saved tool alone", listed)
	}
}

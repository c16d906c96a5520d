//go:build agents

package agenttest

import (
	"strings"
	"testing"

	"github.com/runwall/runwall/cmd/runwall/agenttest/standin"
	"github.com/runwall/runwall/cmd/runwall/internal/servertest"
	"github.com/runwall/runwall/schemas"
)

// todoCalls put one item on an agent's own to-do list.
var todoCalls = map[string]standin.Call{
	"claude":   {Tool: "TaskCreate", Args: map[string]any{"subject": "Count", "description": "Count them"}},
	"gemini":   {Tool: "write_todos", Args: map[string]any{"todos": []any{map[string]any{"description": "Count", "status": "pending"}}}},
	"opencode": {Tool: "todowrite", Args: map[string]any{"todos": []any{map[string]any{"content": "Count", "status": "pending", "priority": "high"}}}},
}

// keepsItsThread has one conversation begin without a workspace, ask for one, and go on after that has stopped.
func (a agent) keepsItsThread(t *testing.T, server *servertest.Server, model *standin.Server) {
	flags := []string{"--agent", a.name, "--model", a.model}
	id := server.Must(t, append([]string{"session", "start"}, flags...)...)
	send := func(text, conversation string) string {
		t.Helper()
		request := schemas.MessageRequest{Text: text, Conversation: conversation}
		message, err := server.Client.SendMessage(t.Context(), id, request)
		var said string
		for next := &message; err == nil && next != nil; next, err = server.Client.Sequel(t.Context(), id, *next) {
			if err := server.Client.AwaitMessage(t.Context(), id, *next); err != nil {
				t.Fatal(err)
			}
			said = transcript(server.Events(t, next.Run))
			if run := server.Wait(t, next.Run); run.Status != schemas.StatusCompleted {
				t.Fatalf("%q %s (%s):\n%s", next.Text, run.Status, run.Detail, said)
			}
		}
		if err != nil {
			t.Fatal(err)
		}
		return said
	}

	ask := standin.Call{Tool: strings.Replace(a.ourShell.Tool, "shell", schemas.WorkspaceTool, 1), Args: map[string]any{}}
	if a.name == "codex" {
		ask.Args["input"] = "text(await tools.mcp__runwall__start_workspace({}))"
	}
	model.Play(ask)
	send("The password is swordfish.", "1")
	workspace := servertest.JSON[schemas.Session](t, server.User, "session", "show", id).Workspace
	if workspace == "" {
		t.Fatal("the agent asked for a workspace, and got none")
	}
	server.Must(t, "workspace", "stop", workspace, "--yes")
	model.Play(ask)
	send("What is the password?", "1")
	exchanges := model.Exchanges()
	for _, text := range []string{"swordfish", "Your workspace is ready", "What is the password?"} {
		if !strings.Contains(exchanges[len(exchanges)-1].Body, text) {
			t.Errorf("the resumed thread lacks %q", text)
		}
	}

	model.Play(a.ourShell)
	if said := send("Run it.", server.Must(t, append([]string{"session", "add", id}, flags...)...)); !strings.Contains(said, "sum=42") {
		t.Errorf("no shell ran in the workspace:\n%s", said)
	}
	if call, ok := todoCalls[a.name]; ok {
		model.Play(call)
		said := send("Plan it.", server.Must(t, append([]string{"session", "add", id}, flags...)...))
		if tasks := servertest.JSON[schemas.SessionTasks](t, server.User, "session", "tasks", id); len(tasks.Todos) != 1 || tasks.Todos[0].Text != "Count" {
			t.Errorf("want one to-do, got %+v, of the tools %v:\n%s", tasks, offered(model), said)
		}
	}
	server.Must(t, "workspace", "stop", workspace, "--yes", "--no-snapshot")
}

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/runwall/runwall/cmd/runwall/internal/servertest"
	"github.com/runwall/runwall/schemas"
)

func TestTheWorkbenchShowsWhatAgentsPlanWriteAndRemember(t *testing.T) {
	t.Parallel()
	owner := tenantWithAssistant(t, servertest.Shared(t))
	id := owner.Must(t, "session", "start", "--project", "default")
	workspace := owner.Must(t, "session", "workspace", id)
	owner.Must(t, "session", "send", id, `
		block assistant '{"type":"tool_use","id":"a","name":"TodoWrite","input":{"todos":[{"content":"Report","status":"in_progress"}]}}'
		block assistant '{"type":"tool_use","id":"b","name":"Agent","input":{"description":"Count","prompt":"Count them."}}'
		block user '{"type":"tool_result","tool_use_id":"b","content":"21"}'
		sleep 0.1; mkdir -p docs node_modules ~/.claude/memory
		echo rules >AGENTS.md; echo note >~/.claude/memory/facts.md; touch docs/report.md main.go node_modules/README.md`)
	owner.Must(t, "workspace", "exec", workspace, "--", "sh", "-c", "sleep 0.1; touch by-a-person.md")
	serving := owner.Must(t, "session", "send", id, "--detach", `runwall-guest tool --background -- sleep 601 >/dev/null; say serving; sleep 600`)
	owner.WaitForText(t, schemas.RunID(serving), `"text":"serving"`)

	var tasks schemas.SessionTasks
	servertest.Eventually(t, "the background tool", func() bool {
		tasks = servertest.JSON[schemas.SessionTasks](t, owner, "session", "tasks", id)
		return len(tasks.Background) == 1
	})
	if len(tasks.Todos) != 1 || tasks.Todos[0].Status != schemas.WorkRunning || tasks.Background[0].Spec.Command[1] != "601" {
		t.Errorf("tasks: got %+v", tasks)
	}
	if got := servertest.JSON[[]schemas.Subagent](t, owner, "session", "subagents", id); len(got) != 1 || got[0].Result != "21" {
		t.Errorf("subagents: got %+v", got)
	}
	if got := servertest.JSON[[]schemas.Artifact](t, owner, "session", "artifacts", id); len(got) != 1 || got[0].Path != "docs/report.md" {
		t.Errorf("artifacts: got %+v", got)
	}
	if got := owner.Must(t, "session", "changes", id); !strings.Contains(got, "docs/report.md") || !strings.Contains(got, "by-a-person.md") {
		t.Errorf("changes: got %s", got)
	}
	memory := []schemas.MemoryFile{{Path: "AGENTS.md", Text: "rules\n"}, {Path: "~/.claude/memory/facts.md", Conversation: "1", Text: "note\n"}}
	if got := servertest.JSON[[]schemas.MemoryFile](t, owner, "session", "memory", id); !slices.Equal(got, memory) {
		t.Errorf("memory: got %+v, want %+v", got, memory)
	}
	servertest.Eventually(t, "the usage of both messages", func() bool {
		got := servertest.JSON[[]schemas.SpendGroup](t, owner, "session", "usage", id)
		return len(got) == 1 && got[0].Runs == 2 && got[0].CostUSD != nil && *got[0].CostUSD == 0.25
	})
	owner.Must(t, "workspace", "stop", workspace, "--yes", "--no-snapshot")
}

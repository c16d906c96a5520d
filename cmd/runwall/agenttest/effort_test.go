//go:build agents

package agenttest

import (
	"slices"
	"strings"
	"testing"

	"github.com/runwall/runwall/cmd/runwall/agenttest/standin"
	"github.com/runwall/runwall/cmd/runwall/internal/servertest"
	"github.com/runwall/runwall/schemas"
)

// thinksAsTheOperatorSays reads the effort in what the agent asks of its model. It tries two, since one may be the agent's own.
func (a agent) thinksAsTheOperatorSays(t *testing.T, server *servertest.Server, model *standin.Server) {
	defer server.Must(t, "admin", "set", "effort=")
	for effort, tokens := range map[string]string{"low": "1024", "high": "24576"} {
		server.Must(t, "admin", "set", "effort="+effort)
		named := `"effort":"` + effort + `"`
		wants := map[string]map[string]string{ // by model; "" is the agent's own
			"claude":   {"": named},
			"codex":    {"": named},
			"gemini":   {"gemini-2.5-pro": `"thinkingBudget":` + tokens, "gemini-3-pro-preview": `"thinkingLevel":"` + strings.ToUpper(effort)},
			"opencode": {"anthropic/claude-sonnet-4-6": named},
		}
		for name, want := range wants[a.name] {
			model.Play(a.ourShell)
			run := server.Wait(t, server.Detach(t, "--timeout", "100s", "--agent", a.name, "--model", name, "--code-execution", "--prompt", "Run it."))
			asked := slices.ContainsFunc(model.Exchanges(), func(e standin.Exchange) bool { return len(e.Tools) > 0 && strings.Contains(e.Body, want) })
			if run.Status != schemas.StatusCompleted || !asked {
				t.Errorf("with the model %q: want %s in a request; the run %s", name, want, run.Ending())
			}
		}
	}
}

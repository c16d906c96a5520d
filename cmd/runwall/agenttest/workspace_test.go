//go:build agents

package agenttest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runwall/runwall/cmd/runwall/agenttest/standin"
	"github.com/runwall/runwall/cmd/runwall/internal/servertest"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/libexec/libexectest"
)

// The browser's part is frontend/e2e-agents/workspace.spec.ts. This gives it a server with Claude Code and a model.
func TestAPersonAndClaudeCodeShareAWorkspace(t *testing.T) {
	model := standin.Start(t, standin.Call{
		Tool: "mcp__runwall__shell", Args: map[string]any{"command": "echo '<h1>By Claude</h1>' >index.html && echo written"},
	})
	server := servertest.Start(t, append(model.Upstreams(), "--allow-private", "127.0.0.1/32")...)
	if _, err := server.Client.BuildImage(t.Context(), schemas.ImageRequest{Name: "claude", Agent: "claude"}, func(text string) { t.Log(text) }); err != nil {
		t.Fatal(err)
	}
	if stored := server.Feed(t, standin.Key, "secret", "set", "ANTHROPIC_API_KEY"); stored.Code != 0 {
		t.Fatal(stored.Stderr)
	}

	browser := exec.CommandContext(t.Context(), "node_modules/.bin/playwright", "test", "--project=agents")
	browser.Dir = filepath.Join(libexectest.Checkout(t), "frontend")
	browser.Env = append(os.Environ(), "SIGN_IN_LINK="+server.Must(t, "open", "--print"))
	if report, err := browser.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s\n%s", err, report, server.Log())
	}

	// The message after the resume went to the model together with the one from before the stop.
	for _, exchange := range model.Exchanges() {
		if strings.Contains(exchange.Body, "Write the front page") && strings.Contains(exchange.Body, "Are you still there") {
			return
		}
	}
	t.Error("after the resume, Claude Code did not go on with its thread")
}

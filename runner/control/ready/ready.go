// Package ready holds the agent definitions that Runwall ships. Each switches off the agent's own
// shell and file tools, and gives it those of `runwall-guest mcp`.
package ready

import "github.com/runwall/runwall/schemas"

// Agents returns the definitions, which the caller may change.
func Agents() []schemas.AgentDefinition {
	return []schemas.AgentDefinition{claude()}
}

func claude() schemas.AgentDefinition {
	return schemas.AgentDefinition{
		Name:        "claude",
		Description: "Claude Code, with Runwall's tools in place of its own.",
		Command: []string{
			"claude", "--print", "--output-format=stream-json", "--verbose", "--model=" + schemas.ModelPlaceholder,
			"--tools=", "--strict-mcp-config", "--allowedTools=mcp__runwall",
			`--mcp-config={"mcpServers":{"runwall":{"command":"runwall-guest","args":["mcp"]}}}`,
			"--", schemas.PromptPlaceholder,
		},
		Format:  schemas.FormatClaude,
		Image:   schemas.ImageWithAgent + "claude",
		Env:     map[string]string{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
		Allow:   []string{"api.anthropic.com:443"},
		Secrets: []string{"ANTHROPIC_API_KEY"},
	}
}

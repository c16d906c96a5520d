package cli

import (
	"github.com/spf13/cobra"

	"github.com/runwall/runwall/cmd/runwall/internal/mcpruns"
	"github.com/runwall/runwall/stream/client"
)

func mcpCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use:   "mcp",
		Short: "Let your own assistant list, search and read runs",
		Long: `Is an MCP server on standard input and output, with the tools list_runs, search_runs, show_run and
read_run. It sees what your token sees, and changes nothing.`,
		Example: "  claude mcp add wall -- runwall mcp\n  codex mcp add wall -- runwall mcp",
		Args:    cobra.NoArgs,
		RunE: withClient(func(cmd *cobra.Command, c *client.Client, _ []string) error {
			return mcpruns.Serve(cmd.Context(), c, cmd.Root().Version)
		}),
	}}
}

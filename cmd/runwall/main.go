// Command runwall is the command line: that of clients, and the way to the server's own commands.
package main

import (
	"github.com/spf13/cobra"

	"github.com/runwall/runwall/cmd/runwall/internal/cli"
)

// version is set by the build.
var version = "dev"

func main() {
	root := cli.Root(version)
	cli.AddSection(root, "On the server:", serverCommands(), []*cobra.Command{cli.BackupCommand()})
	cli.AddCommands(root)
	cli.Execute(root)
}

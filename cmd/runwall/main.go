// Command runwall is the server, and the command line of its clients.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/runwall/runwall/cmd/runwall/internal/cli"
	"github.com/runwall/runwall/cmd/runwall/internal/server"
)

// version is set by the build.
var version = "dev"

func main() {
	root := &cobra.Command{
		Use:           "runwall",
		Short:         "Run AI agents in gVisor sandboxes, watch them live, and replay any run",
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see `%s --help`)", err, cmd.CommandPath())
	})
	cobra.EnableCommandSorting = false
	cli.AddSection(root, "On the server:", server.Commands(), []*cobra.Command{cli.BackupCommand()})
	cli.AddCommands(root)

	err := root.Execute()
	if status, ok := errors.AsType[cli.ExitError](err); ok {
		os.Exit(int(status))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "runwall:", err)
		os.Exit(1)
	}
}

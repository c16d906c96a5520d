package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/runwall/runwall/stream/client"
)

// listCommand makes a command that prints a list: as a table with a row for each item, or as JSON.
func listCommand[T any](use, short string, list func(*client.Client, context.Context) ([]T, error), header []string, row func(T) []string) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withClient(func(cmd *cobra.Command, c *client.Client, _ []string) error {
		items, err := list(c, cmd.Context())
		if err != nil {
			return err
		}
		return printList(cmd, *asJSON, items, header, row)
	})
	return cmd
}

// listOfCommand is listCommand for a list that belongs to what the one argument names.
func listOfCommand[ID ~string, T any](use, short string, list func(*client.Client, context.Context, ID) ([]T, error), header []string, row func(T) []string) *cobra.Command {
	return showCommand(use, short, list, func(cmd *cobra.Command, _ *client.Client, items []T) error {
		return printList(cmd, false, items, header, row)
	})
}

// showCommand makes a command that prints what its one argument names: with show, or as JSON.
func showCommand[ID ~string, T any](use, short string, get func(*client.Client, context.Context, ID) (T, error), show func(*cobra.Command, *client.Client, T) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
		thing, err := get(c, cmd.Context(), ID(args[0]))
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd, thing)
		}
		return show(cmd, c, thing)
	})
	return cmd
}

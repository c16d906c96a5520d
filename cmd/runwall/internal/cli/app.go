// Package cli holds the commands of runwall that are clients of a server. It builds for macOS too.
package cli

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/runwall/runwall/stream/client"
)

// ExitError ends the program with a status, and no further words.
type ExitError int

func (e ExitError) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// withClient makes a command's RunE out of a function that needs the server.
func withClient(run func(cmd *cobra.Command, c *client.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := connect()
		if err != nil {
			return err
		}
		return run(cmd, c, args)
	}
}

// clientCommand makes a command that takes the arguments which use names. Those in brackets may be left out.
func clientCommand(use, short string, run func(cmd *cobra.Command, c *client.Client, args []string) error) *cobra.Command {
	most := strings.Count(use, " ")
	return &cobra.Command{Use: use, Short: short, Args: cobra.RangeArgs(most-strings.Count(use, "["), most), RunE: withClient(run)}
}

func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print JSON, for scripts")
}

func printJSON(cmd *cobra.Command, value any) error {
	if err := json.MarshalWrite(cmd.OutOrStdout(), value, jsontext.WithIndent("  "), json.Deterministic(true)); err != nil {
		return err
	}
	return printLine(cmd, "")
}

// TextOrJSON gives cmd the flag --json, and returns what prints a value as that flag says: as JSON, or as its text.
func TextOrJSON(cmd *cobra.Command) func(fmt.Stringer) error {
	asJSON := jsonFlag(cmd)
	return func(value fmt.Stringer) error {
		if *asJSON {
			return printJSON(cmd, value)
		}
		return printLine(cmd, value)
	}
}

// printLine prints what a command made, alone on standard output.
func printLine(cmd *cobra.Command, value any) error {
	_, err := fmt.Fprintln(cmd.OutOrStdout(), value)
	return err
}

// remark tells the person something on standard error, where no script looks.
func remark(cmd *cobra.Command, format string, args ...any) {
	_, _ = fmt.Fprintln(cmd.ErrOrStderr(), "runwall: "+inert(fmt.Sprintf(format, args...)))
}

// printList prints items as one JSON array, or as a table with a row for each.
func printList[T any](cmd *cobra.Command, asJSON bool, items []T, header []string, row func(T) []string) error {
	if asJSON {
		return printJSON(cmd, items)
	}
	rows := [][]string{header}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	return printTable(cmd.OutOrStdout(), rows)
}

func printTable(out io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			if row[i] = inert(cell); cell == "" {
				row[i] = "-"
			}
		}
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t")) // Flush reports the error.
	}
	return table.Flush()
}

// group makes a command that only holds others. Unlike cobra's own, it fails on a word that it does not know.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(commands...)
	return cmd
}

package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/client"
)

func workbenchCommands() []*cobra.Command {
	return []*cobra.Command{
		tasksCommand(),
		sessionList("changes", "List what has changed in a session's workspace since that was made", []string{"STATUS", "PATH", "ADDED", "DELETED"},
			func(cmd *cobra.Command, c *client.Client, id string) ([]schemas.FileChange, error) {
				session, err := c.Session(cmd.Context(), id)
				if err != nil || session.Workspace == "" {
					return nil, err
				}
				changes, err := c.WorkspaceChanges(cmd.Context(), session.Workspace)
				if changes.Note != "" {
					err = schemas.Conflictf("%s", changes.Note)
				}
				return changes.Files, err
			},
			func(f schemas.FileChange) []string {
				return []string{string(f.Status), string(f.Path), fmt.Sprint(f.Added), fmt.Sprint(f.Deleted)}
			}),
		sessionList("subagents", "List the helpers that a session's agents have started", []string{"CONVERSATION", "RUN", "STATUS", "TYPE", "TASK"},
			func(cmd *cobra.Command, c *client.Client, id string) ([]schemas.Subagent, error) {
				return c.Subagents(cmd.Context(), id)
			},
			func(s schemas.Subagent) []string {
				return []string{s.Conversation, s.Run.Short(), string(s.Status), s.Type, cmp.Or(s.Description, s.Prompt)}
			}),
		sessionList("artifacts", "List the documents that a session's agents wrote", []string{"PATH", "SIZE", "WRITTEN", "RUN"},
			func(cmd *cobra.Command, c *client.Client, id string) ([]schemas.Artifact, error) {
				return c.Artifacts(cmd.Context(), id)
			},
			func(a schemas.Artifact) []string {
				return []string{a.Path, a.Size.String(), a.ModifiedAt.Local().Format(time.DateTime), a.Run.Short()}
			}),
		sessionList("memory", "List the memory files that a session's agents read; --json has their texts", []string{"PATH", "CONVERSATION", "SIZE"},
			func(cmd *cobra.Command, c *client.Client, id string) ([]schemas.MemoryFile, error) {
				return c.Memory(cmd.Context(), id)
			},
			func(m schemas.MemoryFile) []string {
				return []string{m.Path, m.Conversation, schemas.ByteSize(len(m.Text)).String()}
			}),
		sessionList("usage", "List what a session has used, by model", []string{"MODEL", "MESSAGES", "INPUT", "CACHE READ", "CACHE WRITE", "OUTPUT", "COST"},
			func(cmd *cobra.Command, c *client.Client, id string) ([]schemas.SpendGroup, error) {
				session, err := c.Session(cmd.Context(), id)
				if err != nil {
					return nil, err
				}
				messages := schemas.RunFilter{Session: session.ID, Kind: []schemas.Kind{schemas.KindAgent}}
				spend, err := c.Spend(cmd.Context(), schemas.SpendQuery{By: "model", Filter: messages})
				return spend.Groups, err
			},
			func(g schemas.SpendGroup) []string {
				row := []string{g.Key}
				for _, count := range []int64{g.Runs, g.Tokens.Input, g.Tokens.CacheRead, g.Tokens.CacheWrite, g.Tokens.Output} {
					row = append(row, strconv.FormatInt(count, 10))
				}
				return append(row, costText(g.CostUSD))
			}),
	}
}

// sessionList makes a command that prints a list of a session's.
func sessionList[T any](name, short string, header []string, fetch func(*cobra.Command, *client.Client, string) ([]T, error), row func(T) []string) *cobra.Command {
	cmd := &cobra.Command{Use: name + " ID", Short: short, Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
		items, err := fetch(cmd, c, args[0])
		if err != nil {
			return err
		}
		return printList(cmd, *asJSON, items, header, row)
	})
	return cmd
}

func tasksCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "tasks ID", Short: "Show the to-do lists and the background work of a session's agents", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
		tasks, err := c.SessionTasks(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, tasks)
		}
		rows := [][]string{{"OF", "STATUS", "TASK"}}
		for _, todo := range tasks.Todos {
			rows = append(rows, []string{"conversation " + todo.Conversation, string(todo.Status), todo.Text})
		}
		for _, tool := range tasks.Background {
			rows = append(rows, []string{"run " + tool.ID.Short(), string(tool.Status), strings.Join(tool.Spec.Command, " ")})
		}
		return printTable(cmd.OutOrStdout(), rows)
	})
	return cmd
}

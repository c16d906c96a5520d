package cli

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/client"
)

func showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show ID",
		Short:   "Show one run",
		Example: "  runwall show 7hq2m0xa\n  runwall show 7hq2m0xa --json | jq .cost_usd",
		Args:    cobra.ExactArgs(1),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
		run, err := c.Run(cmd.Context(), schemas.RunID(args[0]))
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, run)
		}
		rows := append(describeRun(&run), []string{"Link", c.URL() + "/dashboard/sandboxes?run=" + string(run.ID)})
		return printTable(cmd.OutOrStdout(), slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" }))
	})
	return cmd
}

func describeRun(r *schemas.RunDetail) [][]string {
	var limits, peak, labels string
	if spec := r.Spec; spec.Memory > 0 {
		limits = fmt.Sprintf("%g CPUs, %s memory, %s disk, %d processes, %s", spec.CPUs, spec.Memory, spec.Disk, spec.Processes, spec.Timeout)
	}
	if r.PeakMemory != nil {
		peak = r.PeakMemory.String()
	}
	for _, key := range slices.Sorted(maps.Keys(r.Labels)) {
		labels += key + "=" + r.Labels[key] + " "
	}
	return [][]string{
		{"ID", string(r.ID)},
		{"Name", r.Name},
		{"Status", statusText(&r.Run)},
		{"Why", r.Detail},
		{"Needs a person", needsText(r.Attention)},
		{"Refused", refusalsText(&r.Run)},
		{"Kind", string(r.Kind)},
		{"Class", string(r.Class)},
		{"Command", commandText(r.Spec.Command)},
		{"Image", r.Spec.Image},
		{"Limits", limits},
		{"Peak memory", peak},
		{"Allowed", strings.Join(r.Spec.Allow, " ")},
		{"Agent", r.Agent},
		{"Model", r.Model},
		{"Session", r.Session},
		{"Parent", string(r.Parent)},
		{"Mission", string(r.Mission)},
		{"User", r.User},
		{"Labels", strings.TrimSpace(labels)},
		{"Dispatched", r.DispatchedAt.Local().Format(time.DateTime)},
		{"Elapsed", elapsedText(&r.Run)},
		{"Turns", fmt.Sprintf("%d, with %d tool calls", r.Turns, r.ToolCalls)},
		{"Tokens", fmt.Sprintf("%d in, %d out, %d cache read, %d cache write", r.Tokens.Input, r.Tokens.Output, r.Tokens.CacheRead, r.Tokens.CacheWrite)},
		{"Cost", strings.TrimSpace(costText(r.CostUSD) + " " + string(r.CostSource))},
		{"Budget", budgetText(r.BudgetUSD)},
	}
}

func statusText(r *schemas.Run) string {
	if !r.Status.Ended() {
		return string(r.Status) + marksText(r.Attention)
	}
	ending := r.Ending()
	ending.Detail = ""
	return ending.String()
}

// costText is a dash for an unknown cost, and never rounds a known one to nothing.
func costText(usd *float64) string {
	switch {
	case usd == nil:
		return "-"
	case *usd > 0 && *usd < 0.0001:
		return "<$0.0001"
	case *usd > 0 && *usd < 1:
		return fmt.Sprintf("$%.4f", *usd)
	}
	return fmt.Sprintf("$%.2f", *usd)
}

func elapsedText(r *schemas.Run) string {
	end := time.Now()
	if r.EndedAt != nil {
		end = *r.EndedAt
	}
	elapsed := max(0, end.Sub(r.DispatchedAt))
	if elapsed < time.Second {
		return elapsed.Round(time.Millisecond).String()
	}
	return schemas.Duration(elapsed.Round(time.Second)).String()
}

// commandText shows where each argument begins and ends.
func commandText(command []string) string {
	words := make([]string, len(command))
	for i, word := range command {
		if words[i] = word; word == "" || strings.ContainsAny(word, " \t\n\"'") {
			words[i] = strconv.Quote(word)
		}
	}
	return strings.Join(words, " ")
}

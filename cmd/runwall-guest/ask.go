//go:build linux

package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"

	"github.com/runwall/runwall/schemas"
)

func ask(ctx context.Context, args []string) int {
	var options []any
	flags := flag.NewFlagSet("ask", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Func("option", "", func(text string) error {
		options = append(options, text)
		return nil
	})
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		fmt.Print(usage)
		return 0
	case err != nil:
		return complain(exitUsage, fmt.Errorf("%w\n%s", err, usage))
	}
	question := strings.Join(flags.Args(), " ")
	return call(ctx, schemas.ToolRequest{Tool: schemas.AskTool, Args: map[string]any{"question": question, "options": options}})
}

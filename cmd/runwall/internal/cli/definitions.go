package cli

import "github.com/spf13/cobra"

func definitionCommands() []*cobra.Command { return nil }

package cli

import "github.com/spf13/cobra"

func secretCommands() []*cobra.Command { return nil }

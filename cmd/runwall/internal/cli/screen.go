package cli

import "github.com/spf13/cobra"

func screenCommands() []*cobra.Command { return nil }

package cli

import "github.com/spf13/cobra"

func pipeCommands() []*cobra.Command { return nil }

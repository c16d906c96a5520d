package cli

import "github.com/spf13/cobra"

func identityCommands() []*cobra.Command { return nil }

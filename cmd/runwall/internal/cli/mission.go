package cli

import "github.com/spf13/cobra"

func missionCommands() []*cobra.Command { return nil }

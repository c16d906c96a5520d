package cli

import "github.com/spf13/cobra"

func recordingCommands() []*cobra.Command { return nil }

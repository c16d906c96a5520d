package cli

import "github.com/spf13/cobra"

// AddCommands adds every client command to root.
func AddCommands(root *cobra.Command) {
	AddSection(root, "Run and watch:", runCommands(), pipeCommands(), missionCommands(), workspaceCommands(), sessionCommands(), changesCommands(), inboxCommands())
	AddSection(root, "Look back:", historyCommands(), auditCommands(), screenCommands(), recordingCommands())
	AddSection(root, "Set up:", projectCommands(), definitionCommands(), imageCommands(), secretCommands(), alertCommands(), budgetCommands(), identityCommands(), runnerCommands())
}

// AddSection adds commands to root, under a title of its help.
func AddSection(root *cobra.Command, title string, sets ...[]*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, commands := range sets {
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
}

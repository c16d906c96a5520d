package cli

import (
	"slices"

	"github.com/spf13/cobra"
)

// AddCommands adds every client command to root, in the groups that its help shows.
func AddCommands(root *cobra.Command) {
	for _, section := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Run and watch:", slices.Concat(runCommands(), pipeCommands(), missionCommands())},
		{"Look back:", slices.Concat(historyCommands(), screenCommands(), recordingCommands())},
		{"Set up:", slices.Concat(definitionCommands(), imageCommands(), secretCommands(), identityCommands())},
	} {
		root.AddGroup(&cobra.Group{ID: section.title, Title: section.title})
		for _, cmd := range section.commands {
			cmd.GroupID = section.title
			root.AddCommand(cmd)
		}
	}
}

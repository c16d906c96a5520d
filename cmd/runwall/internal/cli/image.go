package cli

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/client"
)

func imageCommands() []*cobra.Command {
	return []*cobra.Command{group("image", "Build images with an agent in them", buildImageCommand(), listImagesCommand(), removeImageCommand())}
}

func buildImageCommand() *cobra.Command {
	var request schemas.ImageRequest
	cmd := &cobra.Command{
		Use:   "build NAME --agent claude|codex|gemini|opencode",
		Short: "Build an image with an agent in it, without Docker",
		Long: `Downloads the agent from the npm registry that the server's machine uses, and adds it to an image.
The ready agent of that kind then uses the newest such image, whatever its name.`,
		Example: `  runwall image build claude --agent claude
  runwall image build py --agent codex --from python:3.13 --version latest`,
		Args: cobra.ExactArgs(1),
		RunE: withClient(func(cmd *cobra.Command, c *client.Client, args []string) (err error) {
			request.Name = args[0]
			if strings.HasPrefix(request.From, ".") {
				if request.From, err = filepath.Abs(request.From); err != nil {
					return err
				}
			}
			image, err := c.BuildImage(cmd.Context(), request, func(text string) { remark(cmd, "%s", text) })
			if err != nil {
				return err
			}
			remark(cmd, "built; next: runwall run --agent %s --code-execution --copy . --prompt '…'", request.Agent)
			return printLine(cmd, image.Name)
		}),
	}
	cmd.Flags().StringVar(&request.Agent, "agent", "", "the agent: claude, codex, gemini or opencode")
	cmd.Flags().StringVar(&request.From, "from", "", "the `image` to add it to (default host)")
	cmd.Flags().StringVar(&request.Version, "version", "", "a version of the agent, or latest (default: the one that Runwall was tested with)")
	_ = cmd.MarkFlagRequired("agent") // The flag exists.
	return cmd
}

func listImagesCommand() *cobra.Command {
	return listCommand("ls", "List the images that were built", (*client.Client).Images,
		[]string{"NAME", "AGENTS", "FROM", "ADDED", "BUILT AT"}, func(i schemas.Image) []string {
			var agents []string
			for _, name := range slices.Sorted(maps.Keys(i.Agents)) {
				agents = append(agents, name+" "+i.Agents[name])
			}
			return []string{i.Name, strings.Join(agents, ", "), i.From, i.Size.String(), localTime(&i.BuiltAt)}
		})
}

func removeImageCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rm NAME", Short: "Remove an image; runs that have it go on", Args: cobra.ExactArgs(1),
		RunE: withClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
			return c.DeleteImage(cmd.Context(), args[0])
		}),
	}
}

package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/runwall/runwall/ingest/redact"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/client"
)

func secretCommands() []*cobra.Command {
	return []*cobra.Command{group("secret", "Store secrets, such as API keys", setSecretCommand(), listSecretsCommand(), removeSecretCommand())}
}

func setSecretCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "set NAME",
		Short: "Store standard input as a secret",
		Long: `Stores standard input, encrypted, without its last line ending. The value is never shown again.
A run that is started with --secret NAME gets it as that environment variable.`,
		Example: `  runwall secret set ANTHROPIC_API_KEY
  printenv OPENAI_API_KEY | runwall secret set OPENAI_API_KEY`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || strings.Contains(args[0], "=") {
				return errors.New("give the secret's name alone, and its value on standard input")
			}
			return nil
		},
		RunE: withClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
			value, err := readHidden(cmd, "value")
			if err != nil {
				return err
			}
			_, err = c.SetSecret(cmd.Context(), args[0], value)
			if err == nil && len(value) < redact.MinSecret {
				remark(cmd, "stored, but a value of under %d bytes is not masked in output", redact.MinSecret)
			}
			return err
		}),
	}
}

func listSecretsCommand() *cobra.Command {
	return listCommand("ls", "List the names of the secrets", (*client.Client).Secrets,
		[]string{"NAME", "SET BY", "SET AT"}, func(s schemas.Secret) []string {
			return []string{s.Name, s.SetBy, localTime(&s.SetAt)}
		})
}

func removeSecretCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rm NAME", Short: "Remove a secret; runs that have it keep it", Args: cobra.ExactArgs(1),
		RunE: withClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
			return c.DeleteSecret(cmd.Context(), args[0])
		}),
	}
}

package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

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

// readHidden reads a secret from standard input, and asks for it if that is a terminal.
func readHidden(cmd *cobra.Command, what string) (string, error) {
	var typed []byte
	var err error
	if in, ok := cmd.InOrStdin().(*os.File); ok && term.IsTerminal(int(in.Fd())) {
		remark(cmd, "type or paste the %s, then press Enter; it is not shown", what)
		typed, err = term.ReadPassword(int(in.Fd()))
	} else {
		typed, err = io.ReadAll(io.LimitReader(cmd.InOrStdin(), 2*int64(schemas.MaxSecretSize)))
	}
	value := strings.TrimPrefix(string(typed), "\ufeff")
	if line, ok := strings.CutSuffix(value, "\n"); ok {
		value = strings.TrimSuffix(line, "\r")
	}
	switch {
	case len(value) > int(schemas.MaxSecretSize):
		return "", fmt.Errorf("the value is larger than %s", schemas.MaxSecretSize)
	case !utf8.ValidString(value):
		return "", errors.New("the value is not UTF-8 text: save it as UTF-8, or store binary data as base64")
	}
	return value, err
}

func listSecretsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "ls", Short: "List the names of the secrets", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withClient(func(cmd *cobra.Command, c *client.Client, _ []string) error {
		secrets, err := c.Secrets(cmd.Context())
		if err != nil {
			return err
		}
		return printList(cmd, *asJSON, secrets, []string{"NAME", "SET BY", "SET AT"}, func(s schemas.Secret) []string {
			return []string{s.Name, s.SetBy, s.SetAt.Local().Format(time.DateTime)}
		})
	})
	return cmd
}

func removeSecretCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rm NAME", Short: "Remove a secret; runs that have it keep it", Args: cobra.ExactArgs(1),
		RunE: withClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
			return c.DeleteSecret(cmd.Context(), args[0])
		}),
	}
}

package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

// apply returns the flags' values once a file has been applied.
func apply(t *testing.T, file string, args ...string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "runwall.yaml")
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	AddFlag(flags)
	listen, warm, demo := flags.String("listen", "usual", ""), flags.Int("warm", 2, ""), flags.Bool("demo", false, "")
	mounts, scopes := flags.StringArray("allow-mount", nil, ""), flags.StringSlice("oidc-scopes", []string{"openid"}, "")
	t.Setenv("RUNWALL_CONFIG", path)
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	} else if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	err := Apply(flags)
	return fmt.Sprintf("%s %d %v %q %q", *listen, *warm, *demo, *mounts, *scopes), err
}

const file = "listen: :80\nwarm: 0\ndemo: true\nallow_mount:\n  - /a,b\n  - /c\noidc-scopes: email\n"

func TestAFileIsReadHoweverItWasSaved(t *testing.T) {
	const full, usual = `:80 0 true ["/a,b" "/c"] ["email"]`, `usual 2 false [] ["openid"]`
	for text, want := range map[string]string{
		file: full, "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"): full, "# A banner\n\n---\n" + file + "\n\n": full,
		"": usual, "# warm: 5\n": usual, "---\n": usual, "warm:\n": usual,
	} {
		if got, err := apply(t, text); err != nil || got != want {
			t.Errorf("%q: got %s, %v, want %s", text, got, err, want)
		}
	}
}

func TestAFlagGoesBeforeItsVariableAndThatBeforeTheFile(t *testing.T) {
	t.Setenv("RUNWALL_LISTEN", ":81")
	t.Setenv("RUNWALL_WARM", "7")
	t.Setenv("RUNWALL_DEMO", "")
	t.Setenv("RUNWALL_ALLOW_MOUNT", `/x, "/y,z"`)
	const want = `:82 7 true ["/x" "/y,z"] ["email"]`
	if got, err := apply(t, file, "--listen", ":82"); err != nil || got != want {
		t.Errorf("got %s, %v, want %s", got, err, want)
	}
}

func TestAMistakeIsNamedWithItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		"warm: 1\nlisen: x":        `runwall.yaml: line 2: unknown key "lisen"`,
		"warm: many":               `line 1: warm: "many" must be a whole number`,
		"demo: yes":                `line 1: demo: "yes" must be true or false`,
		"warm: 1\nwarm: 2":         "line 2",
		"listen: [a, b]":           "a plain value",
		"--warm 1":                 "a line for each flag",
		"warm: 1\n---\ndemo: true": "one YAML document",
	} {
		if _, err := apply(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	t.Setenv("RUNWALL_WARM", "many")
	if _, err := apply(t, ""); err == nil || !strings.Contains(err.Error(), `RUNWALL_WARM: "many" must be a whole number`) {
		t.Errorf("got %v", err)
	}
}

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/runwall/runwall/cmd/runwall/internal/servertest"
	"github.com/runwall/runwall/stream/libexec/libexectest"
)

// shippedFile returns a file of docs/deploy, with texts that it must hold and their replacements in turn.
func shippedFile(t *testing.T, name string, replacements ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(libexectest.Checkout(t), "docs", "deploy", name))
	if err != nil {
		t.Fatal(err)
	}
	for pair := range slices.Chunk(replacements, 2) {
		if !strings.Contains(string(data), pair[0]) {
			t.Fatalf("%s does not hold %q", name, pair[0])
		}
	}
	return strings.NewReplacer(replacements...).Replace(string(data))
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	t.Parallel()
	path, unit := filepath.Join(t.TempDir(), "runwall.service"), shippedFile(t, "runwall.service", "/opt/runwall", libexectest.Checkout(t))
	if err := os.WriteFile(path, []byte(unit), 0o644); err != nil {
		t.Fatal(err)
	}
	// Of a key that it does not know it only warns, by the file's name.
	if output, err := exec.CommandContext(t.Context(), "systemd-analyze", "verify", path).CombinedOutput(); err != nil || strings.Contains(string(output), "runwall.service") {
		t.Errorf("systemd-analyze: %v\n%s", err, output)
	}
	if !strings.Contains(unit, "\nKillMode=process\n") {
		t.Error("a restart would end the sandboxes")
	}
}

func TestTheContainersNameOnlyFlagsThatServeHas(t *testing.T) {
	t.Parallel()
	help := servertest.Shared(t).Must(t, "serve", "--help")
	named := regexp.MustCompile(`(?:RUNWALL_|--)([A-Za-z_-]+)=`)
	for _, name := range []string{"Dockerfile", "kubernetes/kustomization.yaml", "kubernetes/wall.yaml", "kubernetes/runner.yaml", "kubernetes/archiver.yaml"} {
		text := shippedFile(t, name)
		if name == "Dockerfile" {
			_, text, _ = strings.Cut(text, "\nENV ")
		} else {
			for document := range strings.SplitSeq(text, "\n---\n") {
				var object map[string]any
				if err := yaml.Unmarshal([]byte(document), &object); err != nil || object["kind"] == nil {
					t.Errorf("%s: %v", name, err)
				}
			}
		}
		matches := named.FindAllStringSubmatch(text, -1)
		if len(matches) == 0 {
			t.Errorf("%s names no flag", name)
		}
		for _, match := range matches {
			if flag := "--" + strings.ToLower(strings.ReplaceAll(match[1], "_", "-")); !strings.Contains(help, flag+" ") {
				t.Errorf("%s: serve has no %s", name, flag)
			}
		}
	}
}

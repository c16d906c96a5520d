package specfill

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/runwall/runwall/schemas"
)

func TestExpand(t *testing.T) {
	for _, test := range []struct {
		command, prompt, model string
		want                   []string
	}{
		{"a {prompt} b", "$(x) 'y' {model}", "m", []string{"a", "$(x) 'y' {model}", "b"}},
		{"a", "--help", "", []string{"a", " --help"}},
		{"a -- {prompt}", "--help", "", []string{"a", "--", "--help"}},
		{"a --ask={prompt}", "-x", "", []string{"a", "--ask=-x"}},
		{"a --model={model} -m {model} {prompt}", "p", "", []string{"a", "p"}},
		{"a --model={model} -m {model}", "", "m", []string{"a", "--model=m", "-m", "m"}},
		{"sh -c script sh {model} {prompt}", "p", "", []string{"sh", "-c", "script", "sh", "", "p"}},
	} {
		got, err := Expand(&schemas.RunSpec{Agent: "a", Command: strings.Fields(test.command), Prompt: test.prompt, Model: test.model})
		if err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, %v; want %q", test.command, got, err, test.want)
		}
	}
}

func TestAPromptIsNeverCode(t *testing.T) {
	for _, command := range [][]string{
		{"{prompt}"}, {"sh", "-c", "echo {prompt}"}, {"sh", "-c", "{prompt}"}, {"env", "/bin/bash", "-e", "-lc", "--", "{prompt}"},
		{"bash", "-o", "pipefail", "-c", "{prompt}"}, {"bash", "-c", "-o", "pipefail", "{prompt}"}, {"a", "{model}{prompt}"}, {"sh", "-c", "x={model}"},
	} {
		if CheckCommand(command) == nil {
			t.Errorf("%q was accepted", command)
		}
	}
}

func TestFlagsOverrideADefinition(t *testing.T) {
	def := schemas.AgentDefinition{
		Name: "coder", Command: []string{"coder"}, Model: "small", Class: schemas.ClassFenced, CodeExecution: true, Tools: []string{"shell"},
		Limits: schemas.Limits{CPUs: 1, Memory: schemas.GiB}, Env: map[string]string{"A": "1", "B": "1"},
		Allow: []string{"a.example:443"}, Secrets: []string{"KEY?", "OTHER"},
	}
	got := Apply(&def, schemas.RunSpec{
		Model: "large", Class: schemas.ClassSealed, CodeExecution: new(false), Tools: []string{},
		Limits: schemas.Limits{CPUs: 4}, Env: map[string]string{"B": "2", "KEY": "k"},
	})
	want := schemas.RunSpec{
		Name: "coder", Command: []string{"coder"}, Model: "large", Class: schemas.ClassSealed, CodeExecution: new(false), Tools: []string{},
		Limits: schemas.Limits{CPUs: 4, Memory: schemas.GiB}, Env: map[string]string{"A": "1", "B": "2", "KEY": "k"}, Secrets: []string{"OTHER"},
	}
	if diff := cmp.Diff(want, got) + cmp.Diff(want, Apply(&def, got)); diff != "" {
		t.Error(diff)
	}
}

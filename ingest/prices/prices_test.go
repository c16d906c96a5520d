package prices

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runwall/runwall/schemas"
)

func load(t *testing.T, text string) (*Table, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "prices.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestCost(t *testing.T) {
	table, err := load(t, "\ufeff{\r\n"+`
		"sample_spec": {"input_cost_per_token": 0, "output_cost_per_token": 0, "max_tokens": "words"},
		"a-painter": {"input_cost_per_pixel": 1e-8}, "comment": "ours",
		"claude-haiku-4-5": {"input_cost_per_token": 2e-6, "output_cost_per_token": "1e-5", "regions": ["eu"]},
		"gemini/gemini-2.5-flash": {"input_cost_per_token": 7e-6, "output_cost_per_token": 0}}`)
	if err != nil {
		t.Fatal(err)
	}
	million := Usage{Tokens: schemas.Tokens{Input: 1e6}}
	const unknown = -1
	for _, c := range []struct {
		model string
		usage Usage
		want  float64
	}{
		{"claude-sonnet-4-6", Usage{Tokens: schemas.Tokens{Input: 1e6, CacheRead: 1e6, CacheWrite: 2e6, Output: 1e6}, HourCacheWrite: 1e6}, 3 + 0.3 + 3.75 + 6 + 15},
		{"claude-opus-4-7[1m]", million, 5},
		{"us.anthropic.claude-sonnet-4-5-20250929-v1:0", million, 3},
		{"openai/GPT-5-2025-08-07", million, 1.25},
		{"gemini-2.5-pro", million, 1.25},
		{"gemini-2.5-pro", Usage{Tokens: million.Tokens, OneRequest: true}, 2.5},
		{"claude-haiku-4-5-20251001", Usage{Tokens: schemas.Tokens{CacheRead: 1e6, Output: 1e6}}, 12},
		{"gemini-2.5-flash", million, 7},
		{"gpt-5-unheard-of", million, unknown},
		{"a-painter", million, unknown},
		{"sample_spec", million, unknown},
		{"", million, unknown},
	} {
		got, ok := table.Cost(c.model, c.usage)
		if ok != (c.want != unknown) || ok && math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%s %+v costs %v, %v, want %v", c.model, c.usage, got, ok, c.want)
		}
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"a\": {},\n}":    "is not JSON",
		`[1]`:                 "want a JSON object",
		`{"a": {"input": 3}}`: "no model has both",
		`{"a": {"input_cost_per_token": -1, "output_cost_per_token": 1}}`: `model "a": input_cost_per_token is -1`,
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"a": {"input_cost_per_token": 1e-6, "output_cost_per_token": 1, "input_cost_per_token_above_2k_tokens": "2"}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		models, _ := parse(data)
		for name := range models {
			cost, _ := (&Table{models: models}).Cost(name, Usage{Tokens: schemas.Tokens{Input: 1e9, Output: 1}, OneRequest: true})
			if !(cost >= 0) || math.IsInf(cost, 0) {
				t.Errorf("%q costs %v", name, cost)
			}
		}
	})
}

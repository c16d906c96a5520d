package agents

import (
	"encoding/json/jsontext"
	"slices"
	"testing"

	"github.com/tidwall/gjson"
)

// FuzzPick holds pick and items to what gjson reads of valid JSON. On anything else they must only end.
func FuzzPick(f *testing.F) {
	for _, seed := range []string{
		`{"a":1,"b":"x\\","a":2}`, `{ "a" : { "b" : [ "]\"}" ] } , "\u0062" : null }`, `{"":"\n\u00e9\ud83d\ude42","b":true}`,
		`[1, "a" ,{"a":[]},[[]],-2e3]`, `[]`, `{}`, `{"a":"cut`, `{"a"`, `[,,]`, `"`,
	} {
		f.Add(seed)
	}
	same := func(a, b gjson.Result) bool { return a.Type == b.Type && a.Raw == b.Raw && a.Str == b.Str }
	f.Fuzz(func(t *testing.T, text string) {
		whole := gjson.Parse(text)
		got, valid := slices.Collect(items(whole)), jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true))
		if valid && whole.IsArray() && !slices.EqualFunc(got, whole.Array(), same) {
			t.Errorf("items of %s: %v", text, got)
		}
		seen := map[string]bool{}
		for key, want := range whole.ForEach {
			if got := field(whole, key.Str); valid && whole.IsObject() && !seen[key.Str] && !same(got, want) {
				t.Errorf("%q of %s: got %s, want %s", key.Str, text, got.Raw, want.Raw)
			}
			seen[key.Str] = true
		}
	})
}

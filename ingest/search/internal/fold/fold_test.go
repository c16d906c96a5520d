package fold_test

import (
	"bytes"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/runwall/runwall/ingest/search/internal/fold"
)

func TestFold(t *testing.T) {
	for text, want := range map[string]string{
		"ERROR: No": "error: no", "ok  \t pkg\n  two": "ok pkg\n two", "ОШИБКА": "ошибка", "ΟΔΟΣ οδος": "οδοσ οδοσ",
		"İSTANBUL": "istanbul", "STRAẞE": "straße", "a\u00a0b": "a b", "日本語": "日本語",
	} {
		if got, _ := fold.Fold([]byte(text)); string(got) != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestFoldingCanBeUndone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(rapid.OneOf(rapid.String(), rapid.StringMatching(`[aAİẞȺ \t\n]*`)).Draw(t, "text"))
		folded, patch := fold.Fold(text)
		if got := fold.Unfold(folded, patch); !bytes.Equal(got, text) {
			t.Fatalf("got %q back", got)
		}
		for offset := range string(folded) {
			want := text[:fold.Origin(text, offset)]
			if got := fold.Unfold(folded[:offset], patch); !bytes.Equal(got, want) {
				t.Fatalf("the first %d bytes: got %q, want %q", offset, got, want)
			}
		}
	})
}

func FuzzUnfold(f *testing.F) {
	f.Add("ab c", []byte("\x00\x01A\x01\x02  "))
	f.Fuzz(func(t *testing.T, folded string, patch []byte) {
		if got := fold.Unfold([]byte(folded), patch); len(got) > len(folded)+len(patch) {
			t.Fatalf("%d bytes came of %d and %d", len(got), len(folded), len(patch))
		}
		if again, patch := fold.Fold([]byte(folded)); utf8.ValidString(folded) && string(fold.Unfold(again, patch)) != folded {
			t.Fatalf("%q does not come back", folded)
		}
	})
}

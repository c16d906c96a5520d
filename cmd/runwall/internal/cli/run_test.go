package cli

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAnImageIsAPathOnlyWhereItMustBeOne(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, name := range []string{"claude", "images/root", "box.tar"} {
		if err := os.MkdirAll(name, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for word, isPath := range map[string]bool{"./absent": true, "images/root": true, "box.tar": true, "claude": false, "library/debian": false, "": false} {
		want := word
		if isPath {
			want = filepath.Join(dir, word)
		}
		if got := absoluteIfRelative(word); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}

package blob

import (
	"context"
	"path/filepath"
	"testing"
)

func TestAFileAppearsWholeOrNotAtAll(t *testing.T) {
	bucket, err := Open(t.Context(), filepath.Join(t.TempDir(), "new", "blobs"))
	if err != nil {
		t.Fatal(err)
	}
	defer bucket.Close()
	ctx, abandon := context.WithCancel(t.Context())
	w, err := bucket.NewWriter(ctx, "runs/a/half", nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := w.Write(make([]byte, 4096)); err != nil {
		t.Fatal(err)
	}
	abandon()
	w.Close()
	if _, err := bucket.ReadAll(t.Context(), "runs/a/half"); !IsNotFound(err) {
		t.Errorf("an abandoned file: got %v, want not found", err)
	}
	if err := bucket.WriteAll(t.Context(), "runs/a/whole", []byte("all"), nil); err != nil {
		t.Fatal(err)
	}
	if got, err := bucket.ReadAll(t.Context(), "runs/a/whole"); string(got) != "all" {
		t.Errorf("got %q, %v; want all", got, err)
	}
}

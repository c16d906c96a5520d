package blob

import (
	"errors"
	"io"
	"strings"
	"testing"
)

func TestWriteStoresAllOrNothing(t *testing.T) {
	bucket, err := Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer bucket.Close()
	for key, failure := range map[string]error{"a/new/whole": nil, "a/half": errors.New("cut short")} {
		err := Write(t.Context(), bucket, key, "text/plain", func(w io.Writer) error {
			_, _ = io.WriteString(w, "some")
			return failure
		})
		got, readErr := bucket.ReadAll(t.Context(), key)
		if !errors.Is(err, failure) || IsNotFound(readErr) != (failure != nil) || failure == nil && string(got) != "some" {
			t.Errorf("%s: wrote with %v, and read %q with %v", key, err, got, readErr)
		}
	}
}

func TestOpenRefusesAnotherKindOfURL(t *testing.T) {
	for _, where := range []string{"https://example.com/bucket", "s3://", "s3://key:secret@bucket"} {
		if _, err := Open(t.Context(), where); err == nil || !strings.Contains(err.Error(), "s3://bucket/prefix") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", where, err)
		}
	}
}

//go:build linux

package backup

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path"
	"testing"

	"github.com/runwall/runwall/cmd/runwall/internal/datadir"
	"github.com/runwall/runwall/stream/blob"
)

func TestABackupHasEachBlobThatItsTablesCanName(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, err := datadir.Open(t.TempDir())
	must(err)
	defer dir.Close()
	blobs, err := blob.Open(t.Context(), dir.Path(blobsDir))
	must(err)
	defer blobs.Close()
	write := func(name, text string) { must(blobs.WriteAll(t.Context(), "snapshots/"+name, []byte(text), nil)) }
	for _, name := range []string{"kept", "replaced", "deleted early", "deleted late"} {
		write(name, "old")
	}

	source := &Source{Dir: dir}
	must(source.holdBlobs())
	must(blobs.Delete(t.Context(), "snapshots/deleted early"))
	write("replaced", "new")
	write("made", "new")
	must(source.holdBlobs())
	must(blobs.Delete(t.Context(), "snapshots/deleted late"))
	var file bytes.Buffer
	must(source.pack(&file))

	root, err := os.OpenRoot(t.TempDir())
	must(err)
	defer root.Close()
	must(unpack(&file, root))
	names, err := fs.Glob(root.FS(), "files/blobs/snapshots/*")
	must(err)
	got := map[string]string{}
	for _, name := range names {
		text, err := root.ReadFile(name)
		must(err)
		got[path.Base(name)] = string(text)
	}
	if want := map[string]string{"kept": "old", "replaced": "new", "made": "new", "deleted early": "old", "deleted late": "old"}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

package workdir

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/runwall/runwall/runner/control/internal/packed"
	"github.com/runwall/runwall/runner/control/internal/tree"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/blob"
)

const (
	changesFormat = 1

	baseBlob    = "base.json.zst"
	changesBlob = "changes.json.zst"
	filesBlob   = "changes.tar.zst"
)

func blobKey(tenant schemas.TenantID, run schemas.RunID, name string) string {
	return "runs/" + string(tenant) + "/" + string(run) + "/" + name
}

type change struct {
	// Path is bytes, since a file's name need not be UTF-8.
	Path   []byte    `json:"path"`
	Before tree.Node `json:"before,omitzero"`
	After  tree.Node `json:"after,omitzero"`
}

// replaces reports whether more than the mode changes.
func (c change) replaces() bool { return !sameContent(c.Before, c.After) }

func (c change) needsContent() bool {
	return c.replaces() && (c.After.Kind == tree.File || c.After.Kind == tree.Link)
}

func sameContent(a, b tree.Node) bool { return a.Kind == b.Kind && a.Digest == b.Digest }

// diff returns the changes by path, so each folder before what it holds.
func diff(before, after tree.Tree) (changes []change) {
	for name, was := range before {
		if after[name] != was {
			changes = append(changes, change{[]byte(name), was, after[name]})
		}
	}
	for name, is := range after {
		if _, existed := before[name]; !existed {
			changes = append(changes, change{Path: []byte(name), After: is})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return bytes.Compare(a.Path, b.Path) })
	return changes
}

type changeList struct {
	Format  int      `json:"format"`
	Changes []change `json:"changes"`
}

func (s *Store) writeChanges(ctx context.Context, key string, changes []change) error {
	return packed.Write(ctx, s.blobs, key, func(out io.Writer) error {
		return json.MarshalWrite(out, changeList{changesFormat, changes})
	})
}

func (s *Store) readChanges(ctx context.Context, key string) ([]change, error) {
	var list changeList
	err := packed.Read(ctx, s.blobs, key, func(in io.Reader) error { return json.UnmarshalRead(in, &list) })
	switch {
	case list.Format > changesFormat:
		return nil, fmt.Errorf("they have format %d, and this Runwall reads up to %d, so upgrade", list.Format, changesFormat)
	case blob.IsNotFound(err):
		return nil, errors.New("they are no longer kept")
	}
	return list.Changes, err
}

package workdir

import (
	"context"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/blob"
)

// WorkspaceShelf returns the shelf of what a workspace began with, and of how it last differed from that.
func WorkspaceShelf(tenant schemas.TenantID, workspace string) Shelf {
	return Shelf("workspace-changes/" + string(tenant) + "/" + workspace + "/")
}

// Clear removes what Baseline and Compare have stored.
func (s *Store) Clear(ctx context.Context, shelf Shelf) error {
	for _, name := range []string{baseBlob, startBlob, changesBlob, filesBlob, hunksBlob} {
		if err := s.blobs.Delete(ctx, shelf.Key(name)); err != nil && !blob.IsNotFound(err) {
			return err
		}
	}
	return nil
}

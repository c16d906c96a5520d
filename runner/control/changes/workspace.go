package changes

import (
	"context"
	"errors"

	"github.com/runwall/runwall/runner/control/workdir"
	"github.com/runwall/runwall/schemas"
)

// OfWorkspace returns a workspace's changes as they were last compared. It checks no rights: it takes a
// workspace that was given to a caller who has them.
func (s *Service) OfWorkspace(ctx context.Context, w *schemas.Workspace) (_ *Set, err error) {
	set := &Set{service: s, shelf: workdir.WorkspaceShelf(w.Tenant, w.ID), Name: schemas.ShortID(w.ID)}
	if set.kept, err = s.Workdirs.Open(ctx, set.shelf); errors.Is(err, workdir.ErrNotKept) {
		set.kept.Note, err = "the workspace has not been compared with what it began with", nil
	}
	return set, err
}

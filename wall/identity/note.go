package identity

import (
	"context"

	"github.com/runwall/runwall/schemas"
)

// Note adds to the tenant's journal a change of who has access that is made elsewhere, such as whom a bot answers.
func (d *Directory) Note(ctx context.Context, caller schemas.Caller, amendments ...schemas.Amendment) error {
	if err := caller.May(schemas.RightManage); err != nil {
		return err
	}
	return d.journal.Note(ctx, caller, amendments...)
}

package identity

import (
	"context"

	"github.com/runwall/runwall/schemas"
)

// Tenants lists every tenant by name, to the operator.
func (d *Directory) Tenants(ctx context.Context, caller schemas.Caller) (names []schemas.TenantID, _ error) {
	if err := caller.May(schemas.RightOperate); err != nil {
		return nil, err
	}
	all, err := d.tenants.Entries(ctx, "")
	for _, entry := range all {
		names = append(names, schemas.TenantID(entry.Key))
	}
	return names, err
}

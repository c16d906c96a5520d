package identity

import (
	"context"
	"errors"

	"github.com/runwall/runwall/schemas"
)

// SetRole gives a member another role. The member's credentials that have rights beyond it end, with their
// streams and terminals. A browser that the member signed in by an invitation gets a greater role at once.
func (d *Directory) SetRole(ctx context.Context, caller schemas.Caller, name string, role schemas.Role) (member schemas.User, _ error) {
	if err := caller.May(schemas.RightManage); err != nil {
		return member, err
	}
	if err := mayGrant(caller, role); err != nil {
		return member, err
	}
	var before schemas.Role
	_, err := d.tenants.Update(ctx, string(caller.Tenant), func(t *tenant) (err error) {
		switch member, err = t.manageable(caller, name); {
		case err != nil:
			return err
		case member.Operator:
			return schemas.Conflictf("the operator is always an owner")
		case member.Subject != "":
			return schemas.Conflictf("the role of %s follows the sign-in provider: change it there", name)
		}
		before, member.Role = member.Role, role
		if t.Members[name] = member; !t.hasOwner() {
			return schemas.Conflictf("%s is the tenant's last owner: add another first", name)
		}
		return nil
	})
	if err != nil || before == role {
		return member, err
	}
	err = d.journal.Note(ctx, caller, schemas.Amendment{What: "member " + name, From: string(before), To: string(role)})
	return member, errors.Join(err, d.followRole(ctx, caller.Tenant, member))
}

func (d *Directory) followRole(ctx context.Context, tenant schemas.TenantID, member schemas.User) error {
	held, err := d.findCredentials(ctx, func(c *credential) bool { return c.Tenant == tenant && c.User == member.Name && !c.expired(d.now()) })
	for _, c := range held {
		if !member.Role.Covers(c.Role) {
			err = errors.Join(err, d.end(ctx, c.Key))
		} else if c.access().token == "" {
			if failed := d.change(ctx, c.Key, func(c *credential) { c.Role = member.Role }); !errors.Is(failed, ErrUnknownCredential) {
				err = errors.Join(err, failed)
			}
		}
	}
	return err
}

// Journal returns who changed the tenant's members, invitations and tokens, the most recent first.
func (d *Directory) Journal(ctx context.Context, caller schemas.Caller) ([]schemas.JournalEntry, error) {
	if err := caller.May(schemas.RightManage); err != nil {
		return nil, err
	}
	return d.journal.List(ctx, caller.Tenant)
}

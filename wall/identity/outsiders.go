package identity

import (
	"context"
	"errors"
	"time"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/state"
)

// Outsider is a person for whom a sign-in provider has spoken.
type Outsider struct {
	Tenant schemas.TenantID
	Role   schemas.Role
	Name   string
	// Subject is the provider's lasting name for the person.
	Subject string
	// Vouched says that Name is a verified mail address, and so may claim a member who was added under it.
	Vouched bool
}

// Admit makes a person a member with the provider's role, and returns a session that lasts for life, used or not.
// Credentials that the person has of a greater role end.
func (d *Directory) Admit(ctx context.Context, o Outsider, life time.Duration) (session string, _ error) {
	var member schemas.User
	_, err := d.tenants.Update(ctx, string(o.Tenant), func(t *tenant) (err error) {
		if member, err = t.memberFor(o, d.now()); err != nil {
			return err
		} else if member.Role == o.Role && member.Subject == o.Subject {
			return state.ErrUnchanged
		}
		member.Role, member.Subject = o.Role, o.Subject
		if t.Members[member.Name] = member; !t.hasOwner() {
			return schemas.Conflictf("%s is the last owner of %s, and cannot become %s: add another owner first", member.Name, o.Tenant, o.Role)
		}
		return nil
	})
	if errors.Is(err, state.ErrNotFound) {
		return "", schemas.Forbiddenf("your tenant, %s, does not exist yet: the operator makes it with `runwall tenant create %[1]s`", o.Tenant)
	} else if err != nil {
		return "", err
	}
	err = d.endCredentials(ctx, func(c *credential) bool {
		return c.Tenant == o.Tenant && c.User == member.Name && !o.Role.Covers(c.Role)
	})
	if err != nil {
		return "", err
	}
	until := d.now().Add(life).UTC()
	return d.issue(ctx, &credential{Kind: kindSession, Tenant: o.Tenant, User: member.Name, Role: o.Role, ExpiresAt: until, Until: until})
}

// memberFor returns the member that a person is, or is to be. One whose name has changed keeps the old.
func (t *tenant) memberFor(o Outsider, now time.Time) (schemas.User, error) {
	for _, member := range t.Members {
		if member.Subject == o.Subject {
			return member, nil
		}
	}
	member, taken := t.Members[o.Name]
	switch {
	case taken && (!o.Vouched || member.Subject != "" || member.Operator || member.Name == firstOwner):
		return member, schemas.Conflictf("%s already has another member named %s: an admin must remove that one first", o.Tenant, o.Name)
	case taken:
		return member, nil
	}
	return schemas.User{Name: o.Name, CreatedAt: now.UTC()}, t.checkNew(o.Tenant, o.Name)
}

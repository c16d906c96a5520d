package identity

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/runwall/runwall/schemas"
)

const maxMembers = 2000

const maxUserName = 100

// userName admits a login or a mail address. A count in it would cost each start of the program milliseconds.
var userName = regexp.MustCompile(`^[\pL\pN][\pL\pN._@+-]*$`)

var errUserNotFound = schemas.NotFoundf("user not found")

// AddUser makes a member of the caller's tenant, and returns that person's sign-in link.
func (d *Directory) AddUser(ctx context.Context, caller schemas.Caller, r schemas.UserRequest) (none schemas.SignInLink, _ error) {
	if err := caller.May(schemas.RightManage); err != nil {
		return none, err
	}
	if err := mayGrant(caller, r.Role); err != nil {
		return none, err
	}
	_, err := d.tenants.Update(ctx, string(caller.Tenant), func(t *tenant) error {
		if _, exists := t.Members[r.Name]; exists {
			return schemas.Conflictf("%s is already a member; `runwall user link %[1]s` makes a new sign-in link", r.Name)
		}
		if err := t.checkNew(caller.Tenant, r.Name); err != nil {
			return err
		}
		t.Members[r.Name] = schemas.User{Name: r.Name, Role: r.Role, CreatedAt: d.now().UTC()}
		return nil
	})
	if err != nil {
		return none, err
	}
	if err := d.journal.Note(ctx, caller, schemas.Amendment{What: "member " + r.Name, To: string(r.Role)}); err != nil {
		return none, err
	}
	return d.UserLink(ctx, caller, r.Name)
}

// UserLink returns a new sign-in link for a member who has no more rights than the caller.
func (d *Directory) UserLink(ctx context.Context, caller schemas.Caller, name string) (none schemas.SignInLink, _ error) {
	if err := caller.May(schemas.RightManage); err != nil {
		return none, err
	}
	t, _, err := d.tenants.Get(ctx, string(caller.Tenant))
	if err != nil {
		return none, err
	}
	member, err := t.manageable(caller, name)
	if err != nil {
		return none, err
	}
	if err := d.journal.Note(ctx, caller, schemas.Amendment{What: "invitation for " + name, To: string(member.Role)}); err != nil {
		return none, err
	}
	return d.issueLink(ctx, credential{Tenant: caller.Tenant, User: name, Role: member.Role, Operator: member.Operator, InvitedBy: caller.User}, sentLinkLife)
}

// Users lists the members of the caller's tenant, by name.
func (d *Directory) Users(ctx context.Context, caller schemas.Caller) ([]schemas.User, error) {
	if err := caller.May(schemas.RightLook); err != nil {
		return nil, err
	}
	t, _, err := d.tenants.Get(ctx, string(caller.Tenant))
	return slices.SortedFunc(maps.Values(t.Members), func(a, b schemas.User) int { return strings.Compare(a.Name, b.Name) }), err
}

// RemoveUser ends a membership, and every credential of it.
func (d *Directory) RemoveUser(ctx context.Context, caller schemas.Caller, name string) error {
	if err := caller.May(schemas.RightManage); err != nil {
		return err
	}
	var member schemas.User
	_, err := d.tenants.Update(ctx, string(caller.Tenant), func(t *tenant) (err error) {
		if member, err = t.manageable(caller, name); err != nil {
			return err
		}
		if member.Operator {
			return schemas.Conflictf("the operator cannot be removed")
		}
		if delete(t.Members, name); t.hasOwner() {
			return nil
		}
		return schemas.Conflictf("%s is the tenant's last owner: add another first", name)
	})
	if err != nil {
		return err
	}
	return errors.Join(
		d.endCredentials(ctx, func(c *credential) bool { return c.Tenant == caller.Tenant && c.User == name }),
		d.journal.Note(ctx, caller, schemas.Amendment{What: "member " + name, From: string(member.Role)}),
	)
}

// checkNew refuses a name that no member may have, and a member too many.
func (t *tenant) checkNew(id schemas.TenantID, name string) error {
	if utf8.RuneCountInString(name) > maxUserName || !userName.MatchString(name) || name == schemas.System(id).User {
		return schemas.Invalidf("the user name %.100q must be up to 100 letters, digits and . _ @ + -, and not runwall", name)
	}
	if len(t.Members) >= maxMembers {
		return schemas.Limitedf("a tenant may have %d members", maxMembers)
	}
	return nil
}

func (t *tenant) hasOwner() bool {
	for _, member := range t.Members {
		if member.Role == schemas.RoleOwner {
			return true
		}
	}
	return false
}

func (t *tenant) manageable(caller schemas.Caller, name string) (schemas.User, error) {
	member, ok := t.Members[name]
	if !ok {
		return member, errUserNotFound
	}
	if member.Operator {
		return member, caller.May(schemas.RightOperate)
	}
	return member, mayGrant(caller, member.Role)
}

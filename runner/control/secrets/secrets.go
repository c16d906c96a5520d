// Package secrets keeps each tenant's secrets, encrypted. No caller gets a value back: only a run does.
package secrets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/runwall/runwall/runner/control/internal/speccheck"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/bus"
	"github.com/runwall/runwall/stream/state"
)

// MaxSecrets bounds the secrets of one tenant.
const MaxSecrets = 500

type stored struct {
	schemas.Secret
	Sealed []byte `json:"sealed"`
}

// Store holds the secrets of every tenant.
type Store struct {
	key   *Key
	table *state.Table[stored]
}

// Open opens the store.
func Open(ctx context.Context, b *bus.Bus, key *Key) (*Store, error) {
	table, err := state.Open[stored](ctx, b, "secrets")
	return &Store{key: key, table: table}, err
}

// Close stops following the store's changes.
func (s *Store) Close() error { return s.table.Close() }

// Set stores a secret, in place of any of that name. Runs that were dispatched keep the old value.
func (s *Store) Set(ctx context.Context, caller schemas.Caller, name, value string) (none schemas.Secret, _ error) {
	if err := caller.May(schemas.RightAct); err != nil {
		return none, err
	}
	switch err := speccheck.SecretName(name); {
	case err != nil:
		return none, err
	case value == "":
		return none, schemas.Invalidf("the value of secret %s is empty", name)
	case len(value) > int(schemas.MaxSecretSize):
		return none, schemas.TooLargef("the value of secret %s is larger than %s", name, schemas.MaxSecretSize)
	case strings.ContainsRune(value, 0):
		return none, schemas.Invalidf("the value of secret %s holds a NUL byte, which an environment variable cannot", name)
	}
	all, err := s.List(ctx, caller)
	if err != nil {
		return none, err
	}
	if len(all) >= MaxSecrets && !slices.ContainsFunc(all, func(s schemas.Secret) bool { return s.Name == name }) {
		return none, schemas.Limitedf("a tenant may have %d secrets: remove one first", MaxSecrets)
	}
	secret := schemas.Secret{Name: name, SetBy: caller.User, SetAt: time.Now().UTC().Truncate(time.Second)}
	key := state.Key(string(caller.Tenant), name)
	return secret, s.table.Put(ctx, key, stored{secret, s.key.Seal(key, []byte(value))})
}

// List names the tenant's secrets, in order.
func (s *Store) List(ctx context.Context, caller schemas.Caller) ([]schemas.Secret, error) {
	if err := caller.May(schemas.RightLook); err != nil {
		return nil, err
	}
	all, err := s.table.List(ctx, state.Key(string(caller.Tenant)))
	if err != nil {
		return nil, err
	}
	secrets := make([]schemas.Secret, len(all))
	for i, one := range all {
		secrets[i] = one.Secret
	}
	return secrets, nil
}

// Delete removes a secret.
func (s *Store) Delete(ctx context.Context, caller schemas.Caller, name string) error {
	if err := caller.May(schemas.RightAct); err != nil {
		return err
	}
	if err := speccheck.SecretName(name); err != nil {
		return err
	}
	key := state.Key(string(caller.Tenant), name)
	if _, _, err := s.table.Get(ctx, key); errors.Is(err, state.ErrNotFound) {
		return schemas.NotFoundf("there is no secret %s", name)
	} else if err != nil {
		return err
	}
	return s.table.Delete(ctx, key)
}

// Value is for dispatch, and never for a handler. It returns "" if there is no such secret.
func (s *Store) Value(ctx context.Context, tenant schemas.TenantID, name string) (string, error) {
	key := state.Key(string(tenant), name)
	secret, _, err := s.table.Get(ctx, key)
	if errors.Is(err, state.ErrNotFound) {
		return "", nil
	} else if err != nil {
		return "", fmt.Errorf("read secret %s: %w", name, err)
	}
	value, err := s.key.Open(key, secret.Sealed)
	if err != nil {
		return "", schemas.Conflictf("secret %s cannot be read: %v; set it again", name, err)
	}
	return string(value), nil
}

// Values returns all of a tenant's readable secrets by name, so that dispatch can mask them.
func (s *Store) Values(ctx context.Context, tenant schemas.TenantID) (map[string]string, error) {
	all, err := s.table.List(ctx, state.Key(string(tenant)))
	values := make(map[string]string, len(all))
	for _, secret := range all {
		if value, err := s.key.Open(state.Key(string(tenant), secret.Name), secret.Sealed); err == nil {
			values[secret.Name] = string(value)
		}
	}
	return values, err
}

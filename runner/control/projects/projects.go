// Package projects keeps each tenant's projects, and says who may act in one.
package projects

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/runwall/runwall/runner/control/definitions"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/bus"
	"github.com/runwall/runwall/stream/state"
)

const maxProjects = 500

// ErrNotFound answers for a project that never was, and for another tenant's.
var ErrNotFound = schemas.NotFoundf("project not found")

// Config is what a Store works with.
type Config struct {
	Bus         *bus.Bus
	Definitions *definitions.Store
	// Users lists the people of the caller's tenant.
	Users func(context.Context, schemas.Caller) ([]schemas.User, error)
}

// Guard returns a Problem while a project holds something that its deletion would orphan.
type Guard func(ctx context.Context, tenant schemas.TenantID, project string) error

// Store holds the projects of every tenant.
type Store struct {
	cfg    Config
	table  *state.Table[schemas.Project]
	guards []Guard
}

// Open opens the store.
func Open(ctx context.Context, cfg Config) (*Store, error) {
	table, err := state.Open[schemas.Project](ctx, cfg.Bus, "projects")
	return &Store{cfg: cfg, table: table}, err
}

// Close stops following the store's changes.
func (s *Store) Close() error { return s.table.Close() }

// BeforeDelete adds a guard. It must be called before the store serves requests.
func (s *Store) BeforeDelete(guard Guard) { s.guards = append(s.guards, guard) }

func key(tenant schemas.TenantID, name string) string { return state.Key(string(tenant), name) }

// Get returns a project. An empty name stands for the default one.
func (s *Store) Get(ctx context.Context, caller schemas.Caller, name string) (none schemas.Project, _ error) {
	if err := caller.May(schemas.RightLook); err != nil {
		return none, err
	}
	name = cmp.Or(name, schemas.DefaultProject)
	project, _, err := s.table.Get(ctx, key(caller.Tenant, name))
	switch {
	case !errors.Is(err, state.ErrNotFound):
		return project, err
	case name == schemas.DefaultProject: // It is stored only once it has been changed.
		return schemas.Project{Name: name}, nil
	}
	return none, ErrNotFound
}

// MayAct returns a Problem unless the caller's role may act, and the caller is a member of the project.
func (s *Store) MayAct(ctx context.Context, caller schemas.Caller, name string) error {
	if err := caller.May(schemas.RightAct); err != nil {
		return err
	}
	project, err := s.Get(ctx, caller, name)
	if err != nil || project.Has(caller.User) || caller == schemas.System(caller.Tenant) {
		return err
	}
	return schemas.Forbiddenf("only members act in the project %s: ask its owner, %s, or an admin to add you", project.Name, project.Owner)
}

// List returns the default project, and then the others by name.
func (s *Store) List(ctx context.Context, caller schemas.Caller) ([]schemas.Project, error) {
	first, err := s.Get(ctx, caller, schemas.DefaultProject)
	if err != nil {
		return nil, err
	}
	stored, err := s.table.List(ctx, state.Key(caller.Tenant))
	others := slices.DeleteFunc(stored, func(p schemas.Project) bool { return p.Name == first.Name })
	return slices.Insert(others, 0, first), err
}

// Create makes a project.
func (s *Store) Create(ctx context.Context, caller schemas.Caller, request schemas.ProjectRequest) (none schemas.Project, _ error) {
	if err := cmp.Or(caller.May(schemas.RightAct), schemas.CheckName("project", request.Name)); err != nil {
		return none, err
	}
	all, err := s.List(ctx, caller)
	if err != nil {
		return none, err
	}
	if len(all) >= maxProjects {
		return none, schemas.Limitedf("a tenant may have %d projects: delete one first", maxProjects)
	}
	project := schemas.Project{Name: request.Name, Owner: caller.User, CreatedAt: time.Now().UTC()}
	taken := schemas.Conflictf("there is a project %s already", project.Name)
	if project.Name == schemas.DefaultProject {
		return none, taken
	}
	if err := s.apply(ctx, caller, &project, request.ProjectChange); err != nil {
		return none, err
	}
	err = s.table.Create(ctx, key(caller.Tenant, project.Name), project)
	if errors.Is(err, state.ErrExists) {
		return none, taken
	}
	return project, err
}

// Change changes a project, for its owner or an admin.
func (s *Store) Change(ctx context.Context, caller schemas.Caller, name string, change schemas.ProjectChange) (none schemas.Project, _ error) {
	if err := caller.May(schemas.RightAct); err != nil {
		return none, err
	}
	return s.table.Upsert(ctx, key(caller.Tenant, name), func(project *schemas.Project) error {
		if project.Name == "" && name != schemas.DefaultProject {
			return ErrNotFound
		}
		project.Name = name
		if err := mayManage(caller, project); err != nil {
			return err
		}
		return s.apply(ctx, caller, project, change)
	})
}

// Delete removes a project that holds nothing, for its owner or an admin.
func (s *Store) Delete(ctx context.Context, caller schemas.Caller, name string) error {
	if err := caller.May(schemas.RightAct); err != nil {
		return err
	}
	project, err := s.Get(ctx, caller, name)
	if err != nil {
		return err
	}
	if project.Name == schemas.DefaultProject {
		return schemas.Conflictf("the default project cannot be deleted")
	}
	if err := mayManage(caller, &project); err != nil {
		return err
	}
	for _, guard := range s.guards {
		if err := guard(ctx, caller.Tenant, name); err != nil {
			return err
		}
	}
	return s.table.Delete(ctx, key(caller.Tenant, name))
}

func mayManage(caller schemas.Caller, project *schemas.Project) error {
	if project.Owner != caller.User && caller.May(schemas.RightManage) != nil {
		return schemas.Forbiddenf("only an admin, or its owner, may change the project %s", project.Name)
	}
	return nil
}

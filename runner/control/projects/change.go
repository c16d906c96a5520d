package projects

import (
	"cmp"
	"context"
	"slices"

	"github.com/runwall/runwall/schemas"
)

const maxDescription = 4 * schemas.KiB

// apply checks a change, and makes it. A name that the project has already may stay, though its user or agent is gone.
func (s *Store) apply(ctx context.Context, caller schemas.Caller, project *schemas.Project, change schemas.ProjectChange) error {
	if change.Description != nil {
		if len(*change.Description) > int(maxDescription) {
			return schemas.Invalidf("the description is longer than %s", maxDescription)
		}
		project.Description = *change.Description
	}
	if change.Agents != nil {
		agents, err := s.cfg.Definitions.Agents(ctx, caller)
		if err != nil {
			return err
		}
		if name, ok := stranger(change.Agents, project.Agents, agents, func(a schemas.Agent) string { return a.Name }); ok {
			return schemas.Invalidf("there is no agent %.80q: `runwall agent ls` lists them", name)
		}
		project.Agents = tidy(change.Agents)
	}
	if project.Name == schemas.DefaultProject {
		if change.Owner != "" || len(change.Members) > 0 {
			return schemas.Invalidf("the default project has no owner, and everybody is a member of it")
		}
		return nil
	}
	users, err := s.cfg.Users(ctx, caller)
	if err != nil {
		return err
	}
	owner, members := cmp.Or(change.Owner, project.Owner), change.Members
	if members == nil {
		members = project.Members
	}
	members = tidy(slices.Concat(members, []string{owner}))
	if name, ok := stranger(members, project.Members, users, func(u schemas.User) string { return u.Name }); ok {
		return schemas.Invalidf("there is no user %.100q: `runwall user ls` lists them", name)
	}
	project.Owner, project.Members = owner, members
	return nil
}

// stranger returns the first of the wanted names that is neither kept nor the name of something known.
func stranger[T any](wanted, kept []string, known []T, nameOf func(T) string) (string, bool) {
	for _, name := range wanted {
		if !slices.Contains(kept, name) && !slices.ContainsFunc(known, func(thing T) bool { return nameOf(thing) == name }) {
			return name, true
		}
	}
	return "", false
}

func tidy(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

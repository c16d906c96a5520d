//go:build linux

package images

import (
	"context"
	"maps"
	"slices"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/state"
)

// ResolveWithAgents is Resolve, and adds each agent that the image lacks and the tenant has built into another, in its newest build.
func (s *Store) ResolveWithAgents(ctx context.Context, tenant schemas.TenantID, ref string) (Image, error) {
	r, err := s.recipeOf(ctx, tenant, ref)
	if err != nil {
		return Image{}, err
	}
	built, err := s.built.List(ctx, state.Key(tenant))
	if err != nil {
		return Image{}, err
	}
	slices.SortFunc(built, func(a, b recipe) int { return a.Image.BuiltAt.Compare(b.Image.BuiltAt) })
	packages := map[string]agentPackage{}
	for _, other := range append(built, r) {
		for _, p := range other.Packages {
			packages[p.Agent] = p
		}
	}
	r.Packages = nil
	for _, agent := range slices.Sorted(maps.Keys(packages)) {
		r.Packages = append(r.Packages, packages[agent])
	}
	return s.assemble(ctx, tenant, &r, func(string) {})
}

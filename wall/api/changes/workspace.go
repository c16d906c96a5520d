package changes

import (
	"slices"

	"github.com/runwall/runwall/runner/control/workbench"
	"github.com/runwall/runwall/wall/route"
)

// WorkspaceRoutes returns the routes of a workspace's changes. The list compares anew, and the others serve what it found.
func WorkspaceRoutes(bench *workbench.Workbench) []route.Route {
	const base, whose = "/api/v1/workspaces/{id}/changes", "the work in a workspace"
	return slices.Concat(reading(base, whose, bench.Compare)[:1], reading(base, whose, bench.Compared)[1:])
}

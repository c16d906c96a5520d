package dispatch

import (
	"context"

	"github.com/runwall/runwall/schemas"
)

// Projects says who may act in a project.
type Projects interface {
	MayAct(ctx context.Context, caller schemas.Caller, project string) error
}

// UseProjects must be called before a person stops a run.
func (d *Dispatcher) UseProjects(projects Projects) { d.projects = projects }

// mayStop keeps a project's runs to its members. An admin may stop any run.
func (d *Dispatcher) mayStop(ctx context.Context, caller schemas.Caller, run *schemas.Run) error {
	if run.Project == "" || caller.May(schemas.RightManage) == nil {
		return nil
	}
	return d.projects.MayAct(ctx, caller, run.Project)
}

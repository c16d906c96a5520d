//go:build linux

package server

import (
	"context"

	"github.com/runwall/runwall/runner/control/projects"
	projectsapi "github.com/runwall/runwall/wall/api/projects"
	"github.com/runwall/runwall/wall/route"
)

// projectsPart knows who may act in which project.
type projectsPart struct {
	store *projects.Store
}

func (p *projectsPart) open(ctx context.Context, s *server) (err error) {
	p.store, err = projects.Open(ctx, projects.Config{Bus: s.bus.bus, Definitions: s.control.definitions, Users: s.identity.directory.Users})
	if err != nil {
		return err
	}
	s.onClose(p.store.Close)
	s.control.dispatcher.UseProjects(p.store)
	return nil
}

func (p *projectsPart) routes(*server) []route.Route { return projectsapi.Routes(p.store) }

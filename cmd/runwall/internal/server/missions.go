//go:build linux

package server

import (
	"context"

	"github.com/runwall/runwall/wall/route"
)

type missionsPart struct{}

func (p *missionsPart) open(context.Context, *server) error { return nil }

func (p *missionsPart) routes(*server) []route.Route { return nil }

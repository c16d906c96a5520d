//go:build linux

package server

import (
	"context"

	"github.com/runwall/runwall/wall/route"
)

type screensPart struct{}

func (p *screensPart) open(context.Context, *server) error { return nil }

func (p *screensPart) routes(*server) []route.Route { return nil }

//go:build linux

package server

import (
	"context"

	"github.com/runwall/runwall/wall/route"
)

type runsPart struct{}

func (p *runsPart) open(context.Context, *server) error { return nil }

func (p *runsPart) routes(*server) []route.Route { return nil }

//go:build linux

package server

import (
	"context"

	"github.com/runwall/runwall/wall/route"
)

type imagesPart struct{}

func (p *imagesPart) open(context.Context, *server) error { return nil }

func (p *imagesPart) routes(*server) []route.Route { return nil }

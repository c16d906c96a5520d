//go:build linux

package server

import (
	"context"

	"github.com/runwall/runwall/wall/route"
)

type identityPart struct{}

func (p *identityPart) open(context.Context, *server) error { return nil }

func (p *identityPart) routes(*server) []route.Route { return nil }

//go:build linux

package server

import (
	"context"

	"github.com/runwall/runwall/wall/route"
)

type historyPart struct{}

func (p *historyPart) open(context.Context, *server) error { return nil }

func (p *historyPart) routes(*server) []route.Route { return nil }

//go:build linux

package server

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/runwall/runwall/wall/route"
)

type controlPart struct{}

func (p *controlPart) open(context.Context, *server) error { return nil }

func (p *controlPart) routes(*server) []route.Route { return nil }

func (p *controlPart) flags(*pflag.FlagSet) {}

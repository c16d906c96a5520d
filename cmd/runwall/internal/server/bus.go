//go:build linux

package server

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/runwall/runwall/wall/route"
)

type busPart struct{}

func (p *busPart) open(context.Context, *server) error { return nil }

func (p *busPart) routes(*server) []route.Route { return nil }

func (p *busPart) flags(*pflag.FlagSet) {}

//go:build linux

package server

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/runwall/runwall/wall/route"
)

type runnerPart struct{}

func (p *runnerPart) open(context.Context, *server) error { return nil }

func (p *runnerPart) routes(*server) []route.Route { return nil }

func (p *runnerPart) flags(*pflag.FlagSet) {}

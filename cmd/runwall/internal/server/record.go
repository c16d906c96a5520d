//go:build linux

package server

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/runwall/runwall/wall/route"
)

type recordPart struct{}

func (p *recordPart) open(context.Context, *server) error { return nil }

func (p *recordPart) routes(*server) []route.Route { return nil }

func (p *recordPart) flags(*pflag.FlagSet) {}

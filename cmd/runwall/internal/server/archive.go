//go:build linux

package server

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/runwall/runwall/wall/route"
)

type archivePart struct{}

func (p *archivePart) open(context.Context, *server) error { return nil }

func (p *archivePart) routes(*server) []route.Route { return nil }

func (p *archivePart) flags(*pflag.FlagSet) {}

//go:build linux

package server

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/runwall/runwall/wall/route"
)

type ingestPart struct{}

func (p *ingestPart) open(context.Context, *server) error { return nil }

func (p *ingestPart) routes(*server) []route.Route { return nil }

func (p *ingestPart) flags(*pflag.FlagSet) {}

//go:build linux

package server

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/runwall/runwall/ingest/prices"
	"github.com/runwall/runwall/wall/route"
)

type ingestPart struct {
	pricesFile string

	prices *prices.Table
}

func (p *ingestPart) flags(flags *pflag.FlagSet) {
	flags.StringVar(&p.pricesFile, "prices", "", "a `FILE` of model prices in LiteLLM's JSON format, which override the built-in ones")
}

func (p *ingestPart) open(context.Context, *server) (err error) {
	if p.prices = prices.Builtin(); p.pricesFile != "" {
		p.prices, err = prices.Load(p.pricesFile)
	}
	return err
}

func (p *ingestPart) routes(*server) []route.Route { return nil }

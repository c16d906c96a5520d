//go:build linux

package server

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/runwall/runwall/runner/sandbox/egress"
	"github.com/runwall/runwall/runner/sandbox/images"
	imagesapi "github.com/runwall/runwall/wall/api/images"
	"github.com/runwall/runwall/wall/identity"
	"github.com/runwall/runwall/wall/route"
)

// imagesPart is what a sandbox is given from outside: its root, and its way out.
type imagesPart struct {
	allowPrivate []string

	store *images.Store
	proxy *egress.Proxy
}

func (p *imagesPart) flags(flags *pflag.FlagSet) {
	flags.StringSliceVar(&p.allowPrivate, "allow-private", nil,
		"a private, loopback or link-local `CIDR` that runs may reach if their allow-list names it; may be repeated")
}

func (p *imagesPart) open(ctx context.Context, s *server) (err error) {
	var fence egress.Config
	for _, text := range p.allowPrivate {
		prefix, err := egress.ParsePrefix(strings.TrimSpace(text))
		if err != nil {
			return fmt.Errorf("--allow-private %q is neither a range such as 10.0.0.0/8 nor an address", text)
		}
		fence.AllowPrivate = append(fence.AllowPrivate, prefix)
	}
	p.proxy = egress.New(fence)
	config := images.Config{Dir: s.dir.Path("images"), Private: s.dir.Path(), Trusted: identity.FirstTenant, Dial: p.proxy.Dial}
	if p.store, err = images.Open(ctx, s.bus.bus, config); err != nil {
		return err
	}
	s.onClose(p.store.Close)
	return nil
}

func (p *imagesPart) routes(s *server) []route.Route { return imagesapi.Routes(p.store, s.log) }

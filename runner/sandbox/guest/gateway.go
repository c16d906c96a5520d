//go:build linux

package guest

import (
	"context"
	"fmt"
	"net"
	"strings"

	"github.com/runwall/runwall/runner/sandbox/internal/wire"
)

// relayGateway opens a run's way to its models, and completes the variables that lead clients to it.
func (g *guest) relayGateway(ctx context.Context, variables []string) (env []string, _ error) {
	if len(variables) == 0 {
		return nil, nil
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listen for the gateway: %w", err)
	}
	g.group.Go(func() { g.link.relay(ctx, listener, wire.KindGateway, nil) })
	for _, variable := range variables {
		env = append(env, strings.Replace(variable, wire.GatewayOrigin, "http://"+listener.Addr().String(), 1))
	}
	return env, nil
}

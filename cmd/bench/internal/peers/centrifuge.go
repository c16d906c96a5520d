package peers

import (
	"context"
	"net/http"
	"time"

	"github.com/centrifugal/centrifuge"
)

// The history of each run, from which a viewer could resume.
const (
	historySize = 1000
	historyTime = 5 * time.Minute
)

type runsKey struct{}

type centrifugePeer struct {
	node    *centrifuge.Node
	handler http.Handler
}

func newCentrifuge(writeDelay time.Duration) (*centrifugePeer, error) {
	node, err := centrifuge.New(centrifuge.Config{})
	if err != nil {
		return nil, err
	}
	node.OnConnecting(func(ctx context.Context, _ centrifuge.ConnectEvent) (centrifuge.ConnectReply, error) {
		reply := centrifuge.ConnectReply{
			Credentials: &centrifuge.Credentials{UserID: "viewer"}, Subscriptions: map[string]centrifuge.SubscribeOptions{},
		}
		for _, run := range ctx.Value(runsKey{}).([]string) {
			reply.Subscriptions[run] = centrifuge.SubscribeOptions{EnableRecovery: true}
		}
		if writeDelay > 0 {
			// At its default of 16 messages a write, a wall's viewer would fall behind.
			reply.WriteDelay, reply.MaxMessagesInFrame = writeDelay, -1
		}
		return reply, nil
	})
	// The viewers only read, so they could not answer a ping.
	config := centrifuge.SSEConfig{PingPongConfig: centrifuge.PingPongConfig{PongTimeout: -1}}
	return &centrifugePeer{node, centrifuge.NewSSEHandler(node, config)}, node.Run()
}

func (p *centrifugePeer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), runsKey{}, runsOf(r))))
}

func (p *centrifugePeer) publish(run string, event []byte) error {
	_, err := p.node.Publish(run, event, centrifuge.WithHistory(historySize, historyTime))
	return err
}

package bus

import (
	"context"
	"crypto/rand"
	"encoding/json/v2"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// clusterReplicas lets one server of a cluster fail.
	clusterReplicas = 3
	// outsideWait is how long one try waits for an outside server. A request that meets an election is never answered.
	outsideWait = 3 * time.Second
	insistPause = 100 * time.Millisecond
	// connectWait leaves a busy machine time for the handshakes.
	connectWait = 10 * time.Second
	// pingEvery finds a server whose machine has gone, after three of them.
	pingEvery = 2 * time.Second
)

// Refusals that pass: the first try of a message is still being stored, and too few servers are up.
const (
	codeStillStoring jetstream.ErrorCode = 10158
	codeNoPeers      jetstream.ErrorCode = 10005
)

// outsideOptions say how to reach a server that is not the embedded one.
func outsideOptions(config Config) []nats.Option {
	options := []nats.Option{
		nats.Timeout(connectWait), nats.PingInterval(pingEvery), nats.MaxPingsOutstanding(3), nats.ReconnectWait(insistPause), nats.IgnoreAuthErrorAbort(),
	}
	if config.TLS != nil {
		options = append(options, nats.Secure(config.TLS))
	}
	if config.Credentials != "" {
		options = append(options, nats.UserCredentials(config.Credentials))
	}
	return options
}

// Unanswered reports whether a request may work if it is made again, and may have worked already.
func Unanswered(err error) bool {
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		return refusal.Code == http.StatusServiceUnavailable && refusal.ErrorCode != jetstream.JSErrCodeJetStreamNotEnabledForAccount ||
			refusal.Code == http.StatusTooManyRequests || refusal.ErrorCode == codeStillStoring || refusal.ErrorCode == codeNoPeers
	}
	return slices.ContainsFunc([]error{
		context.DeadlineExceeded, nats.ErrTimeout, nats.ErrNoResponders, nats.ErrDisconnected, nats.ErrReconnectBufExceeded, jetstream.ErrNoStreamResponse,
	}, func(passing error) bool { return errors.Is(err, passing) })
}

// AnswerWait is how long one try of a request waits before its answer counts as lost.
func (b *Bus) AnswerWait() time.Duration {
	if b.Embedded() {
		return patience / 2
	}
	return outsideWait
}

// Insist makes a request that is harmless the second time. On an outside bus it repeats it for as long as
// a cluster may need to replace a server.
func Insist[T any](ctx context.Context, b *Bus, request func(context.Context) (T, error)) (T, error) {
	if b.Embedded() {
		return request(ctx)
	}
	for deadline := time.Now().Add(patience); ; {
		try, cancel := context.WithTimeout(ctx, outsideWait)
		answer, err := request(try)
		cancel()
		if !Unanswered(err) || time.Now().After(deadline) || Pause(ctx, insistPause) != nil {
			return answer, err
		}
	}
}

// Publish stores a message once, however often it has to be sent, and returns its position.
func (b *Bus) Publish(ctx context.Context, m *nats.Msg, options ...jetstream.PublishOpt) (uint64, error) {
	if !b.Embedded() {
		options = append(options, jetstream.WithMsgID(rand.Text()))
	}
	ack, err := Insist(ctx, b, func(ctx context.Context) (*jetstream.PubAck, error) { return b.JS.PublishMsg(ctx, m, options...) })
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

// Stored is a message in a stream.
type Stored struct {
	Position uint64    `json:"seq"`
	At       time.Time `json:"time"`
	Header   []byte    `json:"hdrs"`
	Data     []byte    `json:"data"`
}

// AskLeader returns the message that a get request of JetStream's API names, or nil. A direct get is
// quicker, but any copy of the stream may answer it, with less than has been acknowledged.
func (b *Bus) AskLeader(ctx context.Context, stream string, request any) (*Stored, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	return Insist(ctx, b, func(ctx context.Context) (*Stored, error) {
		reply, err := b.Conn.RequestWithContext(ctx, "$JS.API.STREAM.MSG.GET."+stream, body)
		if err != nil {
			return nil, err
		}
		var answer struct {
			Message *Stored             `json:"message"`
			Error   *jetstream.APIError `json:"error"`
		}
		if err := json.Unmarshal(reply.Data, &answer); err != nil {
			return nil, err
		} else if answer.Error != nil && answer.Error.ErrorCode != jetstream.JSErrCodeMessageNotFound {
			return nil, answer.Error
		}
		return answer.Message, nil
	})
}

package bus

import (
	"errors"

	"github.com/nats-io/nats.go/jetstream"
)

// Fenced reports whether JetStream refused a write because its subject's last message was not the one that it named.
func Fenced(err error) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence ||
		refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant)
}

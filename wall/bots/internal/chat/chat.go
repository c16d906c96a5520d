// Package chat is what Slack, Telegram and Feishu have in common: a message that comes in, and text that goes back.
package chat

import (
	"context"
	"crypto/hmac"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"net/http"
	"time"

	"github.com/runwall/runwall/schemas"
)

var (
	// ErrForged answers each request that does not prove where it comes from, whatever is wrong with it.
	ErrForged = schemas.Problemf(http.StatusUnauthorized, "no such bot, or the request is not from its service")
	// ErrUnknowable is a service's answer when it cannot find out whether an earlier attempt at a post arrived.
	ErrUnknowable = errors.New("an answer may not have arrived, and was not sent again in case it has")
)

// Service speaks one service's protocol for one bot. Its methods may be called at once.
type Service interface {
	// Connect checks the credentials and, where that is done by API, has the service send messages to hook.
	Connect(ctx context.Context, hook string) (Self, error)
	// Disconnect undoes Connect, unless messages have been sent elsewhere since.
	Disconnect(ctx context.Context, hook string) error
	// Read returns what a request of the service holds, or ErrForged. It calls nobody.
	Read(header http.Header, body []byte) (Delivery, error)
	// Post sends text that is shown as it is, and notifies nobody whom it names. It fails with a *Failure or ErrUnknowable.
	Post(ctx context.Context, post Post) error
	// Pace is the least time between two posts to a message's chat.
	Pace(*Message) time.Duration
}

// Account is a bot at its service.
type Account struct {
	API         API
	Credentials map[string]string
	Self        Self
}

// Self is how a service knows a bot.
type Self struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Delivery is what a request holds. It is empty for one that does not concern the bot.
type Delivery struct {
	// Challenge must be sent back, to show that the address is the bot's.
	Challenge string
	// Message was written to the bot by a person, and Text is its words without the bot's name.
	Message *Message
	Text    string
}

// Message says who wrote where. Its ids are the service's.
type Message struct {
	// ID is the same in each delivery of the message, and differs from all others of its chat.
	ID   string `json:"id"`
	Chat string `json:"chat"`
	// Thread is empty where the whole chat is one.
	Thread string    `json:"thread,omitzero"`
	Group  bool      `json:"group,omitzero"`
	Sender string    `json:"sender"`
	Name   string    `json:"name,omitzero"`
	SentAt time.Time `json:"sent_at"`
}

// Post is an answer, or one of the parts that Split has made of it.
type Post struct {
	To   *Message
	Text string
	// Key is the same in each attempt, and differs for all other posts. It has at most 50 characters.
	Key string
	// Unsure is the time of the first attempt that may have arrived, if there was one. The service must then not post twice.
	Unsure time.Time
}

// Same compares a secret in constant time. Nothing is the same as an empty one.
func Same(given, secret string) bool {
	return secret != "" && hmac.Equal([]byte(given), []byte(secret))
}

// Decode reads a service's JSON, in which a person's text may hold half a surrogate pair.
func Decode(data []byte, into any) error {
	if err := json.Unmarshal(data, into, jsontext.AllowInvalidUTF8(true)); err != nil {
		return schemas.Invalidf("the body is not the JSON of an event")
	}
	return nil
}

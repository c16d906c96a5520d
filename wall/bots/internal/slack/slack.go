// Package slack speaks Slack's Events API, over HTTP, and the three methods of its Web API that a bot needs.
package slack

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/runwall/runwall/wall/bots/internal/chat"
)

// API is Slack's own address.
const API = "https://slack.com/api"

const (
	// tolerance is how far a signature's time may be from ours.
	tolerance = 5 * time.Minute
	// maxPages bounds the search of a thread for a post.
	maxPages = 10
)

// link is how Slack writes an address in a message, with the label that was typed or without.
var link = regexp.MustCompile(`<((?:https?|mailto):[^|>]*)(?:\|([^>]*))?>`)

// Bot is a chat.Service.
type Bot struct{ chat.Account }

// Read takes mentions and direct messages.
func (b Bot) Read(header http.Header, body []byte) (none chat.Delivery, _ error) {
	timestamp := header.Get("X-Slack-Request-Timestamp")
	if !chat.Same(header.Get("X-Slack-Signature"), sign(b.Credentials["signing_secret"], timestamp, body)) || time.Since(timeOf(timestamp)).Abs() > tolerance {
		return none, chat.ErrForged
	}
	var envelope struct {
		Type      string `json:"type"`
		Challenge string `json:"challenge"`
		Event     struct {
			Type string `json:"type"`
		} `json:"event"`
	}
	if err := chat.Decode(body, &envelope); err != nil || envelope.Type == "url_verification" {
		return chat.Delivery{Challenge: envelope.Challenge}, err
	} else if envelope.Event.Type != "app_mention" && envelope.Event.Type != "message" {
		return none, nil // Other events give the same names to other things.
	}
	var callback struct {
		Event struct {
			Subtype     string `json:"subtype"`
			User        string `json:"user"`
			BotID       string `json:"bot_id"`
			Channel     string `json:"channel"`
			ChannelType string `json:"channel_type"`
			Text        string `json:"text"`
			TS          string `json:"ts"`
			ThreadTS    string `json:"thread_ts"`
		} `json:"event"`
	}
	if err := chat.Decode(body, &callback); err != nil {
		return none, err
	}
	e := &callback.Event
	written := slices.Contains([]string{"", "file_share", "thread_broadcast"}, e.Subtype) && e.BotID == "" && e.User != "" && e.User != b.Self.ID
	if direct := e.ChannelType == "im"; written && (direct || envelope.Event.Type == "app_mention") {
		message := chat.Message{ID: e.TS, Chat: e.Channel, Thread: cmp.Or(e.ThreadTS, e.TS), Group: !direct, Sender: e.User, SentAt: timeOf(e.TS)}
		return chat.Delivery{Message: &message, Text: b.typed(e.Text)}, nil
	}
	return none, nil
}

func sign(secret, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte("v0:" + timestamp + ":"))
	mac.Write(body)
	return "v0=" + hex.EncodeToString(mac.Sum(nil))
}

// timeOf reads seconds since 1970, and drops their fraction.
func timeOf(timestamp string) time.Time {
	whole, _, _ := strings.Cut(timestamp, ".")
	seconds, _ := strconv.ParseUint(whole, 10, 34)
	return time.Unix(int64(seconds), 0).UTC()
}

// typed undoes what Slack has made of a person's text.
func (b Bot) typed(text string) string {
	text = link.ReplaceAllStringFunc(strings.ReplaceAll(text, "<@"+b.Self.ID+">", ""), func(written string) string {
		found := link.FindStringSubmatch(written)
		if address, label := found[1], found[2]; !strings.HasSuffix(address, label) {
			return label + " (" + address + ")"
		}
		return cmp.Or(found[2], found[1])
	})
	return strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(text)
}

// metadata is stored with a post, and not shown. It is how one is found again.
type metadata struct {
	Type    string `json:"event_type"`
	Payload struct {
		Key any `json:"key"` // Another app's may be anything.
	} `json:"event_payload"`
}

// result has what is read of any method's answer.
type result struct {
	OK       bool   `json:"ok"`
	Error    string `json:"error"`
	User     string `json:"user"`
	UserID   string `json:"user_id"`
	Messages []struct {
		Metadata metadata `json:"metadata"`
	} `json:"messages"`
	Page struct {
		Next string `json:"next_cursor"`
	} `json:"response_metadata"`
}

func (b Bot) call(ctx context.Context, method string, body any) (r result, _ error) {
	reply, err := b.API.Call(ctx, "/"+method, b.Credentials["token"], body, &r)
	if err != nil || r.OK {
		return r, err
	}
	failure := reply.Failure(r.Error)
	switch r.Error {
	case "ratelimited", "rate_limited":
		failure.Outcome = chat.Busy
	case "internal_error", "fatal_error", "service_unavailable", "request_timeout":
		failure.Outcome = chat.Unsure
	}
	return r, failure
}

// Connect only checks the token: a person gives Slack the address.
func (b Bot) Connect(ctx context.Context, _ string) (chat.Self, error) {
	r, err := b.call(ctx, "auth.test", struct{}{})
	return chat.Self{ID: r.UserID, Name: r.User}, err
}

// Disconnect has nothing to undo.
func (Bot) Disconnect(context.Context, string) error { return nil }

// Pace is a post a second in each channel.
func (Bot) Pace(*chat.Message) time.Duration { return time.Second }

// Post answers in the message's thread. Slack takes no key against repeats, so when in doubt it reads the thread first.
func (b Bot) Post(ctx context.Context, post chat.Post) error {
	if !post.Unsure.IsZero() {
		if arrived, err := b.find(ctx, post); arrived || err != nil {
			return err
		}
	}
	mark := metadata{Type: "runwall_answer"}
	mark.Payload.Key = post.Key
	_, err := b.call(ctx, "chat.postMessage", map[string]any{
		"channel": post.To.Chat, "thread_ts": post.To.Thread, "metadata": mark,
		"text":   strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(post.Text),
		"mrkdwn": false, "parse": "none", "link_names": false, "unfurl_links": false, "unfurl_media": false,
	})
	return err
}

func (b Bot) find(ctx context.Context, post chat.Post) (bool, error) {
	query := url.Values{"channel": {post.To.Chat}, "ts": {post.To.Thread}, "oldest": {post.To.ID}, "include_all_metadata": {"true"}, "limit": {"200"}}
	for range maxPages {
		r, err := b.call(ctx, "conversations.replies?"+query.Encode(), nil)
		if failure, ok := errors.AsType[*chat.Failure](err); ok && failure.Outcome == chat.Refused {
			break // The app lacks the scope to read there.
		}
		for _, message := range r.Messages {
			if message.Metadata.Payload.Key == post.Key {
				return true, nil
			}
		}
		if err != nil || r.Page.Next == "" {
			return false, err
		}
		query.Set("cursor", r.Page.Next)
	}
	return false, chat.ErrUnknowable
}

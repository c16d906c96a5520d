package chattest

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json/jsontext"
	"fmt"
	"html"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"
)

const slackToken, slackSecret = "xoxb-stand-in", "signed-by-the-stand-in"

type slack struct{ *Service }

func (slack) credentials() string { return "token=" + slackToken + "\nsigning_secret=" + slackSecret }

func (slack) userID(n int) string { return fmt.Sprint("U", n) }

func (s slack) challenge(word string) ([]byte, http.Header) {
	return s.signed(slackSecret, object{"type": "url_verification", "challenge": word})
}

func (s slack) event(m Message) ([]byte, http.Header) {
	ts := func(id int) string { return fmt.Sprintf("%d.%06d", s.began.Unix(), id) }
	text := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(m.Text)
	event := object{"type": "message", "user": s.userID(m.User), "ts": ts(m.ID), "text": text, "channel": fmt.Sprint("D", m.User), "channel_type": "im"}
	if m.Group != 0 {
		event["channel"], event["channel_type"] = fmt.Sprint("C", m.Group), "channel"
	}
	if m.Mention {
		event["type"], event["text"] = "app_mention", "<@UBOT> "+text
		delete(event, "channel_type")
	}
	if m.Root != 0 {
		event["thread_ts"] = ts(m.Root)
	}
	if m.FromBot {
		event["bot_id"] = "B2"
	}
	secret := slackSecret
	if m.Forged {
		secret = "guessed"
	}
	return s.signed(secret, object{"type": "event_callback", "team_id": "T1", "event_id": fmt.Sprint("Ev", m.ID), "event": event})
}

func (slack) signed(secret string, envelope object) ([]byte, http.Header) {
	body, now, mac := encode(envelope), fmt.Sprint(time.Now().Unix()), hmac.New(sha256.New, []byte(secret))
	_, _ = fmt.Fprintf(mac, "v0:%s:%s", now, body)
	return body, http.Header{"X-Slack-Request-Timestamp": {now}, "X-Slack-Signature": {fmt.Sprintf("v0=%x", mac.Sum(nil))}}
}

func (s slack) routes(mux *http.ServeMux) {
	method := func(name string, handle http.HandlerFunc) {
		mux.HandleFunc("/"+name, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer "+slackToken {
				answer(w, http.StatusOK, object{"ok": false, "error": "invalid_auth"})
			} else {
				handle(w, r)
			}
		})
	}
	method("auth.test", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, object{"ok": true, "user": "helper_bot", "user_id": "UBOT", "bot_id": "B1"})
	})
	method("chat.postMessage", s.postMessage)
	method("conversations.replies", s.replies)
}

func (s slack) postMessage(w http.ResponseWriter, r *http.Request) {
	p := decode[struct {
		Channel   string `json:"channel"`
		Thread    string `json:"thread_ts"`
		Text      string `json:"text"`
		Markdown  *bool  `json:"mrkdwn"`
		LinkNames bool   `json:"link_names"`
		Metadata  object `json:"metadata"`
	}](r)
	marked := *cmp.Or(p.Markdown, new(true)) || p.LinkNames || strings.Contains(p.Text, "<")
	post := Post{Chat: p.Channel, Thread: p.Thread, Text: html.UnescapeString(p.Text), Marked: marked, key: string(encode(p.Metadata))}
	switch {
	case p.Text == "":
		answer(w, http.StatusOK, object{"ok": false, "error": "no_text"})
	case utf8.RuneCountInString(p.Text) > 4000: // Slack asks for this limit, and cuts at a higher one.
		answer(w, http.StatusOK, object{"ok": false, "error": "msg_too_long"})
	case !s.take(r, post, time.Second):
		w.Header().Set("Retry-After", fmt.Sprint(throttleFor))
		answer(w, http.StatusTooManyRequests, object{"ok": false, "error": "ratelimited"})
	default:
		answer(w, http.StatusOK, object{"ok": true, "channel": p.Channel})
	}
}

func (s slack) replies(w http.ResponseWriter, r *http.Request) {
	var messages []object
	for _, post := range s.Posts() {
		if post.Chat == r.FormValue("channel") && post.Thread == r.FormValue("ts") {
			message := object{"type": "message", "bot_id": "B1", "text": post.Text}
			if r.FormValue("include_all_metadata") == "true" {
				message["metadata"] = jsontext.Value(post.key)
			}
			messages = append(messages, message)
		}
	}
	answer(w, http.StatusOK, object{"ok": true, "messages": messages, "has_more": false})
}

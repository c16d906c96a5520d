package chattest

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"
	"unicode/utf16"
)

const telegramToken = "1000:stand-in"

var telegramMention = regexp.MustCompile(`(^|\W)@\w{4}`)

// telegram's groups are forums, in which a thread is a topic.
type telegram struct {
	*Service
	secret string // guarded by mu
}

func (*telegram) credentials() string { return "token=" + telegramToken }

func (*telegram) userID(n int) string { return fmt.Sprint(n) }

func (*telegram) challenge(string) ([]byte, http.Header) { return nil, nil }

func (s *telegram) event(m Message) ([]byte, http.Header) {
	message := object{
		"message_id": m.ID, "date": s.began.Unix(), "text": m.Text,
		"from": object{"id": m.User, "is_bot": m.FromBot, "first_name": "Ada"}, "chat": object{"id": m.User, "type": "private"},
	}
	if m.Group != 0 {
		message["chat"] = object{"id": -m.Group, "type": "supergroup", "is_forum": true}
		message["message_thread_id"], message["is_topic_message"] = cmp.Or(m.Root, m.ID), true
	}
	if m.Mention {
		message["text"], message["entities"] = "@helper_bot "+m.Text, []object{{"type": "mention", "offset": 0, "length": len("@helper_bot")}}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	secret := s.secret
	if m.Forged {
		secret = "guessed"
	}
	return encode(object{"update_id": m.ID, "message": message}), http.Header{"X-Telegram-Bot-Api-Secret-Token": {secret}}
}

func telegramError(w http.ResponseWriter, status int, description string) {
	answer(w, status, object{"ok": false, "error_code": status, "description": description})
}

func (s *telegram) routes(mux *http.ServeMux) {
	method := func(name string, result func(*http.Request) any) {
		mux.HandleFunc("/bot"+telegramToken+"/"+name, func(w http.ResponseWriter, r *http.Request) {
			answer(w, http.StatusOK, object{"ok": true, "result": result(r)})
		})
	}
	method("getMe", func(*http.Request) any { return object{"id": 1000, "is_bot": true, "username": "helper_bot"} })
	method("getWebhookInfo", func(*http.Request) any { return object{"url": s.Hook()} })
	method("deleteWebhook", func(*http.Request) any {
		s.setHook("")
		return true
	})
	method("setWebhook", func(r *http.Request) any {
		p := decode[struct {
			URL    string `json:"url"`
			Secret string `json:"secret_token"`
		}](r)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.hook, s.secret = p.URL, p.Secret
		return true
	})
	mux.HandleFunc("/bot"+telegramToken+"/sendMessage", s.sendMessage)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		telegramError(w, http.StatusUnauthorized, "Unauthorized")
	})
}

func (s *telegram) sendMessage(w http.ResponseWriter, r *http.Request) {
	p := decode[struct {
		Chat      int64  `json:"chat_id"`
		Topic     int64  `json:"message_thread_id"`
		Text      string `json:"text"`
		ParseMode string `json:"parse_mode"`
	}](r)
	post := Post{
		Chat: fmt.Sprint(p.Chat), Thread: fmt.Sprint(p.Topic),
		Text: strings.ReplaceAll(p.Text, "\u2060", ""), Marked: p.ParseMode != "" || telegramMention.MatchString(p.Text),
	}
	pace := time.Second
	if p.Chat < 0 {
		pace = time.Minute / 20
	}
	switch {
	case strings.TrimSpace(p.Text) == "":
		telegramError(w, http.StatusBadRequest, "Bad Request: message text is empty")
	case len(utf16.Encode([]rune(p.Text))) > 4096:
		telegramError(w, http.StatusBadRequest, "Bad Request: message is too long")
	case !s.take(r, post, pace):
		answer(w, http.StatusTooManyRequests, object{
			"ok": false, "error_code": http.StatusTooManyRequests, "description": "Too Many Requests", "parameters": object{"retry_after": throttleFor},
		})
	default:
		answer(w, http.StatusOK, object{"ok": true, "result": object{"message_id": 9000, "text": p.Text}})
	}
}

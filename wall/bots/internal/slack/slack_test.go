package slack

import (
	"errors"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/runwall/runwall/wall/bots/internal/chat"
)

func read(body string, age time.Duration) (chat.Delivery, error) {
	b := Bot{chat.Account{Credentials: map[string]string{"signing_secret": "s"}, Self: chat.Self{ID: "UBOT"}}}
	at := strconv.FormatInt(time.Now().Add(-age).Unix(), 10)
	return b.Read(http.Header{"X-Slack-Request-Timestamp": {at}, "X-Slack-Signature": {sign("s", at, []byte(body))}}, []byte(body))
}

func TestASignatureIsGoodForFiveMinutes(t *testing.T) {
	for age, want := range map[time.Duration]error{time.Minute: nil, -time.Minute: nil, 6 * time.Minute: chat.ErrForged, -10 * time.Minute: chat.ErrForged} {
		if _, err := read("{}", age); !errors.Is(err, want) {
			t.Errorf("at the age of %s: got %v, want %v", age, err, want)
		}
	}
}

func TestOnlyWhatAPersonWritesToTheBotIsRead(t *testing.T) {
	for event, want := range map[string]string{
		`"type":"app_mention","user":"U1","text":"<@UBOT>a &amp;lt; <https://x.example/?a&amp;b> <http://y.example|y.example> <https://z.example|docs>"`: "a &lt; https://x.example/?a&b y.example docs (https://z.example)",
		`"type":"message","channel_type":"im","user":"U1","subtype":"file_share","text":"see"`:                                                           "see",
		`"type":"message","channel_type":"im","user":"U1","subtype":"message_changed","text":"x"`:                                                        "",
		`"type":"message","channel_type":"im","user":"UBOT","text":"x"`:                                                                                  "",
		`"type":"user_change","user":{"id":"U1"}`:                                                                                                        "",
	} {
		if got, err := read(`{"type":"event_callback","event":{`+event+`}}`, 0); err != nil || got.Text != want || (got.Message != nil) != (want != "") {
			t.Errorf("%s: got %+v, %v; want %q", event, got, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`{"event":{"type":"app_mention","user":"U1","ts":"1.2","text":"<http:|>"}}`)
	f.Fuzz(func(t *testing.T, body string) {
		if got, _ := read(body, 0); got.Message != nil && (got.Message.Sender == "" || got.Message.Sender == "UBOT") {
			t.Errorf("took a message of no person: %+v", got.Message)
		}
	})
}

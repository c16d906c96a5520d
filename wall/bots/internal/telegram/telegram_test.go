package telegram

import (
	"net/http"
	"testing"

	"github.com/runwall/runwall/wall/bots/internal/chat"
)

func read(body string) (chat.Delivery, error) {
	b := Bot{chat.Account{Credentials: map[string]string{"token": "9:t"}, Self: chat.Self{ID: "9", Name: "helper_bot"}}}
	return b.Read(http.Header{"X-Telegram-Bot-Api-Secret-Token": {b.secret()}}, []byte(body))
}

func TestInAGroupOnlyWhatIsMeantForTheBotIsRead(t *testing.T) {
	for members, want := range map[string]string{
		`"text":"😀 @ada, ask @Helper_Bot"`:                                        "😀 @ada, ask ",
		`"text":"/new@helper_bot"`:                                                "/new",
		`"caption":"@helper_bot look"`:                                            " look",
		`"text":"yes","message_thread_id":4,"reply_to_message":{"from":{"id":9}}`: "yes",
		`"text":"no","reply_to_message":{"from":{"id":2}}`:                        "",
		`"text":"@helper_bot2 or me@helper_bot.example"`:                          "",
	} {
		got, err := read(`{"message":{"from":{"id":1},"chat":{"id":-5,"type":"supergroup"},` + members + `}}`)
		if err != nil || got.Text != want || (got.Message != nil) != (want != "") || want != "" && got.Message.Thread != "" {
			t.Errorf("%s: got %+v, %v; want %q, with the whole chat as its thread", members, got, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`{"message":{"from":{"id":1},"chat":{"type":"private"},"text":"/a@helper_bot \ud83d"}}`)
	f.Fuzz(func(t *testing.T, body string) {
		if got, _ := read(body); got.Message != nil && got.Message.Sender == "0" {
			t.Errorf("took a message of no person: %+v", got.Message)
		}
	})
}

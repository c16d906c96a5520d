package feishu

import (
	"encoding/base64"
	"errors"
	"strconv"
	"testing"

	"github.com/runwall/runwall/wall/bots/internal/chat"
)

func read(encryptKey, body string) (chat.Delivery, error) {
	b := Bot{Account: chat.Account{Credentials: map[string]string{"verification_token": "v", "encrypt_key": encryptKey}, Self: chat.Self{ID: "ou_bot"}}}
	return b.Read(nil, []byte(body))
}

func richText(token string) string {
	content := `{"title":"Plan","content":[[{"tag":"at","user_id":"@_user_1"},{"tag":"text","text":"ask "},{"tag":"at","user_id":"@_user_10"}],` +
		`[{"tag":"a","text":"docs","href":"https://x.example"},{"tag":"img","image_key":"i"}]]}`
	return `{"header":{"event_type":"im.message.receive_v1","token":"` + token + `"},"event":{"sender":{"sender_type":"user"},"message":{
		"message_id":"om_1","chat_type":"group","message_type":"post","content":` + strconv.Quote(content) + `,
		"mentions":[{"key":"@_user_1","id":{"open_id":"ou_bot"}},{"key":"@_user_10","name":"Ada"}]}}}`
}

func TestTheExampleOfFeishusManualIsDecrypted(t *testing.T) {
	data, _ := base64.StdEncoding.DecodeString("P37w+VZImNgPEO1RBhJ6RtKl7n6zymIbEG1pReEzghk=")
	if got := string(decrypt("test key", data)); got != "hello world" {
		t.Errorf("got %q", got)
	}
}

func TestOnlyAnAppWithoutAKeyGoesByTheTokenAlone(t *testing.T) {
	if got, err := read("", richText("v")); err != nil || got.Text != "Plan\nask @Ada\ndocs (https://x.example)" || got.Message.Thread != "om_1" {
		t.Errorf("got %+v, %v", got, err)
	}
	for key, token := range map[string]string{"": "wrong", "key": "v"} {
		if _, err := read(key, richText(token)); !errors.Is(err, chat.ErrForged) {
			t.Errorf("with the key %q and the token %q: got %v", key, token, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(richText("v"))
	f.Add(`{"encrypt":"P37w+VZImNgPEO1RBhJ6RtKl7n6zymIbEG1pReEzghk="}`)
	f.Fuzz(func(t *testing.T, body string) {
		_, _ = read("", body)
		if got, _ := read("test key", body); got.Message != nil {
			t.Errorf("took a message without a signature: %+v", got.Message)
		}
	})
}

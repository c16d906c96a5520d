package feishu

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/runwall/runwall/wall/bots/internal/chat"
)

// placeholder stands in a message's text for one of its mentions.
var placeholder = regexp.MustCompile(`@_user_\d+`)

type userID struct {
	OpenID string `json:"open_id"`
}

type message struct {
	ID       string `json:"message_id"`
	Root     string `json:"root_id"`
	Topic    string `json:"thread_id"`
	Created  string `json:"create_time"`
	Chat     string `json:"chat_id"`
	ChatType string `json:"chat_type"`
	Type     string `json:"message_type"`
	Content  string `json:"content"`
	Mentions []struct {
		Key  string `json:"key"`
		ID   userID `json:"id"`
		Name string `json:"name"`
	} `json:"mentions"`
}

// Read takes direct messages and, in a group, those that mention the bot.
func (b *Bot) Read(header http.Header, body []byte) (none chat.Delivery, _ error) {
	plain, signed := b.unwrap(header, body)
	var envelope struct {
		Type      string `json:"type"`
		Token     string `json:"token"`
		Challenge string `json:"challenge"`
		Header    struct {
			Type  string `json:"event_type"`
			Token string `json:"token"`
		} `json:"header"`
	}
	switch err := chat.Decode(plain, &envelope); {
	case err != nil || !chat.Same(cmp.Or(envelope.Header.Token, envelope.Token), b.Credentials["verification_token"]):
		return none, chat.ErrForged
	case envelope.Type == "url_verification": // Feishu does not sign this one.
		return chat.Delivery{Challenge: envelope.Challenge}, nil
	case !signed:
		return none, chat.ErrForged
	case envelope.Header.Type != "im.message.receive_v1":
		return none, nil
	}
	var received struct {
		Event struct {
			Sender struct {
				ID   userID `json:"sender_id"`
				Type string `json:"sender_type"`
			} `json:"sender"`
			Message message `json:"message"`
		} `json:"event"`
	}
	sender, m := &received.Event.Sender, &received.Event.Message
	if err := chat.Decode(plain, &received); err != nil || sender.Type != "user" {
		return none, err
	}
	milliseconds, _ := strconv.ParseInt(m.Created, 10, 64)
	got := chat.Message{ID: m.ID, Chat: m.Chat, Group: m.ChatType != "p2p", Sender: sender.ID.OpenID, SentAt: time.UnixMilli(milliseconds).UTC()}
	if got.Group || m.Topic != "" {
		got.Thread = cmp.Or(m.Root, m.ID)
	}
	text, named := b.withNames(m)
	if got.Group && !named {
		return none, nil
	}
	return chat.Delivery{Message: &got, Text: text}, nil
}

// unwrap returns a request's event, and whether it has the signature that is due. Without an encrypt key none is.
func (b *Bot) unwrap(header http.Header, body []byte) (plain []byte, signed bool) {
	key := b.Credentials["encrypt_key"]
	if key == "" {
		return body, true
	}
	var wrapped struct {
		Encrypted []byte `json:"encrypt"`
	}
	if chat.Decode(body, &wrapped) != nil {
		return nil, false
	}
	sum := sha256.Sum256(append([]byte(header.Get("X-Lark-Request-Timestamp")+header.Get("X-Lark-Request-Nonce")+key), body...))
	return decrypt(key, wrapped.Encrypted), chat.Same(header.Get("X-Lark-Signature"), hex.EncodeToString(sum[:]))
}

// decrypt undoes AES-256 in CBC mode, whose first block is the vector. It returns nil for what was not made so.
func decrypt(key string, data []byte) []byte {
	if len(data) < 2*aes.BlockSize || len(data)%aes.BlockSize != 0 {
		return nil
	}
	hashed := sha256.Sum256([]byte(key))
	block, _ := aes.NewCipher(hashed[:]) // It fails only for a key of another size.
	plain := make([]byte, len(data)-aes.BlockSize)
	cipher.NewCBCDecrypter(block, data[:aes.BlockSize]).CryptBlocks(plain, data[aes.BlockSize:])
	padding := plain[len(plain)-1:]
	if plain, padded := bytes.CutSuffix(plain, bytes.Repeat(padding, int(padding[0]))); padded {
		return plain
	}
	return nil
}

// withNames returns a message's words with the names of those whom it mentions, except for the bot's.
func (b *Bot) withNames(m *message) (text string, named bool) {
	names := map[string]string{}
	for _, mention := range m.Mentions {
		if names[mention.Key] = "@" + mention.Name; mention.ID.OpenID == b.Self.ID {
			names[mention.Key], named = "", true
		}
	}
	return placeholder.ReplaceAllStringFunc(m.words(), func(key string) string {
		if name, ok := names[key]; ok {
			return name
		}
		return key
	}), named
}

// words reads a message of plain or rich text. Any other has none.
func (m *message) words() string {
	var content struct {
		Text  string `json:"text"`
		Title string `json:"title"`
		Lines [][]struct {
			Text string `json:"text"`
			Href string `json:"href"`
			User string `json:"user_id"`
		} `json:"content"`
	}
	if m.Type != "text" && m.Type != "post" || chat.Decode([]byte(m.Content), &content) != nil {
		return ""
	}
	var words strings.Builder
	words.WriteString(content.Text + content.Title)
	for _, line := range content.Lines {
		words.WriteByte('\n')
		for _, piece := range line {
			if words.WriteString(piece.Text + piece.User); piece.Href != "" && piece.Href != piece.Text {
				words.WriteString(" (" + piece.Href + ")")
			}
		}
	}
	return words.String()
}

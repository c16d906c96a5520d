package chattest

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

const feishuSecret, feishuVerification, feishuKey, feishuToken = "secret-of-the-app", "verified", "encrypted by the stand-in", "t-stand-in"

// feishu's ids of messages say where each is, so that it need not keep them.
type feishu struct{ *Service }

func (feishu) credentials() string {
	return "app_id=cli_1\napp_secret=" + feishuSecret + "\nverification_token=" + feishuVerification + "\nencrypt_key=" + feishuKey
}

func (feishu) userID(n int) string { return fmt.Sprint("ou_", n) }

func (s feishu) challenge(word string) ([]byte, http.Header) {
	return s.encrypted(object{"type": "url_verification", "token": feishuVerification, "challenge": word}), http.Header{}
}

func (s feishu) event(m Message) ([]byte, http.Header) {
	chat, root := fmt.Sprint("oc_", cmp.Or(m.Group, m.User)), cmp.Or(m.Root, m.ID)
	id := func(n int) string { return fmt.Sprintf("om-%s-%d-%d", chat, root, n) }
	message := object{"message_id": id(m.ID), "create_time": fmt.Sprint(s.began.UnixMilli()), "chat_id": chat, "chat_type": "p2p", "message_type": "text"}
	if m.Group != 0 {
		message["chat_type"] = "group"
	}
	if m.Root != 0 {
		message["root_id"], message["parent_id"] = id(root), id(root)
	}
	if m.Mention {
		m.Text, message["mentions"] = "@_user_1 "+m.Text, []object{{"key": "@_user_1", "id": object{"open_id": "ou_bot"}, "name": "helper_bot"}}
	}
	message["content"] = string(encode(object{"text": m.Text}))
	sender := object{"sender_id": object{"open_id": s.userID(m.User)}, "sender_type": "user"}
	if m.FromBot {
		sender["sender_type"] = "bot"
	}
	body := s.encrypted(object{
		"schema": "2.0", "header": object{"event_id": rand.Text(), "event_type": "im.message.receive_v1", "token": feishuVerification, "app_id": "cli_1"},
		"event": object{"sender": sender, "message": message},
	})
	now, nonce, key := fmt.Sprint(time.Now().Unix()), rand.Text(), feishuKey
	if m.Forged {
		key = "guessed"
	}
	signature := fmt.Sprintf("%x", sha256.Sum256([]byte(now+nonce+key+string(body))))
	return body, http.Header{"X-Lark-Request-Timestamp": {now}, "X-Lark-Request-Nonce": {nonce}, "X-Lark-Signature": {signature}}
}

func (feishu) encrypted(event object) []byte {
	plain, key := encode(event), sha256.Sum256([]byte(feishuKey))
	padding := aes.BlockSize - len(plain)%aes.BlockSize
	data := slices.Concat([]byte(rand.Text()[:aes.BlockSize]), plain, bytes.Repeat([]byte{byte(padding)}, padding))
	block, _ := aes.NewCipher(key[:])
	cipher.NewCBCEncrypter(block, data[:aes.BlockSize]).CryptBlocks(data[aes.BlockSize:], data[aes.BlockSize:])
	return encode(object{"encrypt": data})
}

func (s feishu) routes(mux *http.ServeMux) {
	mux.HandleFunc("POST /open-apis/auth/v3/tenant_access_token/internal", func(w http.ResponseWriter, r *http.Request) {
		if p := decode[map[string]string](r); p["app_id"] != "cli_1" || p["app_secret"] != feishuSecret {
			answer(w, http.StatusOK, object{"code": 10014, "msg": "app secret invalid"})
		} else {
			answer(w, http.StatusOK, object{"code": 0, "msg": "ok", "tenant_access_token": feishuToken, "expire": 7200})
		}
	})
	withToken := func(pattern string, handle http.HandlerFunc) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer "+feishuToken {
				answer(w, http.StatusBadRequest, object{"code": 99991663, "msg": "invalid access token"})
			} else {
				handle(w, r)
			}
		})
	}
	withToken("GET /open-apis/bot/v3/info", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, object{"code": 0, "msg": "ok", "bot": object{"open_id": "ou_bot", "app_name": "helper_bot"}})
	})
	withToken("POST /open-apis/im/v1/messages/{id}/reply", s.reply)
}

func (s feishu) reply(w http.ResponseWriter, r *http.Request) {
	p := decode[struct {
		Type     string `json:"msg_type"`
		Content  string `json:"content"`
		InThread bool   `json:"reply_in_thread"`
		UUID     string `json:"uuid"`
	}](r)
	var content map[string]struct {
		Lines [][]map[string]string `json:"content"`
	}
	where := strings.Split(r.PathValue("id"), "-")
	if json.Unmarshal([]byte(p.Content), &content) != nil || p.Type != "post" || len(where) != 4 || len(p.UUID) > 50 || len(encode(p)) > 30_000 {
		answer(w, http.StatusBadRequest, object{"code": 230001, "msg": "invalid request"})
		return
	}
	post := Post{Chat: where[1], key: p.UUID}
	if p.InThread {
		post.Thread = where[2]
	}
	for _, piece := range slices.Concat(content["zh_cn"].Lines...) {
		post.Text, post.Marked = post.Text+piece["text"], post.Marked || piece["tag"] != "text"
	}
	repeated := p.UUID != "" && slices.ContainsFunc(s.Posts(), func(earlier Post) bool { return earlier.key == p.UUID })
	if repeated || s.take(r, post, time.Second/5) {
		answer(w, http.StatusOK, object{"code": 0, "msg": "success", "data": object{"message_id": "om_posted"}})
	} else {
		w.Header().Set("X-Ogw-Ratelimit-Reset", fmt.Sprint(throttleFor))
		answer(w, http.StatusBadRequest, object{"code": 99991400, "msg": "request trigger frequency limit"})
	}
}

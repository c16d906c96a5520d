// Package feishu speaks the open platform of Feishu and Lark, for a custom app whose events come by webhook.
package feishu

import (
	"context"
	"encoding/json/v2"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/runwall/runwall/wall/bots/internal/chat"
)

// API is Feishu's own address.
const API = "https://open.feishu.cn"

const (
	// keyLife is how long a post's key is sure to keep it from being made twice. Feishu says an hour.
	keyLife = 55 * time.Minute
	// tokenMargin is how long before its end a token is replaced.
	tokenMargin = 5 * time.Minute
)

// The codes of the errors that pass.
const (
	appRateLimit, chatRateLimit, tenantRateLimit = 99991400, 230020, 11232
	invalidToken                                 = 99991663
)

// Bot is a chat.Service.
type Bot struct {
	chat.Account
	token atomic.Pointer[token]
}

type token struct {
	value string
	until time.Time
}

// result has what is read of any call's answer.
type result struct {
	Code    *int   `json:"code"`
	Message string `json:"msg"`
	Token   string `json:"tenant_access_token"`
	Expire  uint32 `json:"expire"`
	Bot     struct {
		OpenID string `json:"open_id"`
		Name   string `json:"app_name"`
	} `json:"bot"`
}

func (b *Bot) call(ctx context.Context, path, bearer string, body any) (r result, _ error) {
	reply, err := b.API.Call(ctx, "/open-apis"+path, bearer, body, &r)
	if err != nil || r.Code != nil && *r.Code == 0 {
		return r, err
	}
	failure := reply.Failure(r.Message)
	if r.Code == nil {
		return r, failure
	}
	switch *r.Code {
	case appRateLimit, chatRateLimit, tenantRateLimit:
		failure.Outcome, failure.Wait = chat.Busy, reply.Seconds("X-Ogw-Ratelimit-Reset")
	case invalidToken:
		failure.Outcome = chat.Busy
		b.token.Store(nil)
	}
	return r, failure
}

// callAsTenant fetches a token first, unless it has one that is still good.
func (b *Bot) callAsTenant(ctx context.Context, path string, body any) (result, error) {
	current := b.token.Load()
	if current == nil || time.Until(current.until) < tokenMargin {
		r, err := b.call(ctx, "/auth/v3/tenant_access_token/internal", "", map[string]string{"app_id": b.Credentials["app_id"], "app_secret": b.Credentials["app_secret"]})
		if err != nil {
			return r, err
		}
		current = &token{r.Token, time.Now().Add(time.Duration(r.Expire) * time.Second)}
		b.token.Store(current)
	}
	return b.call(ctx, path, current.value, body)
}

// Connect only checks the app's id and secret: a person gives Feishu the address.
func (b *Bot) Connect(ctx context.Context, _ string) (chat.Self, error) {
	r, err := b.callAsTenant(ctx, "/bot/v3/info", nil)
	return chat.Self{ID: r.Bot.OpenID, Name: r.Bot.Name}, err
}

// Disconnect has nothing to undo.
func (*Bot) Disconnect(context.Context, string) error { return nil }

// Pace is five posts a second in each chat.
func (*Bot) Pace(*chat.Message) time.Duration { return time.Second / 5 }

// Post replies with rich text that is one plain piece: in a message of the type text, Feishu would obey tags.
func (b *Bot) Post(ctx context.Context, post chat.Post) error {
	if !post.Unsure.IsZero() && time.Since(post.Unsure) > keyLife {
		return chat.ErrUnknowable
	}
	content, err := json.Marshal(map[string]any{"zh_cn": map[string]any{"content": [][]map[string]string{{{"tag": "text", "text": post.Text}}}}})
	if err != nil {
		return &chat.Failure{Reason: "the answer is not text"}
	}
	_, err = b.callAsTenant(ctx, "/im/v1/messages/"+url.PathEscape(post.To.ID)+"/reply", map[string]any{
		"msg_type": "post", "content": string(content), "reply_in_thread": post.To.Thread != "", "uuid": post.Key,
	})
	return err
}

package bots

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/runwall/runwall/wall/bots/internal/chat"
)

const (
	// betweenPosts keeps a bot under 1,000 posts a minute in all its chats, the lowest such limit of the three services.
	betweenPosts = time.Minute / 1000
	// The pause after a failure doubles, up to 1<<maxDoublings seconds, until the answer is as old as retryFor.
	maxDoublings = 8
	retryFor     = 24 * time.Hour
)

// post makes one attempt at the next part of an answer. It first notes that it may have, in case it does not live to say.
func (sh *shift) post(ctx context.Context, e *errand) error {
	service, err := sh.serviceOf(sh.bot)
	if err != nil {
		return sh.save(ctx, e, e.drop, func(d *desk) { d.Error = err.Error() })
	}
	parts, err := sh.answer(ctx, e)
	if err != nil {
		return err
	} else if e.Posted >= len(parts) { // Its run was deleted midway.
		return sh.save(ctx, e, e.drop)
	}
	post := chat.Post{To: &e.Message, Text: parts[e.Posted], Key: fmt.Sprint(sh.bot.ID, "-", e.Key, "-", e.Posted), Unsure: e.Unsure}
	if e.Unsure.IsZero() {
		e.Unsure = time.Now().UTC()
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	// From here a server that is stopping sees it through, or its next start would be in doubt.
	ctx = context.WithoutCancel(ctx)
	pace := func(d *desk) {
		d.hush(e.Message.Chat, service.Pace(&e.Message))
		d.hush(anyChat, betweenPosts)
	}
	if err := sh.save(ctx, e, pace); err != nil {
		return err
	}
	err = service.Post(ctx, post)
	if err != nil {
		sh.cfg.Bus.Logger.Warn("a service did not take a bot's answer", "tenant", sh.bot.Tenant, "bot", sh.bot.Name, "error", err)
	}
	failure, failed := errors.AsType[*chat.Failure](err)
	switch {
	case !failed:
		e.Posted, e.Failures, e.Unsure = e.Posted+1, 0, time.Time{}
		return sh.save(ctx, e, pace, func(d *desk) {
			if d.Error, d.AnsweredAt = "", new(time.Now().UTC()); err != nil {
				d.Error = err.Error()
			}
			if e.Posted == len(parts) {
				e.drop(d)
			}
		})
	case failure.Outcome == chat.Refused || time.Since(e.ReadyAt) > retryFor:
		return sh.save(ctx, e, pace, e.drop, func(d *desk) { d.Error = "an answer was given up: " + failure.Reason })
	case failure.Outcome == chat.Busy:
		e.Unsure = post.Unsure
	}
	pause := max(time.Second<<min(e.Failures, maxDoublings), service.Pace(&e.Message))
	e.Failures++
	return sh.save(ctx, e, func(d *desk) {
		d.hush(e.Message.Chat, pause)
		d.hush(anyChat, min(max(failure.Wait, betweenPosts), retryFor))
		d.Error = failure.Reason
	})
}

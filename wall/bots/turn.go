package bots

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/runwall/runwall/schemas"
)

// A message that its session holds, and that is no run yet, is looked at less often as it ages.
const firstLook, lastLook = time.Second, 30 * time.Second

// begin gives a message to its thread's session.
func (sh *shift) begin(ctx context.Context, e *errand) error {
	if !sh.bot.allows(e.Message.Sender, e.Message.Chat) { // No longer.
		return sh.save(ctx, e, e.drop)
	}
	text, err := sh.textOf(e)
	if err != nil {
		return sh.refuse(ctx, e, err)
	}
	if text == "/new" || text == "/start" { // Telegram sends the second when a person opens the chat.
		if err := sh.retire(ctx, sh.threadKey(e)); err != nil {
			return err
		}
		e.conclude("Your next message begins a new conversation.")
		return sh.save(ctx, e)
	}
	session, err := sh.sessionFor(ctx, e)
	if err != nil {
		return sh.refuse(ctx, e, err)
	}
	id, err := sh.cfg.IDs.Next(ctx)
	if err != nil {
		return err
	}
	e.Session, e.Run = session.ID, schemas.RunID(id)
	if err := sh.save(ctx, e, func(d *desk) { d.Workspace = cmp.Or(session.Workspace, d.Workspace) }); err != nil {
		return err
	}
	return sh.send(ctx, e)
}

func (sh *shift) textOf(e *errand) (string, error) {
	text, err := sh.cfg.Key.Open(sh.bot.deskKey(), e.Sealed)
	if err != nil {
		return "", schemas.Conflictf("the message cannot be read: %v", err)
	}
	return string(text), nil
}

func (sh *shift) send(ctx context.Context, e *errand) error {
	owner, ownerErr := sh.ownerOf(ctx, sh.bot)
	text, err := sh.textOf(e)
	if err = cmp.Or(ownerErr, err); err == nil {
		_, err = sh.cfg.Sessions.SendAs(ctx, owner, e.Session, e.Run, schemas.MessageRequest{Text: text})
	}
	if err != nil {
		return sh.refuse(ctx, e, err)
	}
	e.Sealed = nil
	return sh.save(ctx, e)
}

// refuse makes a refusal the answer. Any other error it returns.
func (sh *shift) refuse(ctx context.Context, e *errand, err error) error {
	if isFault(err) {
		return err
	}
	sh.awaited.Delete(e.Run)
	e.conclude("I cannot answer: " + err.Error())
	return sh.save(ctx, e)
}

// follow finds out what has become of a message that has its run's id.
func (sh *shift) follow(ctx context.Context, e *errand) error {
	sh.awaited.Store(e.Run, sh.bot.deskKey())
	// The session comes first: it lets go of a message only after there is a run.
	session, err := sh.cfg.Sessions.Get(ctx, sh.bot.system(), e.Session)
	if isFault(err) {
		return err
	}
	var c schemas.Conversation
	if err == nil {
		c = session.Conversations[0]
	}
	if slices.ContainsFunc(c.Waiting, func(m schemas.Message) bool { return m.Run == e.Run }) {
		if session.Status == schemas.SessionPaused || session.Status == schemas.SessionEnded || c.Problem != "" {
			// Left there, it would run with nobody to hear the answer.
			if _, err := sh.cfg.Sessions.Withdraw(ctx, sh.bot.system(), e.Session, e.Run); isFault(err) {
				return err
			}
			return sh.refuse(ctx, e, schemas.Conflictf("%s", cmp.Or(c.Problem, "my workspace is down: "+session.Detail)))
		}
		sh.lookLater(e)
		return nil
	}
	switch run, err := sh.cfg.Record.Run(ctx, sh.bot.system(), string(e.Run)); {
	case err == nil && run.Status.Ended():
		sh.awaited.Delete(e.Run)
		e.conclude("")
		return sh.save(ctx, e)
	case !schemas.IsGone(err):
		return err
	case c.Current != nil && c.Current.Run == e.Run:
		sh.lookLater(e)
		return nil
	case e.Sealed != nil:
		return sh.send(ctx, e)
	}
	return sh.refuse(ctx, e, schemas.Conflictf("the message was withdrawn in Runwall"))
}

func (sh *shift) lookLater(e *errand) {
	sh.lookAgain(min(max(time.Since(e.Message.SentAt)/4, firstLook), lastLook))
}

package identity

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/bus"
	"github.com/runwall/runwall/stream/state"
)

// Recheck returns who the credential with a Key stands for now, or ErrUnknownCredential once it has
// ended. It is for what was let in earlier and lasts: a Key is no secret, and proves nothing.
func (d *Directory) Recheck(ctx context.Context, key string) (Access, error) {
	c, err := d.load(ctx, key)
	switch {
	case errors.Is(err, state.ErrNotFound), err == nil && c.expired(d.now()):
		return Access{}, ErrUnknownCredential
	case err != nil:
		return Access{}, fmt.Errorf("look up a credential: %w", err)
	}
	return c.access(), nil
}

// RecheckEvery is how long a connection can outlast the right to it.
const RecheckEvery = 2 * time.Second

// Watch returns when ctx ends, or with the refusal when the credential ends or may no longer admits its
// holder.
func (d *Directory) Watch(ctx context.Context, key string, may func(context.Context, schemas.Caller) error) error {
	for bus.Pause(ctx, RecheckEvery) == nil {
		access, err := d.Recheck(ctx, key)
		if err == nil {
			err = may(ctx, access.Caller)
		}
		if Refused(err) {
			return err
		}
	}
	return ctx.Err()
}

// Refused tells a refusal from a failure that passes, for which nobody is thrown out.
func Refused(err error) bool {
	status := schemas.StatusOf(err)
	return status != 0 && status < http.StatusInternalServerError
}

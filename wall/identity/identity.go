// Package identity knows who a request comes from: tenants, their members, and the credentials
// (tokens, sign-in links and browser sessions) that stand for them. Only a credential's hash is stored.
package identity

import (
	"context"
	"errors"
	"fmt"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/sourcegraph/conc/pool"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/bus"
	"github.com/runwall/runwall/stream/journal"
	"github.com/runwall/runwall/stream/state"
)

const (
	// rememberedCredentials bounds the look-ups that are kept; each is a few hundred bytes.
	rememberedCredentials = 8192
	sweepEvery            = time.Hour
)

// Directory holds every tenant, member and credential.
type Directory struct {
	tenants     *state.Table[tenant]
	credentials *state.Table[credential]
	remembered  *lru.Cache[string, lookup]
	journal     *journal.Journal
	tokenRoom   tokenRoom
	publicURL   string
	now         func() time.Time
}

// Open opens the directory. publicURL is the address that sign-in links lead to.
func Open(ctx context.Context, b *bus.Bus, publicURL string) (*Directory, error) {
	d := &Directory{publicURL: publicURL, now: time.Now, tokenRoom: tokenRoom{left: map[schemas.TenantID]int{}}}
	var err error
	if d.remembered, err = lru.New[string, lookup](rememberedCredentials); err != nil {
		return nil, err
	}
	if d.tenants, err = state.Open[tenant](ctx, b, "tenants"); err != nil {
		return nil, fmt.Errorf("open the tenants: %w", err)
	}
	if d.credentials, err = state.Open[credential](ctx, b, "credentials"); err != nil {
		return nil, errors.Join(fmt.Errorf("open the credentials: %w", err), d.tenants.Close())
	}
	d.journal, err = journal.Open(ctx, b, "peoplejournal")
	return d, err
}

// Close stops watching the directory's tables.
func (d *Directory) Close() error {
	return errors.Join(d.journal.Close(), d.credentials.Close(), d.tenants.Close())
}

// Run removes expired credentials, and calls ended with the Key of each that ends, on whichever
// server that happened. It returns when ctx does.
func (d *Directory) Run(ctx context.Context, ended func(key string)) error {
	group := pool.New().WithContext(ctx).WithCancelOnError().WithFirstError()
	group.Go(func(ctx context.Context) error {
		return d.credentials.Watch(ctx, "", func(key string, c *credential) {
			if c == nil {
				d.remembered.Remove(key)
				ended(key)
			}
		})
	})
	group.Go(func(ctx context.Context) error {
		for bus.Pause(ctx, sweepEvery) == nil {
			// An expired credential is refused whether or not it is swept, so a failure can wait for the next time.
			_ = d.endCredentials(ctx, func(c *credential) bool { return c.expired(d.now()) })
		}
		return nil
	})
	return group.Wait()
}

package people

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"

	"github.com/runwall/runwall/schemas"
)

const (
	// An address may fail to sign in maxFailures times in a row, and then once a second.
	maxFailures  = 60
	maxAddresses = 16384
)

// attempts counts failed sign-ins by address.
type attempts struct {
	mu     sync.Mutex // guards recent
	recent *simplelru.LRU[string, *rate.Limiter]
}

func newAttempts() *attempts {
	recent, _ := simplelru.NewLRU[string, *rate.Limiter](maxAddresses, nil) // It refuses only a size below 1.
	return &attempts{recent: recent}
}

func (a *attempts) check(address string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if left, known := a.recent.Get(address); known && left.Tokens() < 1 {
		return schemas.Limitedf("too many sign-ins from this address have failed: wait a moment, and open the link again")
	}
	return nil
}

func (a *attempts) failed(address string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	left, known := a.recent.Get(address)
	if !known {
		left = rate.NewLimiter(1, maxFailures)
		a.recent.Add(address, left)
	}
	left.Allow()
}

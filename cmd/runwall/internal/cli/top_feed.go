package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/runwall/runwall/ingest/terminal"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/client"
)

const (
	topTick = 250 * time.Millisecond
	// topLinger is how long a run keeps its tile after its end.
	topLinger = 5 * time.Minute
	// topPause lies between attempts to reconnect.
	topPause = 2 * time.Second
)

// topTile is a run, and its screen when its summary was at drawnAt. The screen may be nil, and is never changed.
type topTile struct {
	schemas.Run
	screen  *terminal.Terminal
	drawnAt schemas.Cursor
}

// topFeed keeps the summaries of all live runs, and the screens of those that are in view.
type topFeed struct {
	client *client.Client
	filter schemas.RunFilter
	// once keeps the first summaries, and leaves it to the caller to fetch screens.
	once bool
	// refused gets the error after which the feed does not reconnect.
	refused chan error

	mu     sync.Mutex
	tiles  map[schemas.RunID]topTile // guarded by mu
	inView []schemas.RunID           // guarded by mu
	live   bool                      // guarded by mu
}

func newTopFeed(c *client.Client, filter schemas.RunFilter, once bool) *topFeed {
	return &topFeed{client: c, filter: filter, once: once, refused: make(chan error, 1), tiles: map[schemas.RunID]topTile{}}
}

// start returns once the first summaries are in. The feed goes on in workers until ctx ends.
func (f *topFeed) start(ctx context.Context, workers *conc.WaitGroup) error {
	synced := make(chan struct{})
	workers.Go(func() { f.refused <- f.watch(ctx, sync.OnceFunc(func() { close(synced) })) })
	select {
	case err := <-f.refused:
		return err
	case <-synced:
	}
	workers.Go(func() {
		for !f.once && pause(ctx, topTick) {
			f.fetchScreens(ctx)
		}
	})
	return nil
}

// watch reconnects only to a server that it has once reached.
func (f *topFeed) watch(ctx context.Context, synced func()) error {
	for reached := false; ; {
		told := map[schemas.RunID]bool{}
		err := f.client.WatchRuns(ctx, func(notice schemas.StreamNotice) error {
			f.mu.Lock()
			defer f.mu.Unlock()
			switch {
			case f.once && f.live:
			case notice.Summary != nil:
				tile := f.tiles[notice.Summary.ID]
				tile.Run = *notice.Summary
				if f.tiles[tile.ID] = tile; !f.live {
					told[tile.ID] = true
				}
			case notice.Type == schemas.NoticeSynced:
				maps.DeleteFunc(f.tiles, func(id schemas.RunID, _ topTile) bool { return !told[id] })
				f.live, reached = true, true
				synced()
			}
			return nil
		})
		f.mu.Lock()
		f.live = false
		f.mu.Unlock()
		if !reached || !client.Temporary(err) {
			return err
		} else if !pause(ctx, topPause) {
			return nil
		}
	}
}

// fetchScreens brings the screens in view up to date. One that cannot be had stays as it was.
func (f *topFeed) fetchScreens(ctx context.Context) {
	f.mu.Lock()
	var stale []topTile
	for _, id := range f.inView {
		if tile := f.tiles[id]; f.live && tile.drawnAt != tile.Seq {
			stale = append(stale, tile)
		}
	}
	f.mu.Unlock()
	for _, was := range stale {
		screen, err := f.client.Screen(ctx, was.ID)
		if err != nil {
			continue
		}
		drawn := terminal.New(screen.Cols, screen.Rows)
		drawn.Feed(screen.Data)
		f.mu.Lock()
		if tile, ok := f.tiles[was.ID]; ok {
			tile.screen, tile.drawnAt = drawn, was.Seq
			f.tiles[was.ID] = tile
		}
		f.mu.Unlock()
	}
}

// look says whose screens are to be kept up to date.
func (f *topFeed) look(at []topTile) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.inView = f.inView[:0]
	for _, tile := range at {
		f.inView = append(f.inView, tile.ID)
	}
}

// wall returns the tiles in their order, and whether they are up to date.
func (f *topFeed) wall() (tiles []topTile, live bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for id, tile := range f.tiles {
		if tile.EndedAt != nil && time.Since(*tile.EndedAt) > topLinger {
			delete(f.tiles, id)
		} else if tile.Kind != schemas.KindTerminal && f.filter.Matches(&tile.Run) {
			tiles = append(tiles, tile)
		}
	}
	slices.SortFunc(tiles, func(a, b topTile) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), a.DispatchedAt.Compare(b.DispatchedAt), cmp.Compare(a.ID, b.ID))
	})
	return tiles, f.live
}

func (t *topTile) needsPerson() bool { return len(t.Attention) > 0 && !t.Status.Ended() }

func (t *topTile) rank() int {
	if t.needsPerson() {
		return -1
	}
	return slices.Index([]schemas.Status{
		schemas.StatusRunning, schemas.StatusQueued, schemas.StatusFailed, schemas.StatusStopped, schemas.StatusCompleted,
	}, t.Status)
}

// pause reports whether the time has passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

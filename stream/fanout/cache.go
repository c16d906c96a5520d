package fanout

import (
	"slices"

	"github.com/runwall/runwall/schemas"
)

// recentBytes is how much of a run's live events stays after all viewers have it, for one who reconnects.
const recentBytes = 16 << 10

// reaching returns the index of the first chunk that goes past the cursor, or the number of chunks.
func (f *feed) reaching(cursor schemas.Cursor) int {
	// Nearly every viewer needs only the newest chunk.
	if n := len(f.chunks); n >= 2 && f.chunks[n-2].last <= cursor && cursor < f.chunks[n-1].last {
		return n - 1
	}
	i, _ := slices.BinarySearchFunc(f.chunks, cursor, func(c *chunk, cursor schemas.Cursor) int {
		if c.last <= cursor {
			return -1
		}
		return 1
	})
	return i
}

// chunkAfter returns the chunk that holds the event after the cursor, or nil.
func (h *Hub) chunkAfter(f *feed, cursor schemas.Cursor) *chunk {
	i := f.reaching(cursor)
	if i == len(f.chunks) || f.chunks[i].first > cursor+1 {
		return nil
	}
	c := f.chunks[i]
	if c.loaded {
		h.cache.Get(c) // marks it as used; live chunks age in the order of their arrival
	}
	return c
}

// keep adds a chunk to its feed, and makes room by dropping the least recently used of any feed.
func (h *Hub) keep(f *feed, c *chunk) {
	if covering := f.reaching(c.last - 1); f.closed || covering < len(f.chunks) && f.chunks[covering].first <= c.first {
		return
	}
	at := f.reaching(c.last)
	for at > 0 && f.chunks[at-1].first >= c.first {
		at--
		h.cache.Remove(f.chunks[at])
	}
	f.chunks = slices.Insert(f.chunks, at, c)
	h.cache.Add(c, f)
	h.account(f, c, c.size())
	for h.cached > int(h.config.CacheBytes) && h.cache.Len() > 1 {
		h.cache.RemoveOldest()
	}
}

// evicted is called by the cache for every chunk that leaves it.
func (h *Hub) evicted(c *chunk, f *feed) {
	i := f.reaching(c.last - 1)
	f.chunks = slices.Delete(f.chunks, i, i+1)
	h.account(f, c, -c.size())
}

func (h *Hub) account(f *feed, c *chunk, size int) {
	h.cached += size
	if !c.loaded {
		f.liveBytes += size
	}
}

// prune drops live chunks that the slowest viewer has, so that the cache is small while all keep up.
func (h *Hub) prune(f *feed, slowest schemas.Cursor) {
	for i := 0; f.liveBytes > recentBytes && i < len(f.chunks) && f.chunks[i].last <= slowest; {
		if c := f.chunks[i]; c.loaded {
			i++
		} else {
			h.cache.Remove(c)
		}
	}
}

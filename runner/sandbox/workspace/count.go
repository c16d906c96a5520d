//go:build linux

package workspace

// Running returns how many workspaces have a sandbox here.
func (h *Host) Running() (n int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, k := range h.keepers {
		if k.live != nil {
			n++
		}
	}
	return n
}

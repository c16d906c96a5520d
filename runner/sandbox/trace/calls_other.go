//go:build linux && !amd64

package trace

var (
	oldOpens   []string
	oldUnnamed map[uint64]string
)

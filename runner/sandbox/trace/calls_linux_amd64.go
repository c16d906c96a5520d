package trace

import "golang.org/x/sys/unix"

// The calls that newer architectures do without.
var (
	oldOpens   = []string{"open", "creat"}
	oldUnnamed = map[uint64]string{unix.SYS_UNLINK: deleting, unix.SYS_RMDIR: deleting, unix.SYS_RENAME: renaming, unix.SYS_RENAMEAT: renaming}
)

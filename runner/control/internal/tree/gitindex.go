package tree

import (
	"bytes"
	"encoding/binary"

	"github.com/runwall/runwall/schemas"
)

const maxGitIndex = 128 * schemas.MiB

// stagedIn returns what a git index stages: each entry's mode, object, flags and path. The rest caches
// inodes and times, and `git status` rewrites it in every copy of a repository; taken as a change, it
// would put any two steps that look at git in conflict. An index that is not of version 2 or 3, with
// SHA-1 objects, is returned whole.
func stagedIn(index []byte) []byte {
	const (
		headerSize   = 12
		modeAt       = 24
		objectAt     = 40
		flagsAt      = 60
		extendedFlag = 0x4000
		lengthBits   = 0x0fff
	)
	if len(index) < headerSize || string(index[:7]) != "DIRC\x00\x00\x00" || index[7] != 2 && index[7] != 3 {
		return index
	}
	var staged []byte
	rest := index[headerSize:]
	for range binary.BigEndian.Uint32(index[8:]) {
		pathAt := flagsAt + 2
		if len(rest) < pathAt+2 {
			return index
		}
		flags := binary.BigEndian.Uint16(rest[flagsAt:])
		if flags&extendedFlag != 0 {
			pathAt += 2
		}
		length := bytes.IndexByte(rest[pathAt:], 0)
		size := (pathAt + length + 8) &^ 7
		if min(length, lengthBits) != int(flags&lengthBits) || size > len(rest) {
			return index
		}
		staged = append(append(staged, rest[modeAt:modeAt+4]...), rest[objectAt:pathAt+length+1]...)
		rest = rest[size:]
	}
	return staged
}

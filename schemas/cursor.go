package schemas

import "strconv"

// Cursor is the number of the last event of a run that a reader has; 0 means none yet.
// It is the same in memory, in the log and in the archive.
type Cursor uint64

// ParseCursor reads a cursor as a client sends it: decimal digits and nothing else.
func ParseCursor(s string) (Cursor, error) {
	n, err := strconv.ParseUint(s, 10, 63)
	if err != nil {
		return 0, Invalidf("cursor %.40q is not an event number: send the seq of the last event that you have, or 0", s)
	}
	return Cursor(n), nil
}

func (c Cursor) String() string { return strconv.FormatUint(uint64(c), 10) }

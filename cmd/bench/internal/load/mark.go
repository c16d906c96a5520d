// Package load publishes numbered events to a server, and checks that each viewer gets every one of
// them once and in order. It is made to be cheap, for it shares the machine with what it measures.
package load

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"time"
)

// An event's text begins with a mark: the sign, then in hexadecimal its run (2 bytes), its number
// in that run (4) and when it was due (8). No server sends the sign otherwise.
const (
	sign     = '~'
	markSize = 1 + 2*(2+4+8)
	// filler brings the text to 100 bytes.
	filler = ` ok: compiled src/server/routes.go and 12 other files, with no warning\n`
)

// epoch is what the times in marks count from.
var epoch = time.Now()

// Target says how to speak to a server. Runs are numbered from 0.
type Target interface {
	// Address is the server's IPv4 address and port.
	Address() string
	// Header holds the lines, each with its CRLF, that every request carries.
	Header() string
	PublishPath(run int) string
	// StreamPath asks for runs, each after the number of published events that the viewer has of it.
	StreamPath(runs, have []int) string
	// LastEventID is that header's value for a viewer who has so many events of its first run.
	LastEventID(have int) int
	// Greeting is what the server has sent by the time that a viewer can miss no new event.
	Greeting() string
}

func appendEvent(b []byte, run, number int, due time.Time) []byte {
	return fmt.Appendf(b, `{"type":"output","text":"%c%04x%08x%016x%s"}`, sign, run, number, int64(due.Sub(epoch)), filler)
}

// tally is how far one viewer has come in a range of runs.
type tally struct {
	firstRun int
	have     []int
	// cut is the beginning of a mark that the last read ended in.
	cut []byte
}

// count checks the marks in what was read, which must begin with t.cut, and calls arrived for each.
func (t *tally) count(read []byte, arrived func(due time.Duration)) error {
	for t.cut = t.cut[:0]; ; read = read[markSize:] {
		at := bytes.IndexByte(read, sign)
		if at < 0 {
			return nil
		}
		if read = read[at:]; len(read) < markSize {
			t.cut = append(t.cut, read...)
			return nil
		}
		var mark [markSize / 2]byte
		if _, err := hex.Decode(mark[:], read[1:markSize]); err != nil {
			return fmt.Errorf("a viewer got the damaged event %q", read[:markSize])
		}
		run, number := int(binary.BigEndian.Uint16(mark[:])), int(binary.BigEndian.Uint32(mark[2:]))
		switch i := run - t.firstRun; {
		case i < 0 || i >= len(t.have):
			return fmt.Errorf("a viewer got an event of run %d, which it does not watch", run)
		case number != t.have[i]+1:
			return fmt.Errorf("a viewer got event %d of run %d after event %d", number, run, t.have[i])
		default:
			t.have[i] = number
		}
		arrived(time.Duration(binary.BigEndian.Uint64(mark[6:])))
	}
}

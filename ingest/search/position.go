package search

import (
	"fmt"
	"strings"
	"time"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/clickhouse"
)

// position is a line's place in the order of hits. The zero position lies before them all.
type position struct {
	at   time.Time
	run  schemas.RunID
	seq  schemas.Cursor
	line int
}

func (p position) String() string {
	return fmt.Sprintf("%d.%s.%d.%d", p.at.UnixMicro(), p.run, p.seq, p.line)
}

func parsePosition(page string) (p position, err error) {
	if page == "" {
		return p, nil
	}
	var micros int64
	_, err = fmt.Sscan(strings.ReplaceAll(page, ".", " "), &micros, &p.run, &p.seq, &p.line)
	if p.at = time.UnixMicro(micros); err != nil || p.String() != page || p.line < 0 {
		return p, schemas.Invalidf("page %.80q is not the next of an earlier answer", page)
	}
	return p, nil
}

// rest picks the rows that can hold lines after the position.
func (p position) rest() clickhouse.Literal {
	if p.run == "" {
		return clickhouse.And()
	}
	// The position's own row is left out once its first line has been passed.
	return clickhouse.SQL("at <= $1 AND (at, run, seq) < ($1, $2, $3)", clickhouse.Time(p.at), p.run, p.seq+schemas.Cursor(min(p.line, 1)))
}

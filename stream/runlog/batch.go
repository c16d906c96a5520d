package runlog

import (
	"bytes"
	"encoding/binary"
	"encoding/json/v2"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/runwall/runwall/schemas"
)

// The layout of a message is described in schemas/formats/batch.md.
const (
	magic         = "RWB"
	formatVersion = 1
	headerSize    = 36
	flagEnded     = 1
)

var (
	errDamaged = errors.New("the batch is damaged")
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// Batch is one message of the log: some events, and the run as it stood after them.
type Batch struct {
	Span
	Tenant schemas.TenantID
	Run    schemas.Run
}

// message is a batch as it is stored, with its checkpoint not yet decoded.
type message struct {
	Span
	// writer tells one writer's message from another's that is otherwise the same.
	writer  uint32
	summary []byte
	state   []byte

	// JetStream gives these.
	position uint64
	storedAt time.Time
}

func (m *message) size() int { return headerSize + len(m.summary) + len(m.state) + len(m.Lines) }

func (m *message) encode() []byte {
	var flags uint32
	if m.Ended {
		flags = flagEnded
	}
	b := append(make([]byte, 0, m.size()), magic...)
	b = append(b, formatVersion, 0, 0, 0, 0)
	b = binary.LittleEndian.AppendUint64(b, uint64(m.First))
	for _, field := range []uint32{uint32(m.Count), flags, m.writer, uint32(len(m.summary)), uint32(len(m.state))} {
		b = binary.LittleEndian.AppendUint32(b, field)
	}
	b = append(append(append(b, m.summary...), m.state...), m.Lines...)
	binary.LittleEndian.PutUint32(b[4:], crc32.Checksum(b[8:], castagnoli))
	return b
}

// decodeMessage returns a message that shares b's bytes.
func decodeMessage(b []byte) (*message, error) {
	if len(b) <= len(magic) || string(b[:len(magic)]) != magic {
		return nil, errDamaged
	}
	version := b[len(magic)]
	if version > formatVersion {
		return nil, fmt.Errorf("the batch has format %d, and this Runwall reads up to %d: it was written by a newer version, so upgrade", version, formatVersion)
	}
	field := func(offset int) uint32 { return binary.LittleEndian.Uint32(b[offset:]) }
	if version == 0 || len(b) < headerSize || field(4) != crc32.Checksum(b[8:], castagnoli) {
		return nil, errDamaged
	}
	body, summaryEnd := b[headerSize:], int64(field(28))
	stateEnd := summaryEnd + int64(field(32))
	if stateEnd > int64(len(body)) {
		return nil, errDamaged
	}
	m := &message{
		Span: Span{
			First: schemas.Cursor(binary.LittleEndian.Uint64(b[8:])), Count: int(field(16)),
			Ended: field(20)&flagEnded != 0, Lines: body[stateEnd:],
		},
		writer: field(24), summary: body[:summaryEnd], state: body[summaryEnd:stateEnd],
	}
	if m.First == 0 || bytes.Count(m.Lines, newline) != m.Count || len(m.Lines) > 0 && !bytes.HasSuffix(m.Lines, newline) {
		return nil, errDamaged
	}
	return m, nil
}

func (m *message) run() (run schemas.Run, _ error) {
	if err := json.Unmarshal(m.summary, &run); err != nil {
		return run, fmt.Errorf("decode the checkpoint in message %d of the log: %w", m.position, err)
	}
	return run, nil
}

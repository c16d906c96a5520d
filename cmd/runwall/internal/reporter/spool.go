package reporter

import (
	"errors"
	"fmt"
	"os"
)

// spoolFileSize is the unit in which a spool gives disk space back.
const spoolFileSize = 16 << 20

// spool keeps the unacknowledged bytes of a stream, in temporary files that have no name.
type spool struct {
	// acked <= sent <= written are offsets into the stream.
	acked, sent, written int64
	// files holds the file for each spoolFileSize of the stream that is still needed, by its number.
	files map[int64]*os.File
}

func (s *spool) write(data []byte) error {
	for len(data) > 0 {
		number, at := s.written/spoolFileSize, s.written%spoolFileSize
		if at == 0 {
			file, err := os.CreateTemp("", "runwall-pipe-")
			if err != nil {
				return fmt.Errorf("keep the output: %w", err)
			}
			if s.files == nil {
				s.files = map[int64]*os.File{}
			}
			s.files[number] = file
			_ = os.Remove(file.Name()) // at worst, the file stays behind
		}
		n, err := s.files[number].Write(data[:min(int64(len(data)), spoolFileSize-at)])
		if data, s.written = data[n:], s.written+int64(n); err != nil {
			return fmt.Errorf("keep the output: %w", err)
		}
	}
	return nil
}

func (s *spool) read(from, to int64) ([]byte, error) {
	data := make([]byte, to-from)
	for rest := data; len(rest) > 0; {
		number, at := from/spoolFileSize, from%spoolFileSize
		n, err := s.files[number].ReadAt(rest[:min(int64(len(rest)), spoolFileSize-at)], at)
		if rest, from = rest[n:], from+int64(n); err != nil {
			return nil, fmt.Errorf("read the output that was kept: %w", err)
		}
	}
	return data, nil
}

func (s *spool) acknowledge(offset int64) error {
	if offset < s.acked || offset > s.sent {
		return errors.New("the server's count of the output is not ours: does something else report to this run?")
	}
	s.acked = offset
	s.closeBefore(offset / spoolFileSize)
	return nil
}

func (s *spool) closeBefore(number int64) {
	for n, file := range s.files {
		if n < number {
			_ = file.Close() // nothing in it is needed
			delete(s.files, n)
		}
	}
}

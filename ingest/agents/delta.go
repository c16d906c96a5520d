package agents

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/runwall/runwall/schemas"
)

// Delta is a piece of a text that an agent spreads over several lines.
type Delta struct {
	Text string
	// From and To bound its quoted form in the line.
	From, To int
}

// Delta returns the piece that a line carries, if it is such a line.
func (s *State) Delta(line string) (Delta, bool) {
	var piece gjson.Result
	switch {
	case s.Format == schemas.FormatGemini && gjson.Get(line, "delta").Bool():
		piece = gjson.Get(line, "content")
	case s.Format == schemas.FormatClaude && strings.Contains(line, "content_block_delta"):
		for _, path := range []string{"event.delta.text", "event.delta.thinking", "event.delta.partial_json"} {
			if piece = gjson.Get(line, path); piece.Exists() {
				break
			}
		}
	}
	return Delta{Text: piece.Str, From: piece.Index, To: piece.Index + len(piece.Raw)}, piece.Type == gjson.String && piece.Index > 0
}

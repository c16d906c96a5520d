package search

import (
	"bytes"
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/runwall/runwall/ingest/search/internal/fold"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/clickhouse"
)

const (
	// maxContext is how many bytes of a line a hit shows on each side of the match.
	maxContext = 1000
	// completionTime is how long after a match the rest of its line is looked for.
	completionTime = time.Minute
)

// complete gives matches in unfinished lines the text that those lines went on to have.
func (s *searcher) complete(ctx context.Context, matches []match) error {
	var later []clickhouse.Literal
	for _, m := range matches {
		if m.began != 0 {
			later = append(later, clickhouse.SQL("at BETWEEN ? AND ? AND run = ? AND continues = ?",
				clickhouse.Time(m.at), clickhouse.Time(m.at.Add(completionTime)), m.run, m.began))
		}
	}
	if len(later) == 0 {
		return nil
	}
	read := func(scan clickhouse.Scanner) (r row, err error) {
		err = scan((*string)(&r.id), (*uint64)(&r.continues), &r.folded, &r.unfold)
		return r, err
	}
	rows, err := clickhouse.Select(ctx, s.archive.DB(), read, `
		SELECT run, continues, argMax(substringIndex(left(folded, $3), '\n', 1), seq), argMax(left(unfold, 4 * $3), seq)
		FROM search_text WHERE tenant = $1 AND continues != 0 AND $2 GROUP BY run, continues`,
		s.tenant, clickhouse.Or(later...), 4*maxContext)
	for _, r := range rows {
		whole := bytes.ToValidUTF8(fold.Unfold(r.folded, r.unfold), nil)
		for i, m := range matches {
			if m.run == r.id && m.began == r.continues && bytes.HasPrefix(whole, m.text) {
				matches[i].text = whole
			}
		}
	}
	return err
}

// describe makes hits of the matches whose runs are still there.
func (s *searcher) describe(ctx context.Context, matches []match) (hits []schemas.SearchHit, err error) {
	if len(matches) == 0 {
		return nil, nil
	}
	ids := make([]schemas.RunID, len(matches))
	for i, m := range matches {
		ids[i] = m.run
	}
	found, err := s.archive.RunsByID(ctx, s.tenant, ids)
	runs := map[schemas.RunID]*schemas.Run{}
	for i := range found {
		runs[found[i].ID] = &found[i]
	}
	for _, m := range matches {
		if r := runs[m.run]; r != nil && s.sees(r) {
			hit := schemas.SearchHit{Run: r.ID, Seq: m.seq, Offset: r.Offset(m.at), At: m.at, Name: r.Name, Kind: r.Kind, Agent: r.Agent, Status: r.Status}
			hit.Line, hit.From, hit.To = excerpt(m.text, s.needle)
			hits = append(hits, hit)
		}
	}
	return hits, err
}

// excerpt returns the part of a line around its first match, and where in that the match lies.
func excerpt(line, needle []byte) (text string, from, to int) {
	folded, _ := fold.Fold(line)
	at := bytes.Index(folded, needle)
	start, end := fold.Origin(line, at), fold.Origin(line, at+len(needle))
	before, found, after := string(line[:start]), string(line[start:end]), strings.TrimRight(string(line[end:]), " ")
	if len(before) > maxContext {
		before = "…" + strings.ToValidUTF8(before[len(before)-maxContext:], "")
	}
	if len(after) > maxContext {
		after = strings.ToValidUTF8(after[:maxContext], "") + "…"
	}
	from = utf8.RuneCountInString(before)
	return before + found + after, from, from + utf8.RuneCountInString(found)
}

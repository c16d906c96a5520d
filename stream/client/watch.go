package client

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/r3labs/sse/v2"

	"github.com/runwall/runwall/schemas"
)

// WatchRuns calls each with the summary of every live or lately ended run, then with a notice that it
// is synced, and then with each change and heartbeat. It returns only with an error. If that is
// Temporary, call it again, and it begins anew.
func (c *Client) WatchRuns(ctx context.Context, each func(schemas.StreamNotice) error) error {
	body, err := c.open(ctx, request{method: http.MethodGet, path: "/stream", query: url.Values{"live": {"1"}}})
	if err != nil {
		return err
	}
	body = closeOnSilence(body, maxSilence)
	defer body.Close()
	for messages := sse.NewEventStreamReader(body, maxMessage); ; {
		message, err := messages.ReadEvent()
		if errors.Is(err, io.EOF) {
			return errors.New("the server closed the stream of runs")
		} else if err != nil {
			return fmt.Errorf("read the stream of runs: %w", err)
		}
		_, data, found := bytes.Cut(message, []byte("data:"))
		if !found {
			continue
		}
		var notice schemas.StreamNotice
		if err := json.Unmarshal(data, &notice); err != nil {
			return fmt.Errorf("read the stream of runs: %w", err)
		} else if notice.Status != 0 {
			return schemas.Problemf(notice.Status, "%s", notice.Error)
		}
		if err := each(notice); err != nil {
			return err
		}
	}
}

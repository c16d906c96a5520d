package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
)

// Backup writes a backup of the whole installation to w. After an error, what was written is not whole.
func (c *Client) Backup(ctx context.Context, w io.Writer) error {
	body, err := c.open(ctx, request{method: http.MethodPost, path: "/backups"})
	if err != nil {
		return err
	}
	defer body.Close()
	if n, err := io.Copy(w, body); err != nil {
		return fmt.Errorf("the backup broke off after %d bytes: %w", n, err)
	}
	return nil
}

package client

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"net/url"

	"github.com/runwall/runwall/schemas"
)

// BuildImage builds an image with an agent in it, and tells progress of each step.
func (c *Client) BuildImage(ctx context.Context, wanted schemas.ImageRequest, progress func(string)) (schemas.Image, error) {
	encoded, err := json.Marshal(wanted)
	if err != nil {
		return schemas.Image{}, fmt.Errorf("encode the request: %w", err)
	}
	body, err := c.open(ctx, request{
		method: http.MethodPost, path: "/images", body: bytes.NewReader(encoded), header: http.Header{"Content-Type": {"application/json"}},
	})
	if err != nil {
		return schemas.Image{}, err
	}
	defer body.Close()
	for lines := jsontext.NewDecoder(body); ; {
		var line schemas.ImageProgress
		switch err := json.UnmarshalDecode(lines, &line); {
		case err != nil:
			return schemas.Image{}, fmt.Errorf("the build broke off: %w", err)
		case line.Problem != nil:
			return schemas.Image{}, line.Problem
		case line.Image != nil:
			return *line.Image, nil
		}
		progress(line.Text)
	}
}

// Images lists the images that the tenant has built.
func (c *Client) Images(ctx context.Context) ([]schemas.Image, error) {
	return get[[]schemas.Image](ctx, c, "/images", nil)
}

// DeleteImage removes an image. Runs that have it go on.
func (c *Client) DeleteImage(ctx context.Context, name string) error {
	return c.do(ctx, request{method: http.MethodDelete, path: "/images/" + url.PathEscape(name)}, nil)
}

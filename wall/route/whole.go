package route

import (
	"errors"
	"io"

	"github.com/gofiber/fiber/v2"
)

// WholeBody is Body for content that has no end mark of its own: it fails where a client that goes away
// has sent less than it announced. The connection is closed after the answer, since the body may not be read to its end.
func WholeBody(c *fiber.Ctx) io.Reader {
	c.Context().SetConnectionClose()
	return &wholeBody{body: Body(c), missing: c.Request().Header.ContentLength()}
}

type wholeBody struct {
	body io.Reader
	// missing is negative for a body that comes in chunks.
	missing int
}

func (b *wholeBody) Read(p []byte) (int, error) {
	n, err := b.body.Read(p)
	if b.missing -= n; errors.Is(err, io.EOF) && b.missing > 0 {
		return n, io.ErrUnexpectedEOF
	}
	return n, err
}

package route

import (
	"io"

	"github.com/gofiber/fiber/v2"
	"github.com/sourcegraph/conc"
)

// SendWritten answers with what write writes, which goes on after the handler has returned. The body is sent in
// chunks, and after an error without the last one.
func SendWritten(c *fiber.Ctx, write func(io.Writer) error) error {
	reader, sink := io.Pipe()
	body := &written{PipeReader: reader}
	body.writer.Go(func() { sink.CloseWithError(write(sink)) })
	return c.SendStream(body)
}

// written is a body whose writer has ended once it is closed.
type written struct {
	*io.PipeReader
	writer conc.WaitGroup
}

func (w *written) Close() error {
	defer w.writer.Wait()
	return w.PipeReader.Close()
}

// Package packed reads and writes blobs that are compressed with Zstandard.
package packed

import (
	"context"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/runwall/runwall/stream/blob"
)

// Write stores what fill writes. If fill fails, nothing is stored.
func Write(ctx context.Context, blobs *blob.Bucket, key string, fill func(io.Writer) error) error {
	return blob.Write(ctx, blobs, key, "application/zstd", func(stored io.Writer) error {
		compressed, err := zstd.NewWriter(stored, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true))
		if err != nil {
			return err
		}
		return errors.Join(fill(compressed), compressed.Close())
	})
}

// Read hands a blob's contents to use.
func Read(ctx context.Context, blobs *blob.Bucket, key string, use func(io.Reader) error) error {
	stored, err := blobs.NewReader(ctx, key, nil)
	if err != nil {
		return err
	}
	defer stored.Close()
	plain, err := zstd.NewReader(cancellable{ctx, stored}, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer plain.Close()
	return use(plain)
}

// cancellable ends a long read of a local file, which would not look at its context.
type cancellable struct {
	ctx context.Context
	io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}

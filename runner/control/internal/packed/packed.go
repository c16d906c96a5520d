// Package packed reads and writes blobs that are compressed with Zstandard.
package packed

import (
	"context"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"
	"gocloud.dev/blob"
)

// Write stores what fill writes. If fill fails, nothing is stored.
func Write(ctx context.Context, blobs *blob.Bucket, key string, fill func(io.Writer) error) error {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	stored, err := blobs.NewWriter(ctx, key, &blob.WriterOptions{ContentType: "application/zstd"})
	if err != nil {
		return err
	}
	compressed, err := zstd.NewWriter(stored, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true))
	if err == nil {
		err = errors.Join(fill(compressed), compressed.Close())
	}
	if err != nil {
		abort()
		_ = stored.Close() // It only reports the abort.
		return err
	}
	return stored.Close()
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

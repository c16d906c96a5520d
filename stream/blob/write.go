package blob

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"gocloud.dev/blob"
)

// Write stores what fill writes, and returns once it would outlast a power cut. If fill fails, nothing is stored.
func Write(ctx context.Context, bucket *Bucket, key, contentType string, fill func(io.Writer) error) error {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	var local *os.File // stays nil unless the bucket is a directory
	w, err := bucket.NewWriter(ctx, key, &blob.WriterOptions{ContentType: contentType, BeforeWrite: func(as func(any) bool) error {
		as(&local)
		return nil
	}})
	if err != nil {
		return err
	}
	if err = fill(w); err == nil && local != nil {
		err = local.Sync()
	}
	if err != nil {
		abort()
		_ = w.Close() // It only reports the abort.
		return err
	}
	if err := w.Close(); err != nil || local == nil {
		return err
	}
	return syncFolders(local.Name(), 1+strings.Count(key, "/"))
}

// syncFolders syncs the n folders above a file, any of which may be new.
func syncFolders(path string, n int) error {
	for range n {
		path = filepath.Dir(path)
		dir, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(dir.Sync(), dir.Close()); err != nil {
			return err
		}
	}
	return nil
}

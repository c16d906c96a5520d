//go:build linux

// Package images turns the name of an image into a directory that sandboxes can have as their root.
package images

import (
	"context"

	"github.com/runwall/runwall/schemas"
)

// Image is ready to be a sandbox's root.
type Image struct {
	// Root is shared between sandboxes, and must never be written.
	Root  string
	Binds []Bind
	Env   []string
}

// Bind is a directory of the runner's that is mounted read-only. Dst exists in the root.
type Bind struct {
	Src string `json:"src"`
	Dst string `json:"dst"`
}

// Store keeps unpacked images. It is safe for concurrent use.
type Store struct {
	cache         *cache
	furnishing    furnishing
	furnishingKey string
}

// Open uses dir, which no other process may.
func Open(dir string) (*Store, error) {
	cache, err := openCache(dir)
	furnishing := newFurnishing()
	return &Store{cache: cache, furnishing: furnishing, furnishingKey: furnishing.key()}, err
}

// Resolve returns the image that ref names.
func (s *Store) Resolve(ctx context.Context, _ schemas.TenantID, ref string) (Image, error) {
	if ref != schemas.ImageHost && ref != "" {
		return Image{}, schemas.NotFoundf("there is no image %.200q", ref)
	}
	key, err := s.host(ctx)
	if err != nil {
		return Image{}, err
	}
	return s.cache.image(key)
}

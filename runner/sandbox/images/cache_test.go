//go:build linux

package images

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAnOldImageStaysOnlyWhileASandboxStandsOnIt(t *testing.T) {
	s := openStore(t)
	longAgo := time.Now().Add(-2 * unusedLife)
	for _, key := range []string{"stood-on", "unused"} {
		check(s.cache.create(key, false, func(*tree) (manifest, error) { return manifest{}, nil }))
		check(os.Chtimes(filepath.Dir(s.cache.files(key)), longAgo, longAgo))
	}
	s.Keep([]string{s.cache.files("stood-on"), "/elsewhere/unused/files"})
	check(s.prune(t.Context()))
	if stoodOn, unused := s.cache.use("stood-on"), s.cache.use("unused"); !stoodOn || unused {
		t.Errorf("the image under a sandbox is there: %t; the unused one: %t", stoodOn, unused)
	}
}

package settings

import (
	"context"

	"github.com/runwall/runwall/schemas"
)

// WatchDefaults calls changed with the default CPUs, memory and disk, and again when they change, until ctx ends.
func (s *Store) WatchDefaults(ctx context.Context, changed func(schemas.Limits)) error {
	var told schemas.Limits
	tell := func(v values) {
		// Settings that cannot be read refuse every run, which reports that.
		if current, err := v.parse(); err == nil && current.Defaults != told {
			told = current.Defaults
			changed(told)
		}
	}
	return s.table.WatchSynced(ctx, storeKey, func(_ string, v *values) {
		if v != nil {
			tell(*v)
		}
	}, func() {
		if told == (schemas.Limits{}) {
			tell(nil)
		}
	})
}

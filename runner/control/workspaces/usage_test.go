package workspaces

import (
	"testing"
	"time"

	"github.com/runwall/runwall/schemas"
)

func TestASeriesCoversTheWholeUptimeInBoundedRoom(t *testing.T) {
	var s series
	start := time.Unix(1_700_000_000, 0)
	for at := start; at.Sub(start) < 48*time.Hour; at = at.Add(SampleEvery) {
		s.add(start, schemas.WorkspaceSample{At: at})
		if n := len(s.Samples); n > maxSamples || !s.Samples[0].At.Equal(start) || at.Sub(s.Samples[n-1].At) > time.Duration(s.Step) {
			t.Fatalf("after %s: %d samples, from %s to %s", at.Sub(start), n, s.Samples[0].At, s.Samples[n-1].At)
		}
	}
	again := start.Add(50 * time.Hour)
	if s.add(again, schemas.WorkspaceSample{At: again}); len(s.Samples) != 1 || s.Step != schemas.Duration(SampleEvery) {
		t.Errorf("after a new start: %d samples, %s apart", len(s.Samples), s.Step)
	}
}

package e2e

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runwall/runwall/cmd/runwall/internal/servertest"
	"github.com/runwall/runwall/ingest/terminal"
	"github.com/runwall/runwall/schemas"
)

var (
	seekSmall  = flag.Float64("seek.small", 2, "megabytes of BenchmarkSeek's small recording")
	seekLarge  = flag.Float64("seek.large", 200, "megabytes of BenchmarkSeek's large recording")
	seekSettle = flag.Duration("seek.settle", 90*time.Second, "time for the recordings to get their keyframes, and to leave the log")
)

// seekFrameTime is the time between the events of BenchmarkSeek's recordings.
const seekFrameTime = 0.01

// BenchmarkSeek times seeks to random moments of two recordings in turn, from the request to the rebuilt
// screen. It fails if one in the large recording takes over 200 ms, or their median over twice the small one's.
func BenchmarkSeek(b *testing.B) {
	server := servertest.Start(b)
	type recording struct {
		name   string
		id     schemas.RunID
		events int
		took   []time.Duration
	}
	small, large := &recording{name: "small"}, &recording{name: "large"}
	for r, megabytes := range map[*recording]float64{small: *seekSmall, large: *seekLarge} {
		path := filepath.Join(b.TempDir(), r.name+".cast")
		r.events = writeBuildLog(b, path, int(megabytes*1e6))
		r.id = schemas.RunID(server.Must(b, "import", path))
	}
	time.Sleep(*seekSettle)
	server.Restart(b) // Nothing is left in a cache.

	random := rand.New(rand.NewPCG(1, 2))
	for b.Loop() {
		for _, r := range []*recording{small, large} {
			event, start := random.IntN(r.events), time.Now()
			screen, err := server.Client.ScreenAt(b.Context(), r.id, (float64(event)+0.5)*seekFrameTime)
			if err != nil {
				b.Fatal(err)
			}
			shown := terminal.New(screen.Cols, screen.Rows)
			shown.Feed(screen.Data)
			r.took = append(r.took, time.Since(start))
			if want := fmt.Sprintf("step %d.", event); !slices.Contains(shown.Text(), want) {
				b.Fatalf("the screen lacks %q:\n%s", want, strings.Join(shown.Text(), "\n"))
			}
		}
	}
	median := func(r *recording) time.Duration { return slices.Sorted(slices.Values(r.took))[len(r.took)/2] }
	for _, r := range []*recording{small, large} {
		b.ReportMetric(median(r).Seconds()*1000, r.name+"-median-ms")
		b.ReportMetric(slices.Max(r.took).Seconds()*1000, r.name+"-max-ms")
	}
	if slowest := slices.Max(large.took); slowest > 200*time.Millisecond || median(large) > 2*median(small) {
		b.Errorf("the large recording: median %v, slowest %v; the small one: median %v", median(large), slowest, median(small))
	}
}

// writeBuildLog writes a recording of colored lines and a progress line, and returns how many events it has.
func writeBuildLog(b *testing.B, path string, size int) (events int) {
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(3, 4))
	_, _ = out.WriteString(`{"version":2,"width":120,"height":32}` + "\n") // Flush reports the errors.
	for written := 0; written < size; events++ {
		var lines strings.Builder
		for range 1 + random.IntN(8) {
			fmt.Fprintf(&lines, `\r\u001b[K\u001b[32mok\u001b[0m example.org/service/package%d \u001b[2m%.3fs\u001b[0m build %08x\r\n`,
				random.IntN(500), random.Float64(), random.Uint32())
		}
		n, _ := fmt.Fprintf(out, `[%.2f,"o","%s\u001b[1mstep %d.\u001b[0m"]`+"\n", float64(events)*seekFrameTime, &lines, events)
		written += max(n, 1)
	}
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
	return events
}

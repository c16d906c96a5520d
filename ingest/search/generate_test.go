//go:build linux

package search_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/runwall/runwall/schemas"
)

var vocabulary = strings.Fields(`request handler cache session worker queue token user config server client error result context
	buffer stream index record schema parser router store event batch retry limit timeout socket payload account order invoice
	metric bucket snapshot cursor lease policy secret image volume cluster node shard replica backup report filter render
	widget layout theme locale upload export import migrate validate encode decode resolve connect publish consume schedule`)

// generator writes what a developer's terminal shows: tests, builds, service logs, source code,
// progress bars and typed commands. Words are drawn by Zipf's law; numbers and ids are random.
type generator struct {
	*rand.Rand
	words  *rand.Zipf
	now    time.Time
	events []schemas.Event
}

// generate returns output of about that many lines, the same for the same seed.
func generate(seed uint64, lines int, began time.Time) []schemas.Event {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 1)), now: began.Add(time.Second)}
	g.words = rand.NewZipf(g.Rand, 1.1, 4, uint64(len(vocabulary)-1))
	kinds := []func() string{g.test, g.build, g.service, g.source}
	for lines > 0 {
		g.command()
		line, left := kinds[g.IntN(len(kinds))], min(lines, 20+g.IntN(400))
		for lines -= left; left > 0; {
			// Most reads bring a line or two, and a few bring a screenful.
			n := min(left, 1+int(g.ExpFloat64()*g.ExpFloat64()*3))
			var text strings.Builder
			for range n {
				text.WriteString(line() + "\r\n")
			}
			g.write(20*time.Millisecond, text.String())
			left -= n
		}
		if g.IntN(4) == 0 {
			g.progress()
		}
	}
	return g.events
}

func (g *generator) write(meanDelay time.Duration, text string) {
	g.now = g.now.Add(time.Duration(g.ExpFloat64() * float64(meanDelay))).Truncate(time.Microsecond)
	e := out(text)
	e.At = g.now
	g.events = append(g.events, e)
}

func (g *generator) word() string { return vocabulary[g.words.Uint64()] }

func (g *generator) title() string {
	word := g.word()
	return strings.ToUpper(word[:1]) + word[1:]
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) command() {
	g.write(time.Second, "\x1b[1;32mdev@box\x1b[0m:\x1b[1;34m~/app\x1b[0m$ ")
	for _, key := range g.pick("make ", "npm run ", "git log ", "cat src/") + g.word() {
		g.write(120*time.Millisecond, string(key))
	}
	g.write(200*time.Millisecond, "\r\n")
}

func (g *generator) progress() {
	for done := range 21 {
		g.write(50*time.Millisecond, fmt.Sprintf("\r\x1b[K[%-20s] %3d%% %.1f MB/s", strings.Repeat("#", done), 5*done, 20+10*g.Float64()))
	}
	g.write(time.Millisecond, "\r\n")
}

func (g *generator) test() string {
	return fmt.Sprintf("tests/%s/test_%s.py::test_%s_%s \x1b[32mPASSED\x1b[0m (%.2fs)", g.word(), g.word(), g.word(), g.word(), g.ExpFloat64()/10)
}

func (g *generator) build() string {
	return fmt.Sprintf("\x1b[1m\x1b[32m   Compiling\x1b[0m %s-%s v%d.%d.%d", g.word(), g.word(), g.IntN(3), g.IntN(20), g.IntN(10))
}

func (g *generator) service() string {
	return fmt.Sprintf("%s \x1b[36mINFO\x1b[0m %s /api/v1/%s/%s status=%s duration=%dms request_id=%08x",
		g.now.Format("2006-01-02T15:04:05.000Z"), g.pick("GET", "GET", "POST"), g.word(), g.word(),
		g.pick("200", "200", "200", "204", "404"), int(g.ExpFloat64()*30), g.Uint32())
}

func (g *generator) source() string {
	indent := strings.Repeat("    ", 1+g.IntN(3))
	switch g.IntN(4) {
	case 0:
		return fmt.Sprintf("%s// The %s of each %s is kept in the %s %s.", indent, g.word(), g.word(), g.word(), g.word())
	case 1:
		return fmt.Sprintf("%sif (!%s.has%s()) {", indent, g.word(), g.title())
	case 2:
		return fmt.Sprintf("%sconst %s = await this.%s.get%s(%s);", indent, g.word(), g.word(), g.title(), g.word())
	}
	return indent + "}"
}

//go:build linux

package faulttest

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/runwall/runwall/cmd/runwall/internal/servertest"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/client"
)

var (
	kills = flag.Int("kills", 5, "how often the server is killed")
	seed  = flag.Uint64("seed", 1, "the seed of the moments at which it is killed")
)

// agent speaks Claude Code's format. Each turn takes 1,000 tokens and a cent, and calls a tool that notes its number.
const agent = `echo '{"type":"system","subtype":"init","session_id":"s","model":"claude-sonnet-4-5"}'
i=0; until [ $i -gt 0 ] && [ -e /gates/finish ]; do i=$((i+1))
	printf '{"type":"assistant","session_id":"s","message":{"id":"m%d","content":[{"type":"tool_use","id":"t%d","name":"note","input":{}}],"usage":{"input_tokens":1000}}}\n' $i $i
	runwall-guest tool -- sh -c "echo $i >>calls; echo $i" >>answers || exit
	sleep 1
done
printf '{"type":"result","subtype":"success","session_id":"s","total_cost_usd":%de-2}\n' $i
cat calls answers >&2`

const mission = `steps:
  - {name: a, command: [sh, -c, "echo a >>log"]}
  - {name: b, needs: [a], command: [sh, -c, "echo b >>log"]}
  - {name: c, needs: [b], command: [cat, log]}
`

func TestRandomKillsLoseAndRepeatNothing(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(*seed, 0))
	r := newRig(t)
	r.Start(t)
	calling := r.run(agent, "--code-execution")
	reported, endReport := r.report()
	counters := []schemas.RunID{r.run(counter), r.run(counter), reported}
	missionFile := writeFile(t, "mission.yaml", []byte(mission))
	r.WaitForText(t, counters[0], "counted") // However quickly the kills come, they meet a run that is printing.

	var missions []string
	for i := range *kills {
		switch i % 4 { // so that kills also meet runs that are starting and ending
		case 0:
			missions = append(missions, r.Must(t, "mission", "start", missionFile))
		case 2:
			counters = append(counters, r.run("seq -f 'counted %.0f.' 100; echo 100"))
		}
		// Short lives are the likelier, and the longest let the archiver work.
		time.Sleep(time.Duration(math.Pow(random.Float64(), 3) * float64(2500*time.Millisecond)))
		r.Kill(t)
		if i%5 == 4 {
			r.killWhileStarting(time.Duration(random.Int64N(int64(time.Second))))
		}
		r.Start(t)
	}
	endReport()
	r.finish()
	r.wantCounted(counters...)
	r.wantMissionsDone(missions)
	turns := r.wantEachCallOnce(calling)
	r.wantSpend(1+turns+len(counters)+3*len(missions), turns)
	t.Logf("%d kills with seed %d: %d tool calls, %d missions", *kills, *seed, turns, len(missions))
}

func (r *rig) wantMissionsDone(missions []string) {
	t := r.t
	for _, id := range missions {
		r.Must(t, "mission", "wait", id)
		last := servertest.JSON[schemas.Mission](t, r.User, "mission", "show", id).Steps[2].Attempts[0].Run
		if log := r.Must(t, "tail", string(last)); log != "a\nb" {
			t.Errorf("the steps of mission %s wrote %q", id, log)
		}
	}
}

func (r *rig) killWhileStarting(after time.Duration) {
	serve := r.Command(r.t, append([]string{"serve", "--data", r.Data, "--listen", strings.TrimPrefix(r.URL, "http://")}, r.Flags...)...)
	must(r.t, serve.Start())
	time.Sleep(after)
	must(r.t, serve.Process.Kill())
	if _ = serve.Wait(); serve.ProcessState.Exited() {
		r.t.Fatalf("the server did not start: %s", serve.ProcessState)
	}
}

// report is a counter outside, which repeats each request under its key until it is answered.
func (r *rig) report() (id schemas.RunID, end func()) {
	ctx := r.t.Context()
	run, err := r.Client.Dispatch(ctx, schemas.RunSpec{External: true, Name: "reported"})
	must(r.t, err)
	send := func(text string, more ...schemas.ReportLine) {
		for {
			_, err := r.Client.Report(ctx, run.ID, text, append([]schemas.ReportLine{{Type: schemas.EventOutput, Text: new(text + "\n")}}, more...)...)
			if time.Sleep(20 * time.Millisecond); ctx.Err() != nil || err == nil {
				return
			} else if !client.Temporary(err) {
				r.t.Errorf("report %q: %v", text, err)
				return
			}
		}
	}
	var reporter conc.WaitGroup
	r.t.Cleanup(reporter.Wait)
	ending := make(chan struct{})
	reporter.Go(func() {
		for n := 1; ctx.Err() == nil; n++ {
			send(fmt.Sprintf("counted %d.", n))
			select {
			case <-ending:
				send(fmt.Sprint(n), schemas.ReportLine{Type: schemas.EventEnd, ExitCode: new(0)})
				return
			default:
			}
		}
	})
	return r.watch(run.ID), func() { close(ending) }
}

// wantEachCallOnce checks a finished agent, and returns how many turns it took.
func (r *rig) wantEachCallOnce(id schemas.RunID) int {
	run, notes := r.Wait(r.t, id), r.printed(id, schemas.StreamStderr)
	n, links := strings.Count(notes, "\n")/2, 0
	if notes != strings.Repeat(numbered("%d", n), 2) || n == 0 {
		r.t.Errorf("the tools noted, and then answered:\n%s", notes)
	}
	for _, e := range *r.seen[id] {
		if e.Type == schemas.EventToolRun {
			links++
		}
	}
	if run.Turns != n || run.ToolCalls != n || links != n {
		r.t.Errorf("got %d turns, %d tool calls and %d links to their runs, want %d of each", run.Turns, run.ToolCalls, links, n)
	}
	return n
}

func (r *rig) wantSpend(runs, turns int) {
	var total schemas.SpendTotals
	servertest.Eventually(r.t, fmt.Sprint("spend counts ", runs, " runs"), func() bool {
		total = servertest.JSON[schemas.Spend](r.t, r.User, "spend").Total
		return total.Runs >= int64(runs)
	})
	if total.Runs != int64(runs) || total.Failed != 0 || total.Tokens.Input != int64(1000*turns) || total.CostUSD == nil || *total.CostUSD != float64(turns)/100 {
		r.t.Errorf("want %d runs, and the tokens and cost of %d turns; got\n%s", runs, turns, r.Must(r.t, "spend"))
	}
}

//go:build linux

package main

import (
	"errors"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/runwall/runwall/cmd/bench/internal/proc"
)

// usage is what a process used while some work was done.
type usage struct {
	cpu, elapsed time.Duration
	// memory is the mean over that time, in bytes.
	memory float64
}

// share is the CPU time in hundredths of a core.
func (u usage) share() float64 { return 100 * u.cpu.Seconds() / u.elapsed.Seconds() }

// meter does work, and returns what each process used meanwhile.
func meter(work func() error, processes ...proc.ID) (used []usage, err error) {
	used = make([]usage, len(processes))
	addCPU := func(sign time.Duration) {
		for i, p := range processes {
			spent, failed := p.CPU()
			used[i].cpu, err = used[i].cpu+sign*spent, errors.Join(err, failed)
		}
	}
	addCPU(-1)
	began, done, readings := time.Now(), make(chan struct{}), 0.0
	var sampler conc.WaitGroup
	sampler.Go(func() {
		for tick := time.Tick(100 * time.Millisecond); ; {
			readings++
			for i, p := range processes {
				memory, _ := p.Memory() // if the process has gone, addCPU says so
				used[i].memory += memory
			}
			select {
			case <-tick:
			case <-done:
				return
			}
		}
	})
	err = errors.Join(err, work())
	close(done)
	sampler.Wait()
	addCPU(+1)
	for i := range used {
		used[i].elapsed, used[i].memory = time.Since(began), used[i].memory/readings
	}
	return used, err
}

package load

import "time"

const delayStep = 100 * time.Microsecond

// Delays counts deliveries by their time from publisher to viewer. The last step holds all beyond it.
type Delays struct {
	Count int
	steps [30 * time.Second / delayStep]int32
}

func (d *Delays) add(delay time.Duration) {
	d.Count++
	d.steps[min(int(delay/delayStep), len(d.steps)-1)]++
}

// P99 returns the delay that 99 of 100 deliveries stayed within.
func (d *Delays) P99() time.Duration {
	step := 0
	for within := 0; within*100 < d.Count*99; step++ {
		within += int(d.steps[step])
	}
	return time.Duration(step) * delayStep
}

//go:build linux

package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

// samples holds each round's value of a figure, under the figure's name in the table.
type samples map[string][]float64

func (s samples) add(figure string, value float64) { s[figure] = append(s[figure], value) }

// median is NaN for a figure that no round could measure.
func (s samples) median(figure string) float64 {
	sorted := slices.Sorted(slices.Values(s[figure]))
	if len(sorted) == 0 {
		return math.NaN()
	}
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

func (s samples) row(figure string) row {
	r := row{figure: figure, value: s.median(figure)}
	if values := s[figure]; len(values) > 1 {
		r.spread = number(slices.Min(values)) + " to " + number(slices.Max(values))
	}
	return r
}

// ratio is the row of one median over another.
func (s samples) ratio(figure, over, under string) row {
	return row{figure: figure, value: s.median(over) / s.median(under)}
}

type row struct {
	figure         string
	value          float64
	spread, target string
	met            bool
}

func (r row) atLeast(bound float64) row {
	r.target, r.met = fmt.Sprint("≥ ", bound), r.value >= bound
	return r
}

func (r row) atMost(bound float64) row {
	r.target, r.met = fmt.Sprint("≤ ", bound), r.value <= bound
	return r
}

func (r row) String() string {
	verdict := ""
	if r.met {
		verdict = "yes"
	} else if r.target != "" {
		verdict = "**no**"
	}
	return fmt.Sprintf("%s | %s | %s | %s | %s", r.figure, number(r.value), r.spread, r.target, verdict)
}

// number writes about three digits that matter.
func number(value float64) string {
	switch size := math.Abs(value); {
	case math.IsNaN(value):
		return "–"
	case size >= 10_000:
		return strconv.FormatFloat(value/1000, 'f', 0, 64) + "k"
	case size >= 100 || value == math.Trunc(value):
		return strconv.FormatFloat(value, 'f', 0, 64)
	case size >= 10:
		return strconv.FormatFloat(value, 'f', 1, 64)
	}
	return strconv.FormatFloat(value, 'f', 2, 64)
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

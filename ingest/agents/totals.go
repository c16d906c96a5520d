package agents

import (
	"math"

	"github.com/tidwall/gjson"

	"github.com/runwall/runwall/ingest/prices"
	"github.com/runwall/runwall/schemas"
)

// Totals is what a run, or a part of it, has used.
type Totals struct {
	Turns  int            `json:"turns,omitzero"`
	Tokens schemas.Tokens `json:"tokens,omitzero"`
	// Cost means nothing without a Source.
	Cost   float64            `json:"cost,omitzero"`
	Source schemas.CostSource `json:"source,omitzero"`
	// Unpriced says that Cost leaves out tokens whose price is unknown.
	Unpriced bool  `json:"unpriced,omitzero"`
	TimeMS   int64 `json:"time_ms,omitzero"`
	Timed    bool  `json:"timed,omitzero"`
}

// Estimate returns the totals of a model's usage at the table's prices.
func Estimate(table *prices.Table, model string, usage prices.Usage) Totals {
	if cost, ok := table.Cost(model, usage); ok {
		return Totals{Tokens: usage.Tokens, Cost: cost, Source: schemas.CostEstimated}
	}
	return Totals{Tokens: usage.Tokens, Unpriced: usage.Tokens != schemas.Tokens{}}
}

// Plus returns the sum of t and u.
func (t Totals) Plus(u Totals) Totals {
	t.Turns, t.Tokens, t.Cost, t.TimeMS = t.Turns+u.Turns, t.Tokens.Plus(u.Tokens), t.Cost+u.Cost, t.TimeMS+u.TimeMS
	t.Unpriced, t.Timed = t.Unpriced || u.Unpriced, t.Timed || u.Timed
	if t.Source == "" || u.Source == schemas.CostEstimated {
		t.Source = u.Source
	}
	return t
}

// Event returns the usage event that states the totals. A cost that leaves anything out is unknown.
func (t Totals) Event() schemas.Event {
	e := schemas.Event{Type: schemas.EventUsage, Turns: t.Turns, Tokens: &t.Tokens}
	if t.Source != "" && !t.Unpriced {
		e.CostUSD, e.CostSource = new(math.Round(t.Cost*1e10)/1e10), t.Source // without the noise of adding floats
	}
	if t.Timed {
		e.AgentTimeMS = &t.TimeMS
	}
	return e
}

// report replaces the cost with the agent's own, if that is a sum of money.
func (t *Totals) report(cost gjson.Result) {
	if cost.Type == gjson.Number && cost.Num >= 0 && cost.Num <= maxCount {
		t.Cost, t.Source, t.Unpriced = cost.Num, schemas.CostReported, false
	}
}

func (t *Totals) addTime(milliseconds gjson.Result) {
	if milliseconds.Type == gjson.Number {
		t.TimeMS, t.Timed = t.TimeMS+count(milliseconds), true
	}
}

// maxCount bounds each figure in a line, far below where a sum could overflow.
const maxCount = 1e12

func count(value gjson.Result) int64 {
	if n := value.Float(); n > 0 {
		return int64(min(n, maxCount))
	}
	return 0
}

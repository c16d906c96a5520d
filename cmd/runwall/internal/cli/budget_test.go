package cli

import "testing"

func TestABudgetIsDollarsAboveZero(t *testing.T) {
	for text, want := range map[string]dollars{"5": 5, "$12.50": 12.5, "0": 0, "-1": 0, "NaN": 0, "Inf": 0, "five": 0, "": 0} {
		var got dollars
		if err := got.Set(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("%q: got %v (%v), want %v", text, got, err, want)
		}
	}
}

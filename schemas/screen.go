package schemas

import "time"

// Screen is a run's terminal as it stood after event Seq. A terminal of its size that plays Data,
// and then the events after Seq, shows exactly what it would have shown had it played them all.
type Screen struct {
	// Seq is 0 for the empty screen before the first event.
	Seq Cursor    `json:"seq"`
	At  time.Time `json:"at"`
	// Cols and Rows are the size of the screen at that point.
	Cols int `json:"cols"`
	Rows int `json:"rows"`
	// Data is escape sequences that rebuild the whole terminal.
	Data []byte `json:"data"`
	// Approximate says that Data was drawn from the latest output alone, because the keyframes are far behind.
	Approximate bool `json:"approximate,omitzero"`
}

package schemas

import "slices"

// Need is a way in which a run needs a person.
type Need string

// The needs.
const (
	NeedStuck     Need = "stuck"
	NeedLooping   Need = "looping"
	NeedAtTheWall Need = "at_the_wall"
	NeedWaiting   Need = "waiting"
)

// Attention marks a run that needs a person.
type Attention struct {
	Need Need `json:"need"`
	// Why is empty in the event that clears the mark.
	Why string `json:"why,omitzero"`
}

// applyAttention leaves the old list as it is: copies of the summary share it.
func (r *Run) applyAttention(mark Attention) {
	r.Attention = slices.DeleteFunc(slices.Clone(r.Attention), func(old Attention) bool { return old.Need == mark.Need })
	if mark.Why != "" {
		r.Attention = append(r.Attention, mark)
	}
}

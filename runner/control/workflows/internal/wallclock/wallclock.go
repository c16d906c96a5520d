// Package wallclock turns what a zone's clocks read into instants. A reading is a time.Time in UTC whose
// fields are those on the clock, so arithmetic on readings never meets daylight saving.
package wallclock

import (
	"time"
	_ "time/tzdata" // A server without a zone database must still know its users' zones.

	"github.com/runwall/runwall/schemas"
)

// reach is more than any offset from UTC, and less than half the time between two changes of one.
const reach = 24 * time.Hour

// Zone returns how far its clocks are ahead of UTC at an instant.
type Zone func(time.Time) time.Duration

// Load returns the zone of an IANA name, and UTC for "".
func Load(name string) (Zone, error) {
	location, err := time.LoadLocation(name)
	if err != nil || name == "Local" || name == "localtime" { // Those would differ from one server to the next.
		return nil, schemas.Invalidf("unknown time zone %.80q: give a name such as Europe/Berlin or UTC", name)
	}
	return func(at time.Time) time.Duration {
		_, seconds := at.In(location).Zone()
		return time.Duration(seconds) * time.Second
	}, nil
}

// Reading returns what the clocks read at an instant.
func (z Zone) Reading(at time.Time) time.Time { return at.UTC().Add(z(at)) }

// Shift returns by how much the clocks are changed within a day of an instant, which is nearly always 0.
func (z Zone) Shift(at time.Time) time.Duration { return (z(at.Add(reach)) - z(at.Add(-reach))).Abs() }

// Instants returns when the clocks show a reading: once, twice as they go back, or never as they go forward.
func (z Zone) Instants(reading time.Time) (instants []time.Time) {
	for _, offset := range []time.Duration{z(reading.Add(-reach)), z(reading.Add(reach))} {
		if at := reading.Add(-offset); z(at) == offset && (instants == nil || !at.Equal(instants[0])) {
			instants = append(instants, at)
		}
	}
	return instants
}

// Instant returns the one instant that a reading means, by RFC 5545: the first of two, and for one that is
// jumped over, when it would have come. So 02:30 becomes 03:30 on the night that has none.
func (z Zone) Instant(reading time.Time) time.Time {
	if instants := z.Instants(reading); instants != nil {
		return instants[0]
	}
	return reading.Add(-z(reading.Add(-reach)))
}

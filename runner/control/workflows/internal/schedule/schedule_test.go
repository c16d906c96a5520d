package schedule

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/runwall/runwall/schemas"
)

func TestWhenAScheduleIsDue(t *testing.T) {
	const layout = "2006-01-02T15:04"
	for name, c := range map[string]struct{ cron, zone, after, want string }{
		"weekdays":                          {"0 9 * * mon-fri", "Asia/Kolkata", "2027-01-01T03:30", "2027-01-04T03:30 2027-01-05T03:30"},
		"Sunday as 7":                       {"0 0 * * 7", "", "2027-01-01T00:00", "2027-01-03T00:00"},
		"a day or a weekday, as in crontab": {"0 0 5 * sun", "", "2027-01-01T00:00", "2027-01-03T00:00 2027-01-05T00:00 2027-01-10T00:00"},
		"the last of the month":             {"0 0 L * *", "", "2028-02-01T00:00", "2028-02-29T00:00 2028-03-31T00:00"},
		"a leap day":                        {"0 0 29 2 *", "", "2096-03-01T00:00", "2104-02-29T00:00"},
		"a name":                            {" @daily\n", "Asia/Tokyo", "2027-01-01T00:00", "2027-01-01T15:00"},
		"a time that is skipped":            {"30 2 * * *", "Europe/Berlin", "2027-03-27T00:00", "2027-03-27T01:30 2027-03-28T01:30 2027-03-29T00:30"},
		"a skipped time after a later one":  {"15,45 2,3 * * *", "Europe/Berlin", "2027-03-28T00:00", "2027-03-28T01:15 2027-03-28T01:45 2027-03-29T00:15"},
		"a time that comes twice":           {"30 1 * * *", "America/New_York", "2027-11-06T12:00", "2027-11-07T05:30 2027-11-08T06:30"},
		"from within the second of the two": {"30 1 * * *", "America/New_York", "2027-11-07T06:10", "2027-11-08T06:30"},
		"hourly as the clocks go back":      {"30 * * * *", "America/New_York", "2027-11-07T04:45", "2027-11-07T05:30 2027-11-07T06:30 2027-11-07T07:30"},
		"hourly as they go forward":         {"30 * * * *", "America/New_York", "2027-03-14T06:00", "2027-03-14T06:30 2027-03-14T07:30 2027-03-14T08:30"},
		"a midnight that is skipped":        {"@daily", "America/Havana", "2027-03-13T06:00", "2027-03-14T05:00 2027-03-15T04:00"},
		"a change by half an hour":          {"15 2 * * *", "Australia/Lord_Howe", "2027-10-02T00:00", "2027-10-02T15:45 2027-10-03T15:15"},
	} {
		s, err := Parse(c.cron, c.zone)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		at, _ := time.Parse(layout, c.after)
		var got []string
		for range strings.Fields(c.want) {
			at = s.Next(at)
			got = append(got, at.Format(layout))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestADailyScheduleFiresOnceOnEachDayOfAYear(t *testing.T) {
	zones := []string{"Europe/London", "America/Santiago", "Australia/Lord_Howe", "Africa/Casablanca", "Antarctica/Troll", "Pacific/Chatham"}
	rapid.Check(t, func(t *rapid.T) {
		clock := time.Date(2028, 1, 1, rapid.IntRange(0, 4).Draw(t, "hour"), rapid.IntRange(0, 59).Draw(t, "minute"), 0, 0, time.UTC)
		s, err := Parse(clock.Format("4 15 * * *"), rapid.SampledFrom(zones).Draw(t, "zone"))
		if err != nil {
			t.Fatal(err)
		}
		at := s.zone.Instant(clock)
		for day := 2; day <= 366; day++ {
			if at = s.Next(at); s.zone.Reading(at).YearDay() != day {
				t.Fatalf("firing %d is at %s", day, s.zone.Reading(at))
			}
		}
	})
}

func TestABadScheduleIsRefusedWithItsCause(t *testing.T) {
	for _, c := range [][3]string{
		{"", "", "needs a minute"}, {"0 9 * *", "", "fields"}, {"61 * * * *", "", "61"}, {"0 0 30 2 *", "", "never comes"},
		{"* * * * * *", "", "once a minute"}, {"@every 5m", "", "no time of day"}, {"CRON_TZ=UTC 0 0 * * *", "", "as the zone"},
		{"@daily", "Berlin", "unknown time zone"}, {"@daily", "Local", "unknown time zone"},
	} {
		if _, err := Parse(c[0], c[1]); schemas.StatusOf(err) == 0 || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q in %q: got %v, want %q", c[0], c[1], err, c[2])
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("*/5 1-3 L jan,feb fri#2", int64(1_800_000_000))
	f.Fuzz(func(t *testing.T, expression string, seconds int64) {
		if s, err := Parse(expression, "Europe/Berlin"); err == nil {
			after := time.Unix(seconds%4_000_000_000, 0)
			if next := s.Next(after); !next.IsZero() && !next.After(after) {
				t.Fatalf("after %s comes %s", after, next)
			}
		}
	})
}

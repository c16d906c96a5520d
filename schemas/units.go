package schemas

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// ByteSize is a number of bytes. It is written as a number, and also read from text such as "256MiB".
type ByteSize int64

// Binary units of ByteSize.
const (
	KiB ByteSize = 1 << (10 * (iota + 1))
	MiB
	GiB
	TiB
)

// A bare k, m, g or t is binary, as it is for docker and ulimit.
var byteUnits = map[string]ByteSize{
	"": 1, "b": 1,
	"k": KiB, "ki": KiB, "kib": KiB, "kb": 1e3,
	"m": MiB, "mi": MiB, "mib": MiB, "mb": 1e6,
	"g": GiB, "gi": GiB, "gib": GiB, "gb": 1e9,
	"t": TiB, "ti": TiB, "tib": TiB, "tb": 1e12,
}

// UnmarshalText reads a size such as "512MiB", "2g" or "1.5 GB".
func (b *ByteSize) UnmarshalText(text []byte) error {
	s := strings.TrimSpace(string(text))
	suffix := strings.TrimLeft(s, "0123456789.")
	n, err := strconv.ParseFloat(s[:len(s)-len(suffix)], 64)
	unit, known := byteUnits[strings.ToLower(strings.TrimSpace(suffix))]
	if err != nil || !known || n*float64(unit) > 1<<53 {
		return Invalidf("%.40q is not a size: write one such as 256MiB or 2GiB", s)
	}
	*b = ByteSize(math.Round(n * float64(unit)))
	return nil
}

// UnmarshalJSON reads a number of bytes, or a string as UnmarshalText does.
func (b *ByteSize) UnmarshalJSON(data []byte) error { return unmarshalScalar(data, b.UnmarshalText) }

// String gives the size in the largest binary unit that it fills, to a tenth.
func (b ByteSize) String() string {
	for i, unit := range []ByteSize{TiB, GiB, MiB, KiB} {
		if b >= unit {
			return strconv.FormatFloat(math.Round(10*float64(b)/float64(unit))/10, 'f', -1, 64) + "TGMK"[i:i+1] + "iB"
		}
	}
	return strconv.FormatInt(int64(b), 10) + "B"
}

// Duration is a length of time. It is written as text such as "1h30m", and also read from a number of seconds.
type Duration time.Duration

// UnmarshalText reads Go's form of a duration, a number of days such as "7d", or a number of seconds.
func (d *Duration) UnmarshalText(text []byte) error {
	s := strings.TrimSpace(string(text))
	number, days := strings.CutSuffix(s, "d")
	parsed, err := time.ParseDuration(s)
	if err != nil && strings.Trim(number, "0123456789.") == "" {
		parsed, err = time.ParseDuration(number + "s")
	}
	const secondsPerDay = 24 * 60 * 60
	if err != nil || parsed < 0 || days && parsed > math.MaxInt64/secondsPerDay {
		return Invalidf("%.40q is not a duration: write one such as 90s, 2h30m or 7d", s)
	}
	if days {
		parsed *= secondsPerDay
	}
	*d = Duration(parsed)
	return nil
}

// UnmarshalJSON reads a number of seconds, or a string as UnmarshalText does.
func (d *Duration) UnmarshalJSON(data []byte) error { return unmarshalScalar(data, d.UnmarshalText) }

// MarshalText writes the duration as String does.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// String is Go's form without its trailing zeros: "24h", not "24h0m0s".
func (d Duration) String() string {
	s := time.Duration(d).String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

func unmarshalScalar(data []byte, parse func([]byte) error) error {
	if string(data) == "null" {
		return nil
	}
	return parse([]byte(strings.Trim(string(data), `"`)))
}

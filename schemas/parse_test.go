package schemas_test

import (
	"encoding/json/v2"
	"math/rand/v2"
	"net/url"
	"reflect"
	"testing"
	"time"

	"github.com/runwall/runwall/schemas"
)

func TestCursorsAreDigitsAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		want := schemas.Cursor(random.Int64() >> random.IntN(63))
		if got, err := schemas.ParseCursor(want.String()); got != want || err != nil {
			t.Fatalf("got %d, %v; want %d", got, err, want)
		}
	}
	for _, bad := range []string{"", "-1", "+1", "1.0", "1e3", "0x10", "1_000", " 1", "٣", "9223372036854775808"} {
		if _, err := schemas.ParseCursor(bad); schemas.StatusOf(err) != 400 {
			t.Errorf("%q: got %v, want a 400", bad, err)
		}
	}
}

func TestLimitsAreReadAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]schemas.Limits{
		`{"memory":"256MiB"}`:  {Memory: 256 << 20},
		`{"memory":"1.5 gb"}`:  {Memory: 1_500_000_000},
		`{"memory":"2g"}`:      {Memory: 2 << 30},
		`{"disk":4096}`:        {Disk: 4096},
		`{"disk":null}`:        {},
		`{"timeout":"1h30m"}`:  {Timeout: schemas.Duration(90 * time.Minute)},
		`{"timeout":"1.5d"}`:   {Timeout: schemas.Duration(36 * time.Hour)},
		`{"timeout":0.25}`:     {Timeout: schemas.Duration(250 * time.Millisecond)},
		`{"timeout":"  45 " }`: {Timeout: schemas.Duration(45 * time.Second)},
	} {
		var got schemas.Limits
		if err := json.Unmarshal([]byte(text), &got); err != nil || got != want {
			t.Errorf("%s: got %+v, %v; want %+v", text, got, err, want)
		}
	}
	for _, bad := range []string{
		`{"memory":"lots"}`, `{"memory":-1}`, `{"memory":"1,5GiB"}`, `{"memory":"99999999TiB"}`, `{"memory":true}`,
		`{"timeout":"-5s"}`, `{"timeout":"d"}`, `{"timeout":""}`, `{"timeout":"9999999d"}`, `{"timeout":"soon"}`,
	} {
		if err := json.Unmarshal([]byte(bad), new(schemas.Limits)); schemas.StatusOf(err) != 400 {
			t.Errorf("%s: got %v, want a 400", bad, err)
		}
	}
}

func FuzzUnits(f *testing.F) {
	for _, seed := range []string{"256MiB", "1.5 gb", "24h", "10m", "7d", "0", ".", "1h0m0.5s"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var size schemas.ByteSize
		if size.UnmarshalText([]byte(text)) == nil && size < 0 {
			t.Errorf("%q is %d bytes", text, size)
		}
		var first, second schemas.Duration
		if first.UnmarshalText([]byte(text)) == nil {
			if err := second.UnmarshalText([]byte(first.String())); err != nil || second != first {
				t.Errorf("%q is %s, which reads back as %s, %v", text, first, second, err)
			}
		}
	})
}

func FuzzRunFilterSurvivesItsQuery(f *testing.F) {
	f.Add("status=failed,stopped&kind=tool&label=a%3Db%3Dc&since=2h&until=2026-01-01&text=x&mission=0123abcd")
	f.Fuzz(func(t *testing.T, query string) {
		values, _ := url.ParseQuery(query)
		first, err := schemas.ParseRunFilter(values, epoch)
		if err != nil {
			return
		}
		second, err := schemas.ParseRunFilter(first.Query(), epoch)
		for _, filter := range []*schemas.RunFilter{&first, &second} {
			filter.Since, filter.Until = filter.Since.UTC(), filter.Until.UTC()
		}
		if err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("%+v came back as %+v, %v", first, second, err)
		}
	})
}

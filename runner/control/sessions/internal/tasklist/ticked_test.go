package tasklist

import (
	"strings"
	"testing"
)

func TestOnlyAnOpenTaskThatIsDoneNowWasTicked(t *testing.T) {
	const before = "- [ ] a\n- [x] b\n- [ ] twin\n- [ ] twin\n"
	for after, want := range map[string]string{
		before:                                   "",
		"- [x] b\r\n- [X] twin\r\n* [x] a\r\n":   "twin a",
		"- [ ] a\n- [x] twin\n- [ ] twin\n":      "twin",
		"- [x] twin\n- [x] twin\n- [x] twin\n":   "twin twin",
		"- [ ] b\n- [x] a, reworded\n- [x] new":  "",
		before + "- [x] a\n```\n- [x] twin\n```": "",
	} {
		if got := strings.Join(Ticked(before, after), " "); got != want {
			t.Errorf("%q: got %q, want %q", after, got, want)
		}
	}
}

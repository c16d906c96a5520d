package cli

import (
	"errors"
	"strings"
	"testing"
)

func TestAnErrorCannotSteerTheTerminal(t *testing.T) {
	var out strings.Builder
	status := fail(&out, errors.New("no \x1b[2Jfile\nnamed so"))
	if want := "runwall: no \ufffd[2Jfile\nnamed so\n"; status != 1 || out.String() != want {
		t.Errorf("got %d and %q, want 1 and %q", status, &out, want)
	}
}

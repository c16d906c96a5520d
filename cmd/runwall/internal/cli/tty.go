package cli

import (
	"io"
	"os"

	"golang.org/x/term"
)

// terminalSize reports the size of the terminal that out is, if it is one that takes escape sequences.
func terminalSize(out io.Writer) (cols, rows int, ok bool) {
	file, isFile := out.(*os.File)
	if !isFile || os.Getenv("TERM") == "dumb" {
		return 0, 0, false
	}
	cols, rows, err := term.GetSize(int(file.Fd()))
	if cols == 0 || rows == 0 { // A serial line has no size.
		cols, rows = 80, 24
	}
	return cols, rows, err == nil
}

// takesColour reports whether Runwall may colour what it writes to out.
func takesColour(out io.Writer) bool {
	_, _, isTerminal := terminalSize(out)
	return isTerminal && os.Getenv("NO_COLOR") == ""
}

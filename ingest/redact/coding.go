package redact

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// coding is a way to spell a text: perhaps escaped for a URL, and then quoted as JSON some number of times.
type coding struct {
	percent bool
	quoted  int
}

// codings begins with the plain one. A tool's JSON inside an agent's is quoted twice.
var codings = []coding{{false, 0}, {false, 1}, {false, 2}, {true, 0}, {true, 1}}

// wide is added to a character that was spelt as a whole, to tell it from a single byte.
const wide = 0x100

// read returns the first byte or wide character that input spells, and the size of its spelling:
// 0 if input ends before that is known.
func (c coding) read(input []byte) (char rune, size int) {
	if len(input) == 0 {
		return 0, 0
	}
	switch {
	case c.percent:
		inner := coding{quoted: c.quoted}
		if char, size = inner.read(input); char != '%' {
			return char, size
		}
		value, n := inner.readHex(input[size:], 2)
		return settle(char, size, value, n)
	case c.quoted > 0:
		inner := coding{quoted: c.quoted - 1}
		if char, size = inner.read(input); char != '\\' {
			return char, size
		}
		value, n := inner.readEscape(input[size:])
		if utf16.IsSurrogate(value) {
			value, n = inner.readSecondHalf(input[size:], value, n)
		}
		if value >= utf8.RuneSelf {
			value += wide
		}
		return settle(char, size, value, n)
	}
	return rune(input[0]), 1
}

// malformed is the value of an escape that is none.
const malformed = -1

// settle chooses between a sign that may begin an escape, and the value that follows it.
func settle(sign rune, signSize int, value rune, valueSize int) (rune, int) {
	switch {
	case value == malformed:
		return sign, signSize
	case valueSize == 0:
		return 0, 0
	}
	return value, signSize + valueSize
}

// readEscape reads what follows a backslash.
func (c coding) readEscape(input []byte) (rune, int) {
	letter, size := c.read(input)
	if size == 0 {
		return 0, 0
	}
	if i := strings.IndexRune(`"\/bfnrt`, letter); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), size
	}
	if letter != 'u' {
		return malformed, 0
	}
	value, n := c.readHex(input[size:], 4)
	if n == 0 {
		return value, 0
	}
	return value, size + n
}

// readSecondHalf completes a surrogate pair, whose first half takes up size bytes of input.
func (c coding) readSecondHalf(input []byte, first rune, size int) (rune, int) {
	sign, signSize := c.read(input[size:])
	if signSize == 0 {
		return 0, 0
	}
	if sign != '\\' {
		return malformed, 0
	}
	second, n := c.readEscape(input[size+signSize:])
	if n == 0 {
		return second, 0
	}
	return utf16.DecodeRune(first, second), size + signSize + n
}

func (c coding) readHex(input []byte, digits int) (value rune, size int) {
	for range digits {
		char, n := c.read(input[size:])
		if n == 0 {
			return 0, 0
		}
		i := strings.IndexRune("0123456789abcdefABCDEF", char)
		if i < 0 {
			return malformed, 0
		}
		if i > 0xf {
			i -= 6
		}
		value, size = value<<4|rune(i), size+n
	}
	return value, size
}

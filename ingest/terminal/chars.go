package terminal

import (
	"sort"
	"strings"
)

// widthStep gives the width of the characters from first up to the next step.
type widthStep struct {
	first rune
	width int8
}

// widthOf returns how many columns a printable character takes: 0, 1 or 2.
func widthOf(r rune) int {
	if r < 0x300 && r != 0xad {
		return 1
	}
	next := sort.Search(len(widthSteps), func(i int) bool { return widthSteps[i].first > r })
	return int(widthSteps[next-1].width)
}

// charset is the final byte of the sequence that designates a character set. Zero is ASCII.
type charset byte

const ascii charset = 0

// substitution replaces each byte of from by the character at the same place in to.
type substitution struct {
	from string
	to   []rune
}

var substitutions = map[charset]substitution{
	'0': {"`abcdefghijklmnopqrstuvwxyz{|}~", []rune("◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")},
	'A': {"#", []rune("£")},
	'4': {`#@[\]{|}~`, []rune("£¾i½|¨f¼´")},
	'5': {"[\\]^`{|}~", []rune("ÄÖÅÜéäöåü")},
	'R': {`#@[\]{|}~`, []rune("£à°ç§éùè¨")},
	'Q': {"@[\\]^`{|}~", []rune("àâçêîôéùèû")},
	'K': {`@[\]{|}~`, []rune("§ÄÖÜäöüß")},
	'Y': {"#@[\\]`{|}~", []rune("£§°çéùàòèì")},
	'6': {"@[\\]^`{|}~", []rune("ÄÆØÅÜäæøåü")},
	'Z': {`#@[\]{|}`, []rune("£§¡Ñ¿°ñç")},
	'7': {"@[\\]^`{|}~", []rune("ÉÄÖÅÜéäöåü")},
	'=': {"#@[\\]^_`{|}~", []rune("ùàéçêîèôäöüû")},
}

func charsetNamed(final byte) (set charset, known bool) {
	switch final {
	case 'B':
		return ascii, true
	case 'C':
		return '5', true
	case 'E':
		return '6', true
	case 'H':
		return '7', true
	}
	_, known = substitutions[charset(final)]
	return charset(final), known
}

func (c charset) final() byte {
	if c == ascii {
		return 'B'
	}
	return byte(c)
}

// show returns the character that is drawn for r.
func (c charset) show(r rune) rune {
	if c != ascii && r < 0x7f {
		s := substitutions[c]
		if i := strings.IndexRune(s.from, r); i >= 0 {
			return s.to[i]
		}
	}
	return r
}

// source returns a character for which shown is drawn.
func (c charset) source(shown rune) rune {
	s := substitutions[c]
	for i, r := range s.to {
		if r == shown {
			return rune(s.from[i])
		}
	}
	return shown
}

// charsets are the four designated sets and the one in use.
type charsets struct {
	slots [4]charset
	level int
	// active is slots[level], unless restoring the cursor has brought back another.
	active charset
}

func (c *charsets) shift(level int) { c.level, c.active = level, c.slots[level] }

func (c *charsets) designate(slot int, set charset) {
	if c.slots[slot] = set; slot == c.level {
		c.active = set
	}
}

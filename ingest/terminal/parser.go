package terminal

import (
	"math"
	"unicode/utf8"
)

const (
	bel = 0x07
	can = 0x18
	sub = 0x1a
	esc = 0x1b
	del = 0x7f

	// maxSequence bounds a control sequence, but for the text of a string, which is never kept. A longer one is ignored.
	maxSequence = 512
	maxParams   = 32
)

// state is a state of the parser of DEC's terminals, which vt100.net/emu/dec_ansi_parser describes.
type state uint8

const (
	ground state = iota
	escape
	// header is in the parameters and intermediates of CSI or DCS.
	header
	// badCSI skips to the final byte, and badDCS to the end of the string.
	badCSI
	badDCS
	oscString
	dcsString
	// otherString is SOS, PM or APC.
	otherString
)

// openers put a parser into the states that need no memory of what was read.
var openers = map[state]string{
	badCSI: "\x1b[0?", badDCS: "\x1bP0?", oscString: "\x1b]-", dcsString: "\x1bPz", otherString: "\x1bX",
}

// param is a parameter of a control sequence, with those that follow it after colons; an empty one of these is -1.
type param struct {
	value int
	sub   []int
}

type parser struct {
	state state
	// sequence is what has followed ESC, in the states escape and header.
	sequence []byte
	// partial is the start of a character.
	partial []byte
	params  []param
}

// appendPending appends what brings another parser into the state of p.
func (p *parser) appendPending(dst []byte) []byte {
	if p.state == escape || p.state == header {
		dst = append(append(dst, esc), p.sequence...)
	}
	return append(append(dst, openers[p.state]...), p.partial...)
}

// Feed plays output. It may be cut anywhere, also inside a character or a sequence.
func (t *Terminal) Feed(data []byte) {
	p := &t.parser
	for i := 0; i < len(data); {
		if p.state == ground && len(p.partial) == 0 && printable(data[i]) {
			start := i
			for i < len(data) && printable(data[i]) {
				i++
			}
			t.printASCII(data[start:i])
			continue
		}
		if r, ok := p.decode(data[i]); ok {
			t.step(r)
		}
		i++
	}
}

func printable(b byte) bool { return b >= ' ' && b < del }

// decode takes one byte of UTF-8. What is not UTF-8 is dropped, and so is a byte order mark.
func (p *parser) decode(b byte) (r rune, ok bool) {
	if utf8.RuneStart(b) {
		p.partial = p.partial[:0]
	}
	if b < utf8.RuneSelf {
		return rune(b), true
	}
	if p.partial = append(p.partial, b); !utf8.FullRune(p.partial) {
		return 0, false
	}
	r, size := utf8.DecodeRune(p.partial)
	p.partial = p.partial[:0]
	return r, size > 1 && r != '\ufeff'
}

func (t *Terminal) step(r rune) {
	p := &t.parser
	switch {
	case r == esc || r == can || r == sub || r >= 0x80 && r < 0xa0:
		t.interrupt(r)
	case r == bel && p.state == oscString:
		p.state, t.lastWidth = ground, 0
	case r == del || p.state == oscString || p.state == dcsString || p.state == badDCS:
	case r < ' ':
		if p.state != otherString && (p.state != header || p.sequence[0] == '[') {
			t.control(r)
		}
	case p.state == ground:
		t.print(r)
	case p.state == badCSI:
		if r >= '@' && r < del {
			p.state = ground
		}
	case r > del:
		p.state = ground
	case p.state == escape:
		t.stepEscape(byte(r))
	case p.state == header:
		t.stepHeader(byte(r))
	}
}

// interrupt takes the controls that act in every state: ESC, CAN, SUB and C1.
func (t *Terminal) interrupt(r rune) {
	p := &t.parser
	if (p.state == oscString || p.state == dcsString) && (r == esc || r == 0x9c) {
		t.lastWidth = 0
	}
	p.state, p.sequence = ground, p.sequence[:0]
	switch r {
	case esc:
		p.state = escape
	case 0x84, 0x85, 0x88, 0x90, 0x98, 0x9b, 0x9d, 0x9e, 0x9f: // These stand for ESC and a letter.
		t.stepEscape(byte(r - 0x40))
	case 0x9c:
	default:
		t.lastWidth = 0
	}
}

func (t *Terminal) stepEscape(b byte) {
	p := &t.parser
	bare := len(p.sequence) == 0
	switch {
	case b < '0':
		if len(p.sequence) < 2 { // No sequence that we know has two, so more change nothing.
			p.sequence = append(p.sequence, b)
		}
	case bare && (b == '[' || b == 'P'):
		p.state, p.sequence = header, append(p.sequence, b)
	case bare && b == ']':
		p.state = oscString
	case bare && (b == 'X' || b == '^' || b == '_'):
		p.state = otherString
	default:
		p.state = ground
		t.escape(string(p.sequence), b)
		t.lastWidth = 0
	}
}

func (t *Terminal) stepHeader(b byte) {
	p := &t.parser
	csi := p.sequence[0] == '['
	misplaced := b >= '0' && p.sequence[len(p.sequence)-1] < '0' || b >= '<' && len(p.sequence) > 1
	switch {
	case b >= '@' && csi:
		p.state = ground
		t.csi(p.split(b))
		t.lastWidth = 0
	case b >= '@':
		p.state = dcsString
	case !misplaced && len(p.sequence) < maxSequence:
		p.sequence = append(p.sequence, b)
	case csi:
		p.state = badCSI
	default:
		p.state = badDCS
	}
}

// command names a control sequence by its prefix, intermediates and final byte, such as "?h" or " q".
type command struct {
	prefix, intermediate, final byte
}

// split reads the sequence that final ends. There is always one parameter, and a missing one is 0.
func (p *parser) split(final byte) (command, []param) {
	name := command{final: final}
	p.params = append(p.params[:0], param{})
	for _, b := range p.sequence[1:] {
		last := &p.params[len(p.params)-1]
		switch {
		case b >= '<':
			name.prefix = b
		case b < '0' && name.intermediate != 0:
			return command{}, p.params
		case b < '0':
			name.intermediate = b
		case b == ';':
			p.params = append(p.params, param{})
		case b == ':':
			last.sub = append(last.sub, -1)
		default:
			n := &last.value
			if len(last.sub) > 0 {
				n = &last.sub[len(last.sub)-1]
			}
			*n = min(max(*n, 0)*10+int(b-'0'), math.MaxInt32)
		}
	}
	return name, p.params[:min(len(p.params), maxParams)]
}

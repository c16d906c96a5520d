package terminal

import "strconv"

// color is a kind in its top byte, and an index or 0xRRGGBB below. Zero is the default color.
type color uint32

const (
	basicColor   color = 1 << 24
	paletteColor color = 2 << 24
	trueColor    color = 3 << 24
	colorKind    color = 0xff << 24
)

type attributes uint16

const (
	bold attributes = 1 << iota
	faint
	italic
	blink
	inverse
	invisible
	struck
	overlined
	// protected cells survive a selective erase. DECSCA sets it, and SGR 0 clears it.
	protected
)

// attributeCodes are the parameters of SGR that set and clear each attribute.
var attributeCodes = [...]struct {
	attribute  attributes
	set, clear int
}{
	{bold, 1, 22}, {faint, 2, 22}, {italic, 3, 23}, {blink, 5, 25},
	{inverse, 7, 27}, {invisible, 8, 28}, {struck, 9, 29}, {overlined, 53, 55},
}

// pen is how a character is drawn. The zero pen is the default one.
type pen struct {
	fg, bg, underlineColor color
	attributes             attributes
	// underline is the style: 0 for none, then single, double, curly, dotted and dashed.
	underline uint8
}

// apply carries out SGR.
func (p *pen) apply(params []param) {
	for i := 0; i < len(params); i++ {
		switch n := params[i].value; {
		case n == 0:
			*p = pen{}
		case n == 4:
			p.underline = 1
			if sub := params[i].sub; len(sub) > 0 && sub[0] >= 0 && sub[0] <= 5 {
				p.underline = uint8(sub[0])
			}
		case n == 21:
			p.underline = 2
		case n == 24:
			p.underline = 0
		case n >= 30 && n <= 37:
			p.fg = basicColor | color(n-30)
		case n >= 40 && n <= 47:
			p.bg = basicColor | color(n-40)
		case n >= 90 && n <= 97:
			p.fg = basicColor | color(n-90+8)
		case n >= 100 && n <= 107:
			p.bg = basicColor | color(n-100+8)
		case n == 38:
			i += p.fg.read(params[i:])
		case n == 48:
			i += p.bg.read(params[i:])
		case n == 58:
			i += p.underlineColor.read(params[i:])
		case n == 39:
			p.fg = 0
		case n == 49:
			p.bg = 0
		case n == 59:
			p.underlineColor = 0
		default:
			for _, code := range attributeCodes {
				switch n {
				case code.set:
					p.attributes |= code.attribute
				case code.clear:
					p.attributes &^= code.attribute
				}
			}
		}
	}
}

// read takes the color that params[0] introduces, and returns how many more parameters it used.
// Parts follow semicolons or colons; after colons, a true color has a color space before its red.
func (c *color) read(params []param) (used int) {
	var room [8]int
	parts, colons := room[:0], false
	for {
		if sub := params[used].sub; len(sub) > 0 {
			parts, colons = append(parts, sub...), used < 2
			break
		}
		complete := len(parts) == 4 || len(parts) == 2 && parts[0] == 5
		if complete || used+1 == len(params) {
			break
		}
		used++
		parts = append(parts, params[used].value)
	}
	part := func(i int) color {
		if i >= len(parts) {
			return 0
		}
		return color(max(parts[i], 0) & 0xff)
	}
	switch {
	case len(parts) == 0:
	case parts[0] == 5:
		*c = paletteColor | part(1)
	case parts[0] == 2 && colons:
		*c = trueColor | part(2)<<16 | part(3)<<8 | part(4)
	case parts[0] == 2:
		*c = trueColor | part(1)<<16 | part(2)<<8 | part(3)
	}
	return used
}

// append appends the sequences that select p, whatever the pen was before.
func (p pen) append(dst []byte) []byte {
	dst = append(dst, "\x1b[0"...)
	for _, code := range attributeCodes {
		if p.attributes&code.attribute != 0 {
			dst = appendParam(dst, code.set)
		}
	}
	if p.underline > 0 {
		dst = appendParam(dst, 4)
	}
	if p.underline > 1 {
		dst = append(dst, ':', '0'+p.underline)
	}
	dst = p.underlineColor.append(p.bg.append(p.fg.append(dst, 30), 40), 50)
	dst = append(dst, 'm')
	if p.attributes&protected != 0 {
		dst = append(dst, "\x1b[1\"q"...)
	}
	return dst
}

// append appends the color's parameters; base is 30 for the foreground, 40 behind, 50 for the underline.
func (c color) append(dst []byte, base int) []byte {
	n := int(c &^ colorKind)
	switch c & colorKind {
	case basicColor:
		return appendParam(dst, base+n%8+n/8*60)
	case paletteColor:
		return appendParam(dst, base+8, 5, n)
	case trueColor:
		return appendParam(dst, base+8, 2, n>>16, n>>8&0xff, n&0xff)
	}
	return dst
}

func appendParam(dst []byte, values ...int) []byte {
	for _, n := range values {
		dst = strconv.AppendInt(append(dst, ';'), int64(n), 10)
	}
	return dst
}

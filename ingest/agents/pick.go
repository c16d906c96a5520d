package agents

import (
	"encoding/json/jsontext"
	"iter"
	"strings"

	"github.com/tidwall/gjson"
)

// Most of an agent's bytes lie in a few long strings, deep in its lines. gjson walks over them byte by byte at each
// level on the way down. What is here jumps over them, and unescapes only those that are asked for.

// member names a member of an object, and the place for its value.
type member struct {
	name string
	into *gjson.Result
}

// pick reads several members of an object in one pass. Of two with one name, the first counts.
func pick(object gjson.Result, members ...member) {
	missing := len(members)
	rest, ok := strings.CutPrefix(object.Raw, "{")
	for ok && missing > 0 {
		var key, value string
		key, rest = cutValue(rest)
		if value, rest = cutValue(rest); len(key) < 2 {
			return
		}
		name := key[1 : len(key)-1]
		if strings.IndexByte(name, '\\') >= 0 {
			name = parse(key).Str
		}
		for _, m := range members {
			if m.name == name && !m.into.Exists() {
				*m.into = parse(value)
				missing--
			}
		}
	}
}

// field returns one member of an object.
func field(object gjson.Result, name string) (value gjson.Result) {
	pick(object, member{name, &value})
	return value
}

// items yields those of an array.
func items(array gjson.Result) iter.Seq[gjson.Result] {
	return func(yield func(gjson.Result) bool) {
		rest, ok := strings.CutPrefix(array.Raw, "[")
		for ok {
			var item string
			item, rest = cutValue(rest)
			ok = item != "" && yield(parse(item))
		}
	}
}

func parse(value string) gjson.Result {
	if strings.HasPrefix(value, `"`) && strings.IndexByte(value, '\\') >= 0 {
		if text, err := jsontext.AppendUnquote(make([]byte, 0, len(value)), value); err == nil {
			return gjson.Result{Type: gjson.String, Raw: value, Str: string(text)}
		}
	}
	return gjson.Parse(value)
}

// cutValue returns the next name or value in an object or array, and what follows it. There is none at their end.
func cutValue(text string) (value, rest string) {
	start, depth := 0, 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = endOfString(text, i)
		case '{', '[':
			depth++
			continue
		case '}', ']':
			if depth--; depth < 0 {
				return text[start:i], ""
			}
		case ',', ':', ' ', '\t', '\r', '\n':
			if i == start {
				start++
			} else if depth == 0 {
				return text[start:i], text[i:]
			}
			continue
		default:
			continue
		}
		if depth == 0 {
			return text[start : i+1], text[i+1:]
		}
	}
	return text[start:], ""
}

// endOfString returns the index of the quote that closes the one at open, or else the last.
func endOfString(text string, open int) int {
	for end := open; ; {
		next := strings.IndexByte(text[end+1:], '"')
		if next < 0 {
			return len(text) - 1
		}
		end += 1 + next
		plain := end
		for text[plain-1] == '\\' {
			plain--
		}
		if (end-plain)%2 == 0 {
			return end
		}
	}
}

package state

import (
	"fmt"
	"strconv"
	"strings"
)

// Key joins parts of any content into a key. Different parts never make the same key.
func Key[S ~string](parts ...S) string {
	var key []byte
	for i, part := range parts {
		if i > 0 {
			key = append(key, '.')
		}
		if part == "" {
			key = append(key, '=')
		}
		for _, c := range []byte(part) {
			if c == '-' || c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
				key = append(key, c)
			} else {
				key = fmt.Appendf(key, "=%02x", c)
			}
		}
	}
	return string(key)
}

// Parts returns what Key made a key of.
func Parts(key string) []string {
	parts := strings.Split(key, ".")
	for i, part := range parts {
		pieces := strings.Split(part, "=")
		plain := []byte(pieces[0])
		for _, piece := range pieces[1:] {
			if c, err := strconv.ParseUint(piece[:min(2, len(piece))], 16, 8); err == nil && len(piece) >= 2 {
				plain = append(append(plain, byte(c)), piece[2:]...)
			}
		}
		parts[i] = string(plain)
	}
	return parts
}

// under reports whether key begins with the whole parts of prefix, so that "acme" never picks "acme2.x".
func under(prefix, key string) bool {
	rest, ok := strings.CutPrefix(key, strings.TrimSuffix(prefix, "."))
	return prefix == "" || ok && (rest == "" || rest[0] == '.')
}

package schemas

import "strings"

const (
	// IDLength is the length of every id. runsc resolves names by prefix, so no id may begin another.
	IDLength = 20
	// ShortIDLength is how much of an id is enough to name it: no two ids share that much.
	ShortIDLength = 8
	// IDAlphabet is Crockford's base 32 in lower case.
	IDAlphabet = "0123456789abcdefghjkmnpqrstvwxyz"
)

// RunID names a run.
type RunID string

// MissionID names a mission.
type MissionID string

// TenantID is a tenant's name, the only scope that data has.
type TenantID string

// Short returns the part of the id that people see.
func (id RunID) Short() string { return ShortID(id) }

// ShortID is RunID.Short for any id.
func ShortID[ID ~string](id ID) string { return string(id[:min(len(id), ShortIDLength)]) }

// IsIDPrefix reports whether s is a whole id, or enough of one to name it.
func IsIDPrefix(s string) bool {
	return len(s) >= ShortIDLength && len(s) <= IDLength && strings.Trim(s, IDAlphabet) == ""
}

// MaxNameLength bounds the names of tenants, secrets, definitions, images and steps.
const MaxNameLength = 63

// CheckName refuses a name that could not stand in a key, a subject or a file name as it is.
// what says what is being named.
func CheckName(what, name string) error {
	ok := name != "" && len(name) <= MaxNameLength && name[0] != '-'
	for _, c := range []byte(name) {
		ok = ok && (c == '-' || c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9')
	}
	if !ok {
		return Invalidf("%s name %.80q must be 1 to %d letters, digits, - or _, and not begin with -", what, name, MaxNameLength)
	}
	return nil
}

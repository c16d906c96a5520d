package agents

import "github.com/tidwall/gjson"

// member names a member of an object, and the place for its value.
type member struct {
	name string
	into *gjson.Result
}

// pick reads several members in one pass, where Get would take one for each. Of two with one name, the first counts.
func pick(object gjson.Result, members ...member) {
	missing := len(members)
	for key, value := range object.ForEach {
		for _, m := range members {
			if m.name == key.Str && !m.into.Exists() {
				*m.into = value
				missing--
			}
		}
		if missing == 0 {
			return
		}
	}
}

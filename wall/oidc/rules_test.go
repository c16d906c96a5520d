package oidc

import (
	"encoding/json/v2"
	"fmt"
	"strings"
	"testing"
)

func TestRulesMatchClaims(t *testing.T) {
	var said claims
	err := json.Unmarshal([]byte(`{"email":"Kim@Example.com","email_verified":"true","groups":["a:b","sre"],"admin":true,
		"realm_access":{"roles":["ops"]},"https://example.com/team":"red","urn:roles":{"lead":{}}}`), &said)
	if err != nil {
		t.Fatal(err)
	}
	for match, want := range map[string]bool{
		"groups=sre": true, "groups=a:b": true, "groups=SRE": false, "groups=sr": false, "groups=*": true, "absent=*": false,
		"email=*@example.com": true, "email=kim@example.com": true, "email=*@ample.com": false, "admin=true": true,
		"realm_access.roles=ops": true, "https://example.com/team=red": true, "urn:roles=lead": true,
	} {
		if rule, err := ParseRule(match + ":default:viewer"); err != nil || rule.matches(said) != want {
			t.Errorf("%s: want %v, got %+v, %v", match, want, rule, err)
		}
	}
	if mixed := (claims{"email": "typed@example.com"}).completedBy(claims{"email": "own@example.org", "email_verified": true}); mixed.verified() {
		t.Errorf("one address was verified by another: %v", mixed)
	}
}

func FuzzParseRule(f *testing.F) {
	for _, text := range []string{"groups=sre:default:admin", "a=b:c:d:owner", "groups=sre:admin", "=x:t:viewer", "g=x:t:king"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := ParseRule(text); err == nil && (fmt.Sprintf("%s=%s:%s:%s", r.Claim, r.Value, r.Tenant, r.Role) != strings.TrimSpace(text) || r.Role.Check() != nil) {
			t.Errorf("%q was read as %+v", text, r)
		}
	})
}

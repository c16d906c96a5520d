package secrets

import (
	"bytes"
	"encoding/json/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func load(t *testing.T, path string) *Key {
	t.Helper()
	key, err := LoadKey(path)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func TestAValueOpensOnlyWithItsKeyAndInItsPlace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	sealed := load(t, path).Seal("a.KEY", []byte("the value"))
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 || bytes.Contains(sealed, []byte("value")) {
		t.Errorf("the key file has the mode %v, and the value is stored as %q", info.Mode(), sealed)
	}
	key := load(t, path)
	if plain, err := key.Open("a.KEY", sealed); string(plain) != "the value" {
		t.Errorf("got %q, %v", plain, err)
	}
	_, otherPlace := key.Open("b.KEY", sealed)
	_, otherKey := load(t, path+"2").Open("a.KEY", sealed)
	if otherPlace == nil || otherKey == nil {
		t.Errorf("in another place: %v; with another key: %v", otherPlace, otherKey)
	}
	for cut := range len(sealed) {
		if _, err := key.Open("a.KEY", sealed[:cut]); err == nil {
			t.Errorf("it opens when cut to %d bytes", cut)
		}
	}
}

func TestTheGoldenSecretOpens(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	golden, err := os.ReadFile("../../../schemas/formats/secrets.golden.json")
	var secret stored
	if err != nil || json.Unmarshal(golden, &secret) != nil || os.WriteFile(path, bytes.Repeat([]byte("01"), keySize), 0o600) != nil {
		t.Fatalf("the golden file cannot be set up: %v", err)
	}
	key := load(t, path)
	if plain, err := key.Open("default."+secret.Name, secret.Sealed); string(plain) != "golden" {
		t.Errorf("got %q, %v", plain, err)
	}
	secret.Sealed[0]++
	if _, err := key.Open("default."+secret.Name, secret.Sealed); err == nil || !strings.Contains(err.Error(), "newer version") {
		t.Errorf("a newer format gives %v", err)
	}
}

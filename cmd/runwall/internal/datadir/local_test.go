package datadir

import "testing"

func TestTheOwnersTokenGoesOnlyToItsOwnServer(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	t.Setenv("RUNWALL_DATA", "")
	dir, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()
	if dir.SaveOwnerToken("rwl_owner") != nil || dir.Announce("http://127.0.0.1:7171") != nil {
		t.Fatal("could not write the directory")
	}
	for url, want := range map[string]string{
		"":                             "rwl_owner",
		"http://127.0.0.1:7171/":       "rwl_owner",
		"http://localhost:7171":        "rwl_owner",
		"http://127.0.0.1:7172":        "",
		"https://runwall.example:7171": "",
	} {
		if got, err := FindServer(url); got.Token != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %+v, %v; want the token %q", url, got, err, want)
		}
	}
}

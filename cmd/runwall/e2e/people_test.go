package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/runwall/runwall/cmd/runwall/internal/servertest"
	"github.com/runwall/runwall/schemas"
)

func TestALesserRoleOrARemovalEndsAMembersStreams(t *testing.T) {
	t.Parallel()
	owner := servertest.NewTenant(t)
	run, err := owner.Client.Dispatch(t.Context(), schemas.RunSpec{Name: "quiet", External: true})
	if err != nil {
		t.Fatal(err)
	}
	wantThrownOut := func(member *servertest.User, by ...string) {
		t.Helper()
		err := member.Client.Follow(servertest.Context(t), run.ID, 0, func(e *schemas.Event) error {
			if e.Type == schemas.EventStart {
				owner.Must(t, by...)
			}
			return nil
		})
		if schemas.StatusOf(err) != http.StatusUnauthorized {
			t.Errorf("after %q the stream ended with %v, want a 401", by, err)
		}
	}
	admin := person(t, owner, "ada", schemas.RoleAdmin)
	wantRefused(t, admin, "more rights", "user", "role", "ada", "owner")
	wantRefused(t, owner, "last owner", "user", "role", "owner", "viewer")
	wantThrownOut(admin, "user", "role", "ada", "engineer")
	engineer := person(t, owner, "bob", schemas.RoleEngineer)
	wantRefused(t, engineer, "may not manage", "user", "journal")

	link := owner.Must(t, "user", "link", "ada")
	open := servertest.JSON[[]schemas.Invitation](t, owner, "invitation", "ls")
	if len(open) != 1 || open[0].User != "ada" || open[0].By != "owner" {
		t.Fatalf("want the one link that is unused, got %+v", open)
	}
	wantRefused(t, servertest.NewTenant(t), "not found", "invitation", "revoke", open[0].ID)
	owner.Must(t, "invitation", "revoke", open[0].ID)
	if got := openLink(t, owner, link); strings.Contains(got.Header.Get("Set-Cookie"), "rws_") {
		t.Errorf("a revoked link signed in: %+v", got)
	}
	wantThrownOut(engineer, "user", "rm", "bob")

	var roles []string
	for _, entry := range servertest.JSON[[]schemas.JournalEntry](t, owner, "user", "journal") {
		if strings.HasPrefix(entry.What, "member ") && entry.By == "owner" {
			roles = append(roles, entry.From+">"+entry.To)
		}
	}
	if want := []string{"engineer>", ">engineer", "admin>engineer", ">admin"}; !slices.Equal(roles, want) {
		t.Errorf("the journal has %q, want %q", roles, want)
	}
}

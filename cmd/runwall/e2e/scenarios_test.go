package e2e

import (
	"testing"

	"github.com/sourcegraph/conc/iter"

	"github.com/runwall/runwall/cmd/runwall/internal/servertest"
	"github.com/runwall/runwall/schemas"
)

func TestThoseWhoAskAtOnceShareAScenariosWorkspace(t *testing.T) {
	t.Parallel()
	owner := tenantWithAssistant(t, servertest.Shared(t))
	chatOfAll := func() string {
		ids, err := iter.Mapper[int, string]{MaxGoroutines: 6}.MapErr(make([]int, 6), func(*int) (string, error) {
			session, err := owner.Client.StartSession(t.Context(), schemas.SessionRequest{})
			if err == nil {
				session, err = owner.Client.UseWorkspace(t.Context(), session.ID, "")
			}
			return session.Workspace, err
		})
		for _, id := range ids {
			if err != nil || id != ids[0] {
				t.Fatalf("want one workspace, got %v: %v", ids, err)
			}
		}
		return ids[0]
	}
	first := chatOfAll()
	owner.Must(t, "workspace", "stop", first, "--yes", "--no-snapshot")
	second := chatOfAll()
	if all := servertest.JSON[[]schemas.Workspace](t, owner, "workspace", "ls"); second == first || len(all) != 2 {
		t.Errorf("want one more for the one that lost its files, got %+v", all)
	}
	owner.Must(t, "workspace", "stop", second, "--yes", "--no-snapshot")
}

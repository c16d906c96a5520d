package specfill

import (
	"cmp"
	"strings"

	"github.com/runwall/runwall/schemas"
)

// applyRepo fills in the definition's repository, unless the request has its own /work. The definition's
// token and push are for its own repository, or for any if it names none.
func applyRepo(def *schemas.AgentDefinition, spec *schemas.RunSpec) {
	if spec.Copy == "" && spec.Workspace == "" {
		spec.Repo = cmp.Or(spec.Repo, def.Repo)
	}
	if spec.Repo == "" || def.Repo != "" && withoutRef(def.Repo) != withoutRef(spec.Repo) {
		return
	}
	spec.RepoSecret, spec.Push = cmp.Or(spec.RepoSecret, def.RepoSecret), cmp.Or(spec.Push, def.Push)
	spec.PullRequest = spec.PullRequest || def.PullRequest
}

func withoutRef(repo string) string {
	url, _, _ := strings.Cut(repo, "#")
	return url
}

package speccheck

import (
	"github.com/runwall/runwall/runner/control/repos"
	"github.com/runwall/runwall/schemas"
)

func repository(s *schemas.RunSpec) error {
	if s.Repo != "" {
		if _, err := repos.Parse(s.Repo); err != nil {
			return At("repo", err)
		}
	}
	if s.RepoSecret != "" {
		if err := SecretName(s.RepoSecret); err != nil {
			return At("repo_secret", err)
		}
	}
	if s.Push != "" {
		return At("push", repos.CheckRef("branch", s.Push))
	}
	return nil
}

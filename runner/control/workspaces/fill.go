package workspaces

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/runwall/runwall/runner/control/repos"
	"github.com/runwall/runwall/runner/control/workdir"
)

// Fill gives a new workspace's /work its repository, and notes what it then holds. It is called once, after the files of a snapshot
// are there and before any run. Where those have taken /work, the clone gets a folder in it.
func (p *Post) Fill(ctx context.Context, w *Stored, work string, uid, gid int) error {
	if err := p.clone(ctx, w, work, uid, gid); err != nil {
		return err
	}
	if err := p.service.cfg.Workdir.Baseline(ctx, workdir.WorkspaceShelf(w.Tenant, w.ID), work, nil); err != nil {
		p.service.cfg.Bus.Logger.Warn("a workspace's changes cannot be shown", "workspace", w.ID, "error", err)
	}
	return nil
}

func (p *Post) clone(ctx context.Context, w *Stored, work string, uid, gid int) error {
	if w.Repo == "" {
		return nil
	}
	entries, err := os.ReadDir(work)
	if err != nil {
		return err
	}
	if len(entries) > 0 {
		address, _, _ := strings.Cut(w.Repo, "#")
		name := strings.TrimSuffix(path.Base(strings.TrimRight(address, "/")), ".git")
		if work = filepath.Join(work, name); !filepath.IsLocal(name) || os.Mkdir(work, 0o755) != nil {
			return fmt.Errorf("the repository cannot be cloned to /work/%s: the snapshot has that name taken", name)
		}
		if err := os.Chown(work, uid, gid); err != nil {
			return err
		}
	}
	_, err = p.service.cfg.Repos.Clone(ctx, repos.Source{Tenant: w.Tenant, Repo: w.Repo, Secret: w.RepoSecret}, "", work, uid, gid)
	return err
}

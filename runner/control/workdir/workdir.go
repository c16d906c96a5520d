// Package workdir fills a run's /work: with its staged copy and, for a step of a mission, the changes
// of the steps that it needs. schemas/formats/changes.md describes what it stores.
package workdir

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"gocloud.dev/blob"

	"github.com/runwall/runwall/runner/control/copies"
	"github.com/runwall/runwall/runner/control/internal/packed"
	"github.com/runwall/runwall/runner/control/internal/tree"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/record"
)

// Work says what a run's /work is made of.
type Work struct {
	Tenant schemas.TenantID
	Run    schemas.RunID
	// Copy is the id of a staged copy, or empty.
	Copy   string
	Origin schemas.Origin
}

// Store prepares and captures working folders.
type Store struct {
	copies *copies.Store
	blobs  *blob.Bucket
	record *record.Record
}

// New returns a Store that keeps a run's changes among that run's blobs.
func New(staged *copies.Store, blobs *blob.Bucket, runs *record.Record) *Store {
	return &Store{copies: staged, blobs: blobs, record: runs}
}

// Prepare fills the empty folder workDir with files that belong to uid and gid, and resultsDir with the
// results of the steps that the run needs. Its error says in words why the run cannot start.
func (s *Store) Prepare(ctx context.Context, work Work, workDir, resultsDir string, uid, gid int) error {
	if work.Copy == "" && len(work.Origin.After) == 0 && !work.Origin.Needed {
		return nil
	}
	root, err := os.OpenRoot(workDir)
	if err != nil {
		return err
	}
	defer root.Close()
	builder := tree.NewBuilder(root, uid, gid)
	if work.Copy != "" {
		err := s.copies.Read(ctx, work.Tenant, work.Copy, func(archive io.Reader) error {
			return builder.Unpack(archive, func(string) bool { return true })
		})
		if err != nil {
			return fmt.Errorf("copy the files into /work: %w", err)
		}
	}
	if len(work.Origin.After) > 0 || work.Origin.Needed {
		if err := s.prepareStep(ctx, work, builder); err != nil {
			return err
		}
	}
	if err := s.writeResults(ctx, work, resultsDir); err != nil {
		return err
	}
	return builder.Finish()
}

func (s *Store) prepareStep(ctx context.Context, work Work, builder *tree.Builder) error {
	base, err := builder.Describe(ctx)
	if err != nil {
		return err
	}
	merged := newMerge(base)
	for _, step := range work.Origin.After {
		changes, err := s.readChanges(ctx, blobKey(work.Tenant, step.Run, changesBlob))
		if err != nil {
			return fmt.Errorf("read the changes of step %s: %w", step.Step, err)
		}
		if err := merged.add(step.Step, changes); err != nil {
			return err
		}
	}
	if err := merged.checkFolders(); err != nil {
		return err
	}
	if err := s.build(ctx, work, builder, base, merged); err != nil {
		return fmt.Errorf("apply the changes of earlier steps: %w", err)
	}
	if !work.Origin.Needed {
		return nil
	}
	return s.writeChanges(ctx, blobKey(work.Tenant, work.Run, baseBlob), diff(nil, merged.tree))
}

// build turns the folder from base into the merge's result.
func (s *Store) build(ctx context.Context, work Work, builder *tree.Builder, base tree.Tree, merged *merge) error {
	changes := diff(base, merged.tree)
	for _, c := range slices.Backward(changes) {
		if c.Before.Kind != tree.Absent && c.replaces() {
			if err := builder.Remove(string(c.Path)); err != nil {
				return err
			}
		}
	}
	sources := map[string]string{}
	for _, c := range changes {
		if c.needsContent() {
			sources[string(c.Path)] = merged.contentFrom[string(c.Path)]
		}
	}
	needed := slices.Compact(slices.Sorted(maps.Values(sources)))
	for _, step := range work.Origin.After {
		if !slices.Contains(needed, step.Step) {
			continue
		}
		err := packed.Read(ctx, s.blobs, blobKey(work.Tenant, step.Run, filesBlob), func(archive io.Reader) error {
			return builder.Unpack(archive, func(name string) bool { return sources[name] == step.Step })
		})
		if err != nil {
			return fmt.Errorf("step %s: %w", step.Step, err)
		}
	}
	for _, c := range changes {
		var err error
		switch c.After.Kind {
		case tree.Folder:
			err = builder.Folder(string(c.Path), c.After.Mode)
		case tree.File:
			err = builder.Chmod(string(c.Path), c.After.Mode)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Capture stores what a run changed in workDir, if a later step needs that. The run's sandboxes must be dead.
func (s *Store) Capture(ctx context.Context, work Work, workDir string) error {
	if !work.Origin.Needed {
		return nil
	}
	if err := s.capture(ctx, work, workDir); err != nil {
		return fmt.Errorf("keep the step's changes to /work: %w", err)
	}
	return nil
}

func (s *Store) capture(ctx context.Context, work Work, workDir string) error {
	prepared, err := s.readChanges(ctx, blobKey(work.Tenant, work.Run, baseBlob))
	if err != nil {
		return err
	}
	before := tree.Tree{}
	for _, c := range prepared {
		before[string(c.Path)] = c.After
	}
	root, err := os.OpenRoot(workDir)
	if err != nil {
		return err
	}
	defer root.Close()
	after, err := tree.Scan(ctx, root)
	if err != nil {
		return err
	}
	changes := diff(before, after)
	var written []string
	for _, c := range changes {
		if c.needsContent() {
			written = append(written, string(c.Path))
		}
	}
	err = packed.Write(ctx, s.blobs, blobKey(work.Tenant, work.Run, filesBlob), func(out io.Writer) error {
		return tree.Pack(out, root, written)
	})
	if err != nil {
		return err
	}
	return s.writeChanges(ctx, blobKey(work.Tenant, work.Run, changesBlob), changes)
}

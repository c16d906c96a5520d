package repos

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/runwall/runwall/runner/control/internal/patch"
	"github.com/runwall/runwall/schemas"
)

// Commits writes commits, one on top of the other, in the language of git-fast-import(1).
type Commits struct {
	out *bufio.Writer
	// parent is that of the first commit, until that is begun.
	parent string
}

const pushedRef = "refs/heads/pushed"

// Begin starts the next commit. The same arguments and files make the same commit.
func (c *Commits) Begin(author string, at time.Time, message string) {
	author = strings.NewReplacer("<", "", ">", "", "\n", " ").Replace(author)
	when := fmt.Sprintf("<runwall@localhost> %d +0000", at.Unix())
	// The buffer keeps an error of writing until it is flushed.
	_, _ = fmt.Fprintf(c.out, "commit %s\nauthor %s %s\ncommitter Runwall %s\ndata %d\n%s\n", pushedRef, author, when, when, len(message), message)
	if c.parent != "" {
		_, _ = fmt.Fprintf(c.out, "from %s\n", c.parent)
		c.parent = ""
	}
}

// Delete removes a file in the commit that was begun.
func (c *Commits) Delete(path string) { _, _ = fmt.Fprintf(c.out, "D %s\n", patch.Quote(path)) }

// Put writes a file, of one of git's modes, in the commit that was begun.
func (c *Commits) Put(path, mode string, size int64, content io.Reader) error {
	_, _ = fmt.Fprintf(c.out, "M %s inline %s\ndata %d\n", mode, patch.Quote(path), size)
	_, err := io.CopyN(c.out, content, size)
	return errors.Join(err, c.out.WriteByte('\n'))
}

// Push makes a new branch of the commits that write puts on top of base, and returns the last one. It
// never moves a branch; one that is already at that commit counts as pushed.
func (c *Client) Push(ctx context.Context, source Source, base, branch string, write func(*Commits) error) (commit string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	fetched := allowance{limit: maxFetched}
	r, err := fetched.bound(c).open(ctx, source)
	if err != nil {
		return "", err
	}
	if err := errors.Join(r.CheckWritable(), CheckRef("branch", branch)); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", "runwall-push-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	err = r.reach(ctx, dir, func(g git, address string) (err error) {
		if _, err = g.run(ctx, nil, "init", "--quiet", "--bare", "--template="); err == nil && base != "" {
			_, err = g.run(ctx, nil, "fetch", "--quiet", "--depth=1", "--", address, base)
		}
		if err != nil {
			return err
		}
		if commit, err = g.commit(ctx, base, write); err != nil {
			return err
		}
		// The empty lease asks that there be no such branch.
		ref := "refs/heads/" + branch
		_, err = g.run(ctx, nil, "push", "--force-with-lease="+ref+":", "--", address, pushedRef+":"+ref)
		if err != nil && strings.Contains(err.Error(), "(stale info)") {
			return fmt.Errorf("the branch %s exists, and only new branches are pushed: choose another name", branch)
		}
		return err
	})
	if err != nil {
		return "", r.failure("push to", cmp.Or(fetched.exceeded(), err))
	}
	return commit, nil
}

// CheckWritable refuses a repository to which nothing can be pushed.
func (a Address) CheckWritable() error {
	if a.Local() {
		return schemas.Invalidf("nothing is pushed to a folder of the runner, which --allow-mount only lets runs read: use `runwall apply`, or serve the repository over HTTP")
	}
	return nil
}

func (g git) commit(ctx context.Context, base string, write func(*Commits) error) (string, error) {
	input, sink := io.Pipe()
	var writer conc.WaitGroup
	var writeErr error
	writer.Go(func() {
		commits := &Commits{bufio.NewWriter(sink), base}
		writeErr = errors.Join(write(commits), commits.out.Flush())
		_ = sink.Close()
	})
	_, err := g.run(ctx, input, "fast-import", "--quiet")
	_ = input.Close()
	writer.Wait()
	if err := errors.Join(err, writeErr); err != nil {
		return "", err
	}
	return g.run(ctx, nil, "rev-parse", pushedRef)
}

//go:build linux

package runner

// Name is that under which the runner claims runs.
func (r *Runner) Name() string { return r.name }

//go:build linux

package localcluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/runwall/runwall/stream/bus"
)

const (
	startTimeout = 3 * time.Minute
	stopTimeout  = 20 * time.Second
)

// Process is a Member that is a program. Its Args and Env may be changed before a Start.
type Process struct {
	// Address is where it answers by HTTP, and Log the file of its output.
	Address, Log string
	Program      string
	Args, Env    []string

	name  string
	ready func(context.Context) error
	// process is nil unless it was started, and exited is closed when it has gone.
	process *os.Process
	exited  chan struct{}
	waiter  conc.WaitGroup
}

func (c *Cluster) add(name, program string, args ...string) *Process {
	p := &Process{name: name, Program: program, Args: args, Address: c.ports.address(), Log: c.Path(name + ".log")}
	c.Members = append(c.Members, p)
	return p
}

// Name is also that of its folder.
func (p *Process) Name() string { return p.name }

// Start returns once the process is ready.
func (p *Process) Start(ctx context.Context) error {
	log, err := os.OpenFile(p.Log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(p.Program, p.Args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), p.Env...), log, log
	// A terminal's Ctrl-C must not reach it before its turn.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start %s: %w", p.name, err)
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	exited := make(chan struct{})
	p.process, p.exited = cmd.Process, exited
	p.waiter.Go(func() {
		_ = cmd.Wait() // Its log says more.
		close(exited)
		cancel()
	})
	for {
		if err = p.ready(ctx); err == nil {
			return nil
		} else if bus.Pause(ctx, 100*time.Millisecond) != nil {
			return fmt.Errorf("%s did not start, and %s may say why: %w", p.name, p.Log, err)
		}
	}
}

// PID returns the id of the process that was started last.
func (p *Process) PID() int { return p.process.Pid }

// Running reports whether the process that was started last still is.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.process != nil
	}
}

// Kill ends the process with SIGKILL.
func (p *Process) Kill() { p.end(syscall.SIGKILL) }

// Stop ends the process with SIGTERM, and kills it if that takes too long.
func (p *Process) Stop() { p.end(syscall.SIGTERM) }

func (p *Process) end(signal syscall.Signal) {
	if !p.Running() {
		return
	}
	_ = p.process.Signal(signal)
	defer time.AfterFunc(stopTimeout, func() { _ = p.process.Kill() }).Stop()
	p.waiter.Wait()
}

func answers(url string) func(context.Context) error {
	return func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return errors.New(response.Status)
		}
		return nil
	}
}

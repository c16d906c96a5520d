//go:build linux

package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"

	"github.com/runwall/runwall/cmd/bench/internal/peers"
	"github.com/runwall/runwall/cmd/bench/internal/proc"
)

// peerVariable makes this program the peer that it names, so that each has a process to itself.
const peerVariable = "BENCH_PEER"

func servePeer(name string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Println(listener.Addr())
	return peers.Serve(name, listener)
}

// peer is a running peer, and a load.Target.
type peer struct {
	name, address string
	cmd           *exec.Cmd
}

func startPeer(name string) (*peer, error) {
	p := &peer{name: name, cmd: exec.Command("/proc/self/exe")}
	p.cmd.Env, p.cmd.Stderr = append(os.Environ(), peerVariable+"="+name), os.Stderr
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	if _, err := fmt.Fscanln(output, &p.address); err != nil {
		p.close()
		return nil, fmt.Errorf("read the peer's address: %w", err)
	}
	return p, nil
}

func (p *peer) close() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

func (p *peer) process() proc.ID { return proc.ID(p.cmd.Process.Pid) }

func (p *peer) Address() string            { return p.address }
func (p *peer) Header() string             { return "" }
func (p *peer) Greeting() string           { return peers.Greeting(p.name) }
func (p *peer) PublishPath(run int) string { return fmt.Sprint("/publish/run", run) }

// LastEventID is for r3labs, which counts from 0 and sends the event that is named.
func (p *peer) LastEventID(have int) int { return have }

func (p *peer) StreamPath(runs, _ []int) string {
	names := make([]string, len(runs))
	for i, run := range runs {
		names[i] = fmt.Sprint("run", run)
	}
	return peers.StreamPath(p.name, names)
}

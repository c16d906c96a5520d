//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/sourcegraph/conc"
	"golang.org/x/sys/unix"
)

// Where ClickHouse listens, inside the namespace.
const (
	host = "127.0.0.1"
	port = "9000"
)

// raiseLoopback brings up the new namespace's loopback. If that is up already the namespace is not
// new, and others could reach a ClickHouse that has no password.
func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("open a socket: %w", err)
	}
	defer unix.Close(fd)
	lo, err := unix.NewIfreq("lo")
	if err == nil {
		err = unix.IoctlIfreq(fd, unix.SIOCGIFFLAGS, lo)
	}
	if err != nil {
		return fmt.Errorf("find the loopback interface: %w", err)
	}
	if lo.Uint16()&unix.IFF_UP != 0 {
		return errors.New("ClickHouse has no password, so it runs only in a new network namespace")
	}
	lo.SetUint16(lo.Uint16() | unix.IFF_UP)
	if err := unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, lo); err != nil {
		return fmt.Errorf("bring up the loopback of ClickHouse's network namespace (is the use of user namespaces restricted?): %w", err)
	}
	return nil
}

// bridge joins each connection to a new Unix socket to ClickHouse's port, until the process exits.
func bridge(socket string) error {
	if err := os.Remove(socket); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	unix.Umask(0o177)
	listener, err := net.Listen("unix", socket)
	unix.Umask(0o077)
	if err != nil {
		return err
	}
	go func() {
		for {
			if client, err := listener.Accept(); err == nil {
				go relay(client)
			} else {
				time.Sleep(100 * time.Millisecond) // Out of descriptors, which passes.
			}
		}
	}()
	return nil
}

func relay(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return // ClickHouse is still starting, and the client tries again.
	}
	var group conc.WaitGroup
	for _, ends := range [][2]net.Conn{{client, server}, {server, client}} {
		group.Go(func() {
			_, _ = io.Copy(ends[0], ends[1])
			ends[0].Close()
		})
	}
	group.Wait()
}

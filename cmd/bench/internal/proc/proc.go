//go:build linux

// Package proc reads what a process, or the machine, has used.
package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// ID is a process.
type ID int

// CPU returns the time that all its threads have run, in user and kernel mode.
func (id ID) CPU() (time.Duration, error) {
	const schedulerClock = 2 // the encoding is that of clock_getcpuclockid(3)
	var spent unix.Timespec
	if err := unix.ClockGettime(int32(^id<<3|schedulerClock), &spent); err != nil {
		return 0, fmt.Errorf("read the CPU time of process %d: %w", id, err)
	}
	return time.Duration(spent.Nano()), nil
}

// Memory returns the bytes of its resident memory that no file backs.
func (id ID) Memory() (float64, error) { return field(fmt.Sprintf("/proc/%d/status", id), "RssAnon") }

// Child returns its child that was started as the named program.
func (id ID) Child(program string) (ID, error) {
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		status, _ := os.ReadFile(folder + "/status")
		if !strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", id)) {
			continue
		}
		if path, _ := os.Readlink(folder + "/exe"); filepath.Base(path) == program {
			child, err := strconv.Atoi(filepath.Base(folder))
			return ID(child), err
		}
	}
	return 0, fmt.Errorf("process %d has no child %s", id, program)
}

// Available returns the bytes of memory that the machine could still hand out.
func Available() (float64, error) { return field("/proc/meminfo", "MemAvailable") }

func field(path, name string) (bytes float64, _ error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(text), "\n"+name+":")
	if _, err := fmt.Sscan(rest, &bytes); err != nil {
		return 0, fmt.Errorf("read %s in %s: %w", name, path, err)
	}
	return bytes * 1024, nil
}

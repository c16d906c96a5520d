//go:build linux

package gvisor

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/runwall/runwall/schemas"
)

// clockTick is the unit of the times in /proc, on every Linux.
const clockTick = 10 * time.Millisecond

// Usage is what a sandbox has used, gVisor's own share included.
type Usage struct {
	PeakMemory schemas.ByteSize
	// OOMKills counts the processes that the host killed at the sandbox's memory limit.
	OOMKills int64
}

// Usage is known until the sandbox is destroyed. Without cgroups it is zero.
func (s *Sandbox) Usage() Usage { return s.cgroup.usage() }

func (c cgroup) usage() Usage {
	peak, events := "memory.max_usage_in_bytes", "memory.oom_control"
	if c.unified() {
		peak, events = "memory.peak", "memory.events"
	}
	return Usage{PeakMemory: schemas.ByteSize(figure(c.read(peak), "")), OOMKills: figure(c.read(events), "oom_kill ")}
}

// Memory returns what a sandbox has now, less files that the host merely caches for it. Without cgroups it is 0.
func (s *Sandbox) Memory() schemas.ByteSize {
	c, all, cached := s.cgroup, "memory.usage_in_bytes", "total_inactive_file "
	if c.unified() {
		all, cached = "memory.current", "inactive_file "
	}
	return schemas.ByteSize(figure(c.read(all), "") - figure(c.read("memory.stat"), cached))
}

// CPUTime returns how much CPU the sandbox has used, gVisor's own share included.
func (s *Sandbox) CPUTime() time.Duration {
	if text, err := os.ReadFile(s.cgroup.path("cpuacct", "cpuacct.usage")); err == nil {
		return time.Duration(figure(string(text), ""))
	}
	if microseconds := figure(s.cgroup.read("cpu.stat"), "usage_usec "); microseconds > 0 {
		return time.Duration(microseconds) * time.Microsecond
	}
	pid, _ := os.ReadFile(s.Path(pidFile))
	return treeTime(strings.TrimSpace(string(pid)))
}

// treeTime adds up the CPU time of a process and its descendants, among which gVisor's kernel runs the sandbox's own.
func treeTime(pid string) (used time.Duration) {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	// After its name come eleven fields, then its time in user and kernel mode, and the same of its dead children.
	if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) >= 15 {
		for _, field := range fields[11:15] {
			ticks, _ := strconv.ParseInt(field, 10, 64)
			used += time.Duration(ticks) * clockTick
		}
	}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			used += treeTime(child)
		}
	}
	return used
}

// figure returns the number on the first line of a text that begins with prefix, or 0.
func figure(text, prefix string) int64 {
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(line, prefix); ok {
			n, _ := strconv.ParseInt(strings.TrimSpace(rest), 10, 64)
			return n
		}
	}
	return 0
}

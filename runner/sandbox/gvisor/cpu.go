//go:build linux

package gvisor

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// clockTick is the unit of the times in /proc, on every Linux.
const clockTick = 10 * time.Millisecond

// CPUTime returns how much CPU the sandbox has used, gVisor's own share included.
func (s *Sandbox) CPUTime() time.Duration {
	if text, err := os.ReadFile(s.cgroup.path("cpuacct", "cpuacct.usage")); err == nil {
		nanoseconds, _ := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
		return time.Duration(nanoseconds)
	}
	for line := range strings.Lines(s.cgroup.read("cpu.stat")) {
		if text, ok := strings.CutPrefix(line, "usage_usec "); ok {
			microseconds, _ := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
			return time.Duration(microseconds) * time.Microsecond
		}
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

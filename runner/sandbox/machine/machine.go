//go:build linux

// Package machine measures what this machine has, and what is left of it. What cannot be measured is 0.
package machine

import (
	"fmt"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/runwall/runwall/schemas"
)

// Capacity is that of a runner which keeps its sandboxes under dir, and takes so many runs.
func Capacity(dir string, runs int) schemas.Capacity {
	disk, _ := diskOf(dir)
	return schemas.Capacity{Runs: runs, CPUs: float64(runtime.NumCPU()), Memory: Memory(), Disk: disk}
}

// Free returns what is left of the memory, and of the disk that dir lies on.
func Free(dir string) (freeMemory, freeDisk schemas.ByteSize) {
	_, freeDisk = diskOf(dir)
	return memory("MemAvailable"), freeDisk
}

// Memory is all that the machine has.
func Memory() schemas.ByteSize { return memory("MemTotal") }

func memory(name string) (kib schemas.ByteSize) {
	text, _ := os.ReadFile("/proc/meminfo")
	_, rest, _ := strings.Cut(string(text), name+":")
	_, _ = fmt.Sscan(rest, &kib)
	return kib * schemas.KiB
}

func diskOf(dir string) (size, free schemas.ByteSize) {
	var disk unix.Statfs_t
	_ = unix.Statfs(dir, &disk)
	block := schemas.ByteSize(disk.Bsize)
	return schemas.ByteSize(disk.Blocks) * block, schemas.ByteSize(disk.Bavail) * block
}

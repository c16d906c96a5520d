//go:build linux

package gvisor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	cgroupRoot = "/sys/fs/cgroup"
	// cgroupParent holds all sandboxes, so that however many are busy, together they weigh as much with the
	// scheduler as the server does.
	cgroupParent = "runwall"
)

// Cgroups is what the machine offers for limits on CPU and memory.
type Cgroups struct {
	// Version is 1 or 2.
	Version int
	// Err says why they cannot be used.
	Err error
	// swap says that swap can be limited too.
	swap bool
}

// cgroup is one sandbox's. runsc makes it and sets its limits; this reads and removes it.
type cgroup struct{ root, name string }

// findCgroup returns the cgroup of a sandbox. One that an older runner started has no parent.
func findCgroup(root, name string) cgroup {
	if old := (cgroup{root, name}); old.exists() {
		return old
	}
	return cgroup{root, cgroupParent + "/" + name}
}

// probeCgroups makes a cgroup, to see whether it comes with the controllers that limits need.
func probeCgroups(root, name string) Cgroups {
	probe, found := findCgroup(root, name), Cgroups{Version: 1}
	needs := map[string]string{"memory": "memory.limit_in_bytes", "cpu": "cpu.cfs_quota_us", "pids": "pids.max"}
	if probe.unified() {
		found.Version, needs["memory"], needs["cpu"] = 2, "memory.max", "cpu.max"
	}
	if Rootless() {
		found.Err = errors.New("cgroups need root")
		return found
	}
	defer func() { _ = probe.remove() }()
	for controller, file := range needs {
		err := os.MkdirAll(probe.path(controller), 0o755)
		if probe.unified() {
			for _, above := range []string{root, filepath.Join(root, cgroupParent)} {
				// If this is refused, the controller's file is missing below.
				_ = os.WriteFile(filepath.Join(above, "cgroup.subtree_control"), []byte("+"+controller), 0)
			}
		}
		if err == nil {
			_, err = os.Stat(probe.path(controller, file))
		}
		if err != nil {
			found.Err = fmt.Errorf("the %s controller of cgroup v%d cannot be used: %w", controller, found.Version, err)
			return found
		}
	}
	found.swap = probe.read("memory.swap.max") != "" || probe.read("memory.memsw.limit_in_bytes") != ""
	return found
}

func (c cgroup) unified() bool {
	_, err := os.Stat(filepath.Join(c.root, "cgroup.controllers"))
	return err == nil
}

func (c cgroup) path(controller string, file ...string) string {
	if c.unified() {
		controller = ""
	}
	return filepath.Join(c.root, controller, c.name, filepath.Join(file...))
}

// read returns a file of the memory controller, or nothing if there is no such file.
func (c cgroup) read(file string) string {
	text, _ := os.ReadFile(c.path("memory", file))
	return strings.TrimSpace(string(text))
}

func (c cgroup) exists() bool {
	_, err := os.Stat(c.path("memory"))
	return err == nil
}

func (c cgroup) processes() (pids []int) {
	for field := range strings.FieldsSeq(c.read("cgroup.procs")) {
		if pid, err := strconv.Atoi(field); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func (c cgroup) holds(pid int) bool {
	memberships, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cgroup")
	return strings.Contains(string(memberships), ":/"+c.name+"\n")
}

// remove fails while a process is left. Under v1 there is a folder for each controller.
func (c cgroup) remove() error {
	dirs := []string{filepath.Join(c.root, c.name)}
	if !c.unified() {
		dirs, _ = filepath.Glob(filepath.Join(c.root, "*", c.name))
	}
	for _, dir := range dirs {
		if _, err := os.Stat(dir); err != nil {
			continue // never made, or already removed under another controller's name
		}
		if err := unix.Rmdir(dir); err != nil {
			return fmt.Errorf("remove cgroup %s: %w", dir, err)
		}
	}
	return nil
}

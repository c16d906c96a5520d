// Package procs reads the tree of a sandbox's processes, from inside.
package procs

import (
	"bytes"
	"os"
	"strconv"
)

// Parent returns the parent of a process, or 0 if it has none or is gone.
func Parent(pid int) int {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The name, in parentheses, may hold anything. The state and the parent follow it.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) < 2 {
		return 0
	}
	parent, _ := strconv.Atoi(string(fields[1]))
	return parent
}

// Descendants returns the children of a process, theirs, and so on, each after its parent.
func Descendants(pid int) (found []int) {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if child, err := strconv.Atoi(entry.Name()); err == nil && child != pid {
			parent := Parent(child)
			children[parent] = append(children[parent], child)
		}
	}
	found = children[pid]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}

// Package tasklist reads and ticks the tasks of a Markdown document.
package tasklist

import (
	"regexp"
	"slices"
	"strings"

	"github.com/runwall/runwall/schemas"
)

var (
	taskLine = regexp.MustCompile(`^\x{feff}?\s*(?:[-*+]|\d+[.)])\s+\[([ xX])\]\s+(\S.*?)\s*$`)
	fence    = regexp.MustCompile("^\\x{feff}?\\s*(```|~~~)")
)

// task is a task with the offset of the mark in its box.
type task struct {
	schemas.PageTask
	box int
}

func parse(text string) (tasks []task) {
	offset, number, fenced := 0, 0, ""
	for line := range strings.Lines(text) {
		number++
		if marks := fence.FindStringSubmatch(line); marks != nil && fenced == "" {
			fenced = marks[1]
		} else if marks != nil && marks[1] == fenced {
			fenced = ""
		} else if at := taskLine.FindStringSubmatchIndex(line); at != nil && fenced == "" {
			tasks = append(tasks, task{schemas.PageTask{Line: number, Text: line[at[4]:at[5]], Done: line[at[2]] != ' '}, offset + at[2]})
		}
		offset += len(line)
	}
	return tasks
}

// Parse returns a document's tasks, without those in fenced code.
func Parse(text string) (tasks []schemas.PageTask) {
	for _, t := range parse(text) {
		tasks = append(tasks, t.PageTask)
	}
	return tasks
}

// Tick returns the document with one box changed. The task is found by its text, so lines may have moved.
func Tick(text string, tick schemas.TaskTick) (string, error) {
	named := slices.DeleteFunc(parse(text), func(t task) bool { return strings.TrimSpace(t.Text) != strings.TrimSpace(tick.Task) })
	at := slices.IndexFunc(named, func(t task) bool { return t.Line == tick.Line || len(named) == 1 })
	switch {
	case len(named) == 0:
		return "", schemas.Conflictf("the list has no task %.200q", tick.Task)
	case at < 0:
		return "", schemas.Conflictf("the list has the task %.200q %d times: give its line", tick.Task, len(named))
	case named[at].Done == tick.Done:
		return text, nil
	}
	mark := " "
	if tick.Done {
		mark = "x"
	}
	return text[:named[at].box] + mark + text[named[at].box+1:], nil
}

//go:build linux

package main

import (
	"errors"
	"os"
	"strings"

	"github.com/runwall/runwall/runner/control/doors"
	"github.com/runwall/runwall/runner/sandbox/desktop"
	"github.com/runwall/runwall/runner/sandbox/fileserver"
)

// door serves one of a workspace's doors on standard input and output.
func door(args []string) error {
	switch doors.Kind(strings.Join(args, " ")) {
	case doors.Files:
		if err := doors.Answer(os.Stdout, nil); err != nil {
			return err
		}
		return fileserver.Serve("/work", os.Stdin, os.Stdout)
	case doors.Desktop:
		return desktop.Serve(os.Stdin, os.Stdout)
	}
	return doors.Answer(os.Stdout, errors.New("the workspace was started by an older Runwall: stop and resume it"))
}

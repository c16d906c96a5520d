//go:build !linux

package server

import (
	"errors"

	"github.com/spf13/cobra"
)

// Commands returns a serve that says where to go instead.
func Commands() []*cobra.Command {
	return []*cobra.Command{{
		Use:                "serve",
		Short:              "Run the whole of Runwall (on Linux)",
		DisableFlagParsing: true,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("gVisor needs Linux. Run `runwall serve` on a Linux machine or VM; then set RUNWALL_URL " +
				"and RUNWALL_TOKEN (its owner.token) here, and every other command works")
		},
	}}
}

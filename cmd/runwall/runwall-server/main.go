//go:build linux

// Command runwall-server holds the server's commands. It lies in libexec, and runwall executes it for them.
package main

import (
	"github.com/runwall/runwall/cmd/runwall/internal/cli"
	"github.com/runwall/runwall/cmd/runwall/internal/server"
)

// version is set by the build.
var version = "dev"

func main() {
	root := cli.Root(version)
	root.AddCommand(server.Commands()...)
	cli.Execute(root)
}

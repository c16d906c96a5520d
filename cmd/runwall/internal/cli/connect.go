package cli

import (
	"cmp"
	"fmt"
	"os"

	"github.com/runwall/runwall/cmd/runwall/internal/datadir"
	"github.com/runwall/runwall/stream/client"
)

// connect finds the server: by RUNWALL_URL and RUNWALL_TOKEN, else by what a server on this machine left in its data directory.
func connect() (*client.Client, error) {
	url, token := os.Getenv("RUNWALL_URL"), os.Getenv("RUNWALL_TOKEN")
	if token != "" && url != "" {
		return client.New(url, token)
	}
	local, err := datadir.FindServer(url)
	if token == "" && err != nil {
		return nil, fmt.Errorf("set RUNWALL_URL and RUNWALL_TOKEN, or start `runwall serve` on this machine: %w", err)
	}
	return client.New(cmp.Or(url, local.URL, "http://"+datadir.DefaultAddress), cmp.Or(token, local.Token))
}

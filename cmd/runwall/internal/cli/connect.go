package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/runwall/runwall/cmd/runwall/internal/datadir"
	"github.com/runwall/runwall/stream/client"
)

// connect finds the server: by RUNWALL_URL and RUNWALL_TOKEN, else by the saved login, else by what a server
// on this machine left in its data directory. A saved token is never sent to another address than its own.
func connect() (*client.Client, error) {
	url, token := os.Getenv("RUNWALL_URL"), os.Getenv("RUNWALL_TOKEN")
	if token != "" && url != "" {
		return client.New(url, token)
	}
	if os.Getenv("RUNWALL_DATA") == "" {
		saved, err := savedLogin()
		if err != nil {
			return nil, err
		} else if saved.URL != "" && (url == "" || strings.TrimRight(url, "/") == saved.URL) {
			return client.New(saved.URL, cmp.Or(token, saved.Token))
		}
	}
	local, err := datadir.FindServer(url)
	if token == "" && err != nil {
		return nil, fmt.Errorf("use `runwall login URL`, set RUNWALL_URL and RUNWALL_TOKEN, or start `runwall serve` on this machine: %w", err)
	}
	return client.New(cmp.Or(url, local.URL, "http://"+datadir.DefaultAddress), cmp.Or(token, local.Token))
}

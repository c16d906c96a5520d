//go:build linux

package runner

import (
	"crypto/rand"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/runwall/runwall/schemas"
)

const (
	recordFile   = "run.json"
	recordFormat = 1
)

var errNewerRecord = errors.New("it was started by a newer version of Runwall, so upgrade")

// sandboxRecord ties a sandbox to its run; schemas/formats/sandbox.md describes it. It is written
// before the claim, and holds no secret. It is not synced, for no sandbox outlives a power cut.
type sandboxRecord struct {
	Format int              `json:"format"`
	Tenant schemas.TenantID `json:"tenant"`
	Run    schemas.RunID    `json:"run"`
	Volume string           `json:"volume"`
	Shape  shape            `json:"shape"`
	// Parent, Request, Stdin and Background are a tool's.
	Parent     schemas.RunID `json:"parent,omitzero"`
	Request    string        `json:"request,omitzero"`
	Stdin      []byte        `json:"stdin,omitzero"`
	Background bool          `json:"background,omitzero"`
}

func (x *execution) writeRecord() error {
	saved := sandboxRecord{
		Format: recordFormat, Tenant: x.Tenant, Run: x.ID, Volume: x.family.volume.ID, Shape: x.shape,
		Request: x.request, Stdin: x.stdin, Background: x.background.Load(),
	}
	if x.parent != nil {
		saved.Parent = x.parent.ID
	}
	data, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	return os.WriteFile(x.sandbox.Path(recordFile), data, 0o600)
}

func readRecord(sandbox place) (sandboxRecord, error) {
	data, err := os.ReadFile(sandbox.Path(recordFile))
	if err != nil {
		return sandboxRecord{}, err
	}
	return parseRecord(data)
}

func parseRecord(data []byte) (saved sandboxRecord, err error) {
	// The format is the first member, so it is known even where the rest has changed.
	if err = json.Unmarshal(data, &saved); saved.Format > recordFormat {
		return saved, errNewerRecord
	} else if err == nil && (saved.Run == "" || !filepath.IsLocal(saved.Volume)) {
		err = errors.New("the record is incomplete")
	}
	return saved, err
}

// loadName returns the name under which this folder's runner claims runs, whatever the machine is called later.
func loadName(dir string) (string, error) {
	path := filepath.Join(dir, "name")
	saved, err := os.ReadFile(path)
	if name := strings.TrimSpace(string(saved)); name != "" {
		return name, nil
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("read the runner's name: %w", err)
	}
	host, _ := os.Hostname() // the rest is a name by itself
	name := host + "-" + strings.ToLower(rand.Text()[:6])
	// Synced: it is by this name that runs are found to be lost after a power cut.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC|os.O_SYNC, 0o600)
	if err != nil {
		return "", fmt.Errorf("name the runner: %w", err)
	}
	_, err = file.WriteString(name + "\n")
	return name, errors.Join(err, file.Close())
}

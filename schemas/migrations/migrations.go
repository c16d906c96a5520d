// Package migrations holds the schema of history, as ClickHouse's SQL.
//
// A released file never changes: add the next. A crash, or a second server, may repeat a file, so
// each statement must be harmless the second time.
package migrations

import (
	"embed"
	"strings"
)

//go:embed *.sql
var files embed.FS

// Migration takes the schema from the version before to Version.
type Migration struct {
	Version    int
	Statements []string
}

// All returns the migrations in order, from version 1.
func All() (all []Migration) {
	entries, _ := files.ReadDir(".") // What is embedded can be read, and comes sorted by name.
	for i, entry := range entries {
		text, _ := files.ReadFile(entry.Name())
		all = append(all, Migration{Version: i + 1, Statements: strings.Split(strings.TrimSuffix(string(text), ";\n"), ";\n")})
	}
	return all
}

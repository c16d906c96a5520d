// Package migrations holds the schema of history, as ClickHouse's SQL.
//
// A released file never changes: add the next. A crash, or a second server, may repeat a file, so
// each statement must be harmless the second time.
package migrations

import (
	_ "embed"
	"strings"
)

//go:embed 0001_history.sql
var history string

//go:embed 0002_sessions.sql
var sessions string

// Migration takes the schema from the version before to Version.
type Migration struct {
	Version    int
	Statements []string
}

// All returns the migrations in order, from version 1.
func All() (all []Migration) {
	for i, file := range []string{history, sessions} {
		all = append(all, Migration{Version: i + 1, Statements: strings.Split(strings.TrimSuffix(file, ";\n"), ";\n")})
	}
	return all
}

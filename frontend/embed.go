// Package frontend holds the built dashboard.
package frontend

import (
	"embed"
	"io/fs"
)

//go:embed all:dist
var built embed.FS

// Files returns what `npm run build` last left in dist. Before the first build it has no index.html.
func Files() fs.FS {
	files, _ := fs.Sub(built, "dist") // fails only for a malformed name
	return files
}

// Package migrations holds the SQL that creates and upgrades the registry's tables. The files are
// in goose's format, with no part to undo them, and are numbered alike for both databases. A released file never changes.
package migrations

import "embed"

// Files has the folders postgres and sqlite.
//
//go:embed postgres sqlite
var Files embed.FS

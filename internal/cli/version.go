package cli

import (
	"runtime/debug"

	"github.com/streamschema/registry/internal/text"
)

// version returns what --version prints.
func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "(unknown)"
	}
	return text.Printable(versionOrCommit(info)) + " " + info.GoVersion
}

// versionOrCommit returns the module's version or, if the build has none, its commit.
func versionOrCommit(info *debug.BuildInfo) string {
	const unversioned = "(devel)"
	if info.Main.Version != "" && info.Main.Version != unversioned {
		return info.Main.Version
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	commit := settings["vcs.revision"]
	if commit == "" {
		return unversioned
	}
	if settings["vcs.modified"] == "true" {
		return commit + "+dirty"
	}
	return commit
}

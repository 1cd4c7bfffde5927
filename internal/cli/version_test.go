package cli

import (
	"runtime/debug"
	"testing"
)

func TestTheVersionIsTheModulesOrElseTheCommit(t *testing.T) {
	commit := debug.BuildSetting{Key: "vcs.revision", Value: "0123abc"}
	modified := debug.BuildSetting{Key: "vcs.modified", Value: "true"}
	for want, info := range map[string]debug.BuildInfo{
		"v1.2.3":        {Main: debug.Module{Version: "v1.2.3"}, Settings: []debug.BuildSetting{commit}},
		"0123abc":       {Main: debug.Module{Version: "(devel)"}, Settings: []debug.BuildSetting{commit}},
		"0123abc+dirty": {Settings: []debug.BuildSetting{commit, modified}},
		"(devel)":       {},
	} {
		if got := versionOrCommit(&info); got != want {
			t.Errorf("want %s, got %s", want, got)
		}
	}
}

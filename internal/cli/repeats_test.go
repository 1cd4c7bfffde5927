package cli

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// listFlags are the flags that may be repeated, each with any command for which that holds.
var listFlags = []string{
	"--acknowledge", "--against", "--grant", "--http-host", "--include", "--key", "--kind", "--label", "--metadata", "--no-metadata",
	"--remove-label", "pull --table", "pull --exclude", "pull --rename", "--brokers", "--waive", "declare --field",
}

// samples has two values for each kind of flag.
var samples = [][2]string{
	{"1", "2"},
	{"true", "false"},
	{"1h", "2h"},
	{"a=1", "b=2"},
	{"t.a=b", "t.c=d"},
	{"TYPE_CHANGED:a", "TYPE_CHANGED:b"},
	{"text", "json"},
	{"info", "warn"},
	{"NONE", "FULL"},
	{"avro", "spark"},
	{"branch-reset", "branch-merged"},
	{"murmur2", "crc32"},
	{"PLAIN", "SCRAM-SHA-256"},
}

// parse takes a command line as far as the point where its command would run.
func parse(path []string, flags ...string) (syntaxErr, refusal error) {
	root := new(app).root()
	root.SetOut(io.Discard)
	cmd, _, _ := root.Find(path)
	if err := cmd.ParseFlags(flags); err != nil {
		return err, nil
	}
	return nil, root.PersistentPreRunE(cmd, nil)
}

func eachFlag(cmd *cobra.Command, visit func(cmd *cobra.Command, flag string)) {
	for _, flags := range []*pflag.FlagSet{cmd.LocalFlags(), cmd.InheritedFlags()} {
		flags.VisitAll(func(flag *pflag.Flag) { visit(cmd, "--"+flag.Name) })
	}
	for _, sub := range cmd.Commands() {
		eachFlag(sub, visit)
	}
}

func TestNoFlagDropsAValueInSilence(t *testing.T) {
	eachFlag(new(app).root(), func(cmd *cobra.Command, flag string) {
		path := strings.Fields(cmd.CommandPath())[1:]
		isList := slices.Contains(listFlags, flag) || slices.Contains(listFlags, cmd.Name()+" "+flag)
		for _, values := range samples {
			syntaxErr, refusal := parse(path, flag+"="+values[0], flag+"="+values[1])
			if syntaxErr != nil {
				continue
			}
			if refused := refusal != nil && strings.Contains(refusal.Error(), flag+" takes one value"); refused == isList {
				t.Errorf("%s %s, given %q: %v", cmd.CommandPath(), flag, values, refusal)
			}
			return
		}
		t.Errorf("%s %s takes none of the samples", cmd.CommandPath(), flag)
	})
}

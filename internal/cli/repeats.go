package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A recordedValue is a flag's value that remembers each text that it was given. It has no IsBoolFlag
// method, even around a boolean, because pflag's help would then add [=true|false] to the flag.
type recordedValue struct {
	pflag.Value
	given []string
}

func (r *recordedValue) Set(text string) error {
	r.given = append(r.given, text)
	return r.Value.Set(text)
}

// prepareFlags makes every flag of a command, and of those under it, a [recordedValue], and lets the shell
// complete those that take certain words.
func prepareFlags(cmd *cobra.Command) {
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if value, ok := flag.Value.(wordsValue); ok {
			completeWith(cmd, flag.Name, value.words())
		}
		flag.Value = &recordedValue{Value: flag.Value}
		if flag.DefValue == "[]" { // pflag's help hides an empty list only for its own types, and would now print it
			flag.DefValue = ""
		}
	})
	for _, sub := range cmd.Commands() {
		prepareFlags(sub)
	}
}

// visitGiven visits the flags that are on the command line.
func visitGiven(cmd *cobra.Command, visit func(name string, value *recordedValue)) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if value, ok := flag.Value.(*recordedValue); ok {
			visit(flag.Name, value)
		}
	})
}

// refuseRepeats fails if a flag that holds one value was given two, since pflag would drop the first.
// The error does not show them, as they may be tokens or URLs with passwords.
func refuseRepeats(cmd *cobra.Command) (err error) {
	visitGiven(cmd, func(name string, value *recordedValue) {
		_, isSlice := value.Value.(pflag.SliceValue)
		ours, _ := value.Value.(funcValue)
		if !isSlice && !ours.isList && len(slices.Compact(slices.Clone(value.given))) > 1 {
			err = errors.Join(err, fmt.Errorf("--%s takes one value, and was given %d", name, len(value.given)))
		}
	})
	return err
}

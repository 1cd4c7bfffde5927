package cli

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/text"
)

const variableAnnotation = "variable"

// bindEnvironment lets each named flag be set by a REGISTRY_* environment variable.
func bindEnvironment(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		variable := "REGISTRY_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		flag := flags.Lookup(name)
		flag.Usage += " [$" + variable + "]"
		flag.Annotations = map[string][]string{variableAnnotation: {variable}}
	}
}

// fromEnvironment sets the flags that were not given from their variables.
func fromEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		for _, variable := range flag.Annotations[variableAnnotation] {
			if value := os.Getenv(variable); value != "" && !flag.Changed {
				if cause := flag.Value.Set(value); cause != nil {
					err = errors.Join(err, fmt.Errorf("$%s: %w", variable, cause))
				}
			}
		}
	})
	return err
}

// choiceValue is a flag that takes one of a few words, in any letter case, with - or _.
type choiceValue[T ~string] struct {
	value   *T
	choices []T
}

func choice[T ~string](value *T, choices ...T) pflag.Value { return choiceValue[T]{value, choices} }

func (c choiceValue[T]) String() string { return string(*c.value) }
func (c choiceValue[T]) Type() string   { return "word" }

func (c choiceValue[T]) Set(word string) error {
	fold := func(s string) string { return strings.ToLower(strings.ReplaceAll(s, "_", "-")) }
	i := slices.IndexFunc(c.choices, func(choice T) bool { return fold(string(choice)) == fold(word) })
	if i < 0 {
		return fmt.Errorf("choose one of %s", strings.Join(c.words(), ", "))
	}
	*c.value = c.choices[i]
	return nil
}

func (c choiceValue[T]) words() []string {
	words := make([]string, len(c.choices))
	for i, choice := range c.choices {
		words[i] = string(choice)
	}
	return words
}

// A wordsValue is a flag's value that the shell can complete.
type wordsValue interface{ words() []string }

func completeWith(cmd *cobra.Command, flag string, words []string) {
	// It fails only for a flag that is missing or done twice.
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

func modeFlag(cmd *cobra.Command, mode *compat.Mode, usage string) {
	cmd.Flags().Var(choice(mode, compat.Modes()...), "mode", usage+": NONE, BACKWARD, FORWARD or FULL, the last three also with _TRANSITIVE")
}

// arguments accepts from least to most arguments, and shows the usage otherwise.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}

func allowRemovalFlag(cmd *cobra.Command, allow *bool) {
	cmd.Flags().BoolVar(allow, "allow-removal", false, "let fields be removed")
}

func messageFlag(cmd *cobra.Command, message *string) {
	cmd.Flags().StringVarP(message, "message", "m", "", "`TEXT` that says what has changed")
}

// reasonFlag adds --reason, unless the command has it.
func reasonFlag(cmd *cobra.Command, reason *string) {
	if cmd.Flags().Lookup("reason") != nil {
		return
	}
	cmd.Flags().StringVar(reason, "reason", "", "`TEXT` that says why, for the event log")
}

func dryRunFlag(cmd *cobra.Command, dryRun *bool) {
	cmd.Flags().BoolVar(dryRun, "dry-run", false, "show what would happen, and write nothing")
}

func expectedVersionFlag(cmd *cobra.Command, number *int32) {
	cmd.Flags().Int32Var(number, "expected-version", 0, "change nothing unless the head is version `N`")
}

func acknowledgementFlags(cmd *cobra.Command, acknowledge *[]string, reason *string) {
	acknowledgeFlag(cmd, acknowledge, compat.GatedRules())
	reasonFlag(cmd, reason)
}

func acknowledgeFlag(cmd *cobra.Command, acknowledge *[]string, rules []string) {
	cmd.Flags().StringSliceVar(acknowledge, "acknowledge", nil, "a GATED `RULE` to let through; list exactly those that fire")
	completeWith(cmd, "acknowledge", rules)
}

func waiverFlags(cmd *cobra.Command, waive *[]string, reason *string) {
	cmd.Flags().Var(findingsValue(waive), "waive", "a BREAKING finding to let through, for the rest of the epoch; list exactly those that fire")
	reasonFlag(cmd, reason)
}

// A funcValue is a flag's value that is read by a function, and has no default to show.
type funcValue struct {
	// form stands for the value in the help.
	form string
	// isList is set if it keeps all that it is given, as a [pflag.SliceValue] does.
	isList bool
	set    func(string) error
}

func (v funcValue) String() string        { return "" }
func (v funcValue) Type() string          { return v.form }
func (v funcValue) Set(text string) error { return v.set(text) }

var findingInList = regexp.MustCompile("(?:`[^`]*`?|[^,`])+")

// findingsValue is a repeatable RULE:PATH flag. Commas part findings, except in a name's backticks.
func findingsValue(findings *[]string) pflag.Value {
	return funcValue{form: "RULE:PATH", isList: true, set: func(list string) error {
		for _, finding := range findingInList.FindAllString(list, -1) {
			if _, err := compat.ParseFindingID(finding); err != nil {
				return err
			}
			*findings = append(*findings, finding)
		}
		return nil
	}}
}

// labelsValue is a repeatable KEY=VALUE flag. Unlike pflag's own, it takes commas as text.
func labelsValue(labels *map[string]string) pflag.Value {
	*labels = map[string]string{}
	return funcValue{form: "KEY=VALUE", isList: true, set: func(pair string) error {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return errors.New("write KEY=VALUE")
		}
		if earlier, given := (*labels)[key]; given && earlier != value {
			return fmt.Errorf("the label %s has the value %s already", text.Quote(key), text.Quote(earlier))
		}
		(*labels)[key] = value
		return nil
	}}
}

func inPlaceFlag(cmd *cobra.Command, inPlace *bool) {
	cmd.Flags().BoolVar(inPlace, "in-place", false, "change a key within its topic, which must have been emptied; otherwise use 'topic rekey'")
}

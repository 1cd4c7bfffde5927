package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/wire"
)

// auditFlags adds the flags that filter a list of events.
func auditFlags(cmd *cobra.Command, req *pb.ListEventsRequest) {
	flags := cmd.Flags()
	flags.Var(timeValue(&req.Since), "since", "only events at or after this time: RFC 3339, a date, or how long ago, such as 24h or 7d")
	flags.Var(timeValue(&req.Until), "until", "only events before this time")
	flags.StringVar(&req.Author, "author", "", "only events by this `NAME`, which may be a pattern with *")
	flags.Var(kindsValue(&req.Kinds), "kind", "only events of this kind, such as branch-reset; may be repeated")
	completeWith(cmd, "kind", wire.EventKindWords())
	flags.Int64Var(&req.ProposalId, "proposal", 0, "only events of the proposal with this `ID`")
	flags.Func("rule", "only events that acknowledged, waived or were warned of this `RULE`", func(rule string) error {
		req.Rule = asConstant(rule)
		return nil
	})
}

// asConstant spells a word as the API does: branch-reset becomes BRANCH_RESET.
func asConstant(word string) string { return strings.ToUpper(strings.ReplaceAll(word, "-", "_")) }

// kindsValue is a repeatable flag that takes kinds of event, parted by commas.
func kindsValue(kinds *[]pb.EventKind) pflag.Value {
	return funcValue{form: "KIND", isList: true, set: func(list string) error {
		for word := range strings.SplitSeq(list, ",") {
			var kind string
			if err := choice(&kind, wire.EventKindWords()...).Set(word); err != nil {
				return err
			}
			*kinds = append(*kinds, wire.EventKind(asConstant(kind)))
		}
		return nil
	}}
}

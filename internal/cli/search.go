package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/text"
)

func searchCommand(a *app) *cobra.Command {
	req := &pb.SearchFieldsRequest{PageSize: pageSize}
	cmd := &cobra.Command{
		Use:   "search [REF-PATTERN]",
		Short: "Find fields across streams, by name, metadata, label or type",
		Long: `Find fields across streams, by name, metadata, label or type.

Every filter must hold. Each is an exact text, or a pattern in which * stands for any run of
characters. Without a branch, the head of each stream's default branch is searched.`,
		Example:           "  registry search --field '*email*'\n  registry search --metadata pii=true --label team=sales\n  registry search 'sales.*@staging' --type decimal",
		Args:              arguments(0, 1),
		ValidArgsFunction: a.conn.completeRef,
		RunE: func(cmd *cobra.Command, args []string) error {
			if req.GetField() == "" && req.GetType() == "" && len(req.GetMetadata())+len(req.GetNoMetadata())+len(req.GetLabels()) == 0 {
				return usagef("give --field, --metadata, --no-metadata, --label or --type; --field '*' finds every field")
			}
			ref, err := a.conn.optionalRef(args)
			if err != nil {
				return err
			}
			req.Stream, req.Branch = ref.Stream, ref.Branch
			fields, err := collect(cmd.Context(), a.conn.api().SearchFields, req, &req.PageToken, (*pb.SearchFieldsResponse).GetFields, 0)
			if err != nil {
				return err
			}
			a.out.Message(&pb.SearchFieldsResponse{Fields: fields})
			printList(a.out, fields, "no field matches", "REF PATH TYPE ROLE MATCHED", func(f *pb.FoundField) []string { return foundFieldRow(req, f) })
			return nil
		},
	}
	cmd.Flags().StringVar(&req.Field, "field", "", "a field's `NAME` at any depth, or its path")
	cmd.Flags().StringArrayVar(&req.Metadata, "metadata", nil, "`KEY[=VALUE]` in the field's metadata; may be repeated")
	cmd.Flags().StringArrayVar(&req.NoMetadata, "no-metadata", nil, "`KEY[=VALUE]` that the field's metadata lacks; may be repeated")
	cmd.Flags().StringArrayVar(&req.Labels, "label", nil, "`KEY=VALUE` among the stream's labels; may be repeated")
	cmd.Flags().StringVar(&req.Type, "type", "", "the field's `TYPE`, such as long, decimal or decimal(10,2); with ? at its end, only if nullable")
	return cmd
}

func foundFieldRow(req *pb.SearchFieldsRequest, f *pb.FoundField) []string {
	dataType := f.GetType()
	if f.GetNullable() {
		dataType += "?"
	}
	var roles, matched []string
	if f.GetKeyPosition() > 0 {
		roles = append(roles, fmt.Sprint("key ", f.GetKeyPosition()))
	}
	if f.GetDeletion() {
		roles = append(roles, "deletion")
	}
	if f.GetOrdering() {
		roles = append(roles, "ordering")
	}
	if req.GetField() != "" {
		matched = append(matched, "name")
	}
	if req.GetType() != "" {
		matched = append(matched, "type")
	}
	matched = slices.Concat(matched, f.GetMatchedMetadata())
	for _, condition := range req.GetNoMetadata() {
		matched = append(matched, "no "+condition)
	}
	for _, label := range f.GetMatchedLabels() {
		matched = append(matched, "label "+label)
	}
	return []string{text.Ref(f.GetStream(), f.GetBranch(), f.GetVersion()), f.GetPath(), dataType, strings.Join(roles, ", "), strings.Join(matched, ", ")}
}

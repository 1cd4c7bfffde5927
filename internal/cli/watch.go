package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli/output"
)

func watchCommand(a *app) *cobra.Command {
	var cursor string
	cmd := &cobra.Command{
		Use:     "watch [REF]",
		Short:   "Print changes as they happen, across restarts of the server",
		Example: "  registry watch\n  registry watch 'sales.*'\n  registry watch orders@master --output json --cursor \"$LAST_CURSOR\"",
	}
	cmd.Flags().StringVar(&cursor, "cursor", "", "start after the event with this `CURSOR`, and not now")
	return a.conn.onOptionalRef(cmd, func(ctx context.Context, ref client.Ref) error {
		for event, err := range a.conn.client.Watch(ctx, ref, cursor) {
			if ctx.Err() != nil || a.stdout.Err() != nil {
				return nil
			}
			if err != nil {
				return err
			}
			a.out.Message(&pb.WatchResponse{Event: event})
			if event.GetKind() == pb.EventKind_EVENT_KIND_WATCH_STARTED {
				a.out.Notes().Line(output.Faint, "watching from cursor %s", event.GetCursor())
			} else {
				a.out.Text().Line(output.Plain, "%s", strings.Join(eventRow(event), "  "))
			}
		}
		return nil
	})
}

package grpcapi_test

import (
	"slices"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/must"
)

func TestEventFilters(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		f.create("s", "a:long key(a)")
		must.Get(f.reset("s", "a:string key(a)", "KEY_TYPE_CHANGED"))(t)
		waiver := &pb.RegisterSchemaRequest{Waive: []string{"REQUIRED_FIELD_ADDED:n"}, Reason: "test"}
		must.Get(f.RegisterSchema(ctx, with(registration("s", "a:string n:long key(a)"), waiver)))(t)
		second := f.events()[1].GetCreateTime()
		for _, c := range []struct {
			req  *pb.ListEventsRequest
			want []int64
		}{
			{&pb.ListEventsRequest{Since: second}, []int64{2, 3}},
			{&pb.ListEventsRequest{Since: timestamppb.New(second.AsTime().Add(time.Nanosecond))}, []int64{3}},
			{&pb.ListEventsRequest{Until: second}, []int64{1}},
			{&pb.ListEventsRequest{Author: "anon*s"}, []int64{1, 2, 3}},
			{&pb.ListEventsRequest{Author: "Anonymous"}, nil},
			{&pb.ListEventsRequest{Author: "anon%' OR ''='"}, nil},
			{&pb.ListEventsRequest{Kinds: []pb.EventKind{pb.EventKind_EVENT_KIND_BRANCH_RESET, pb.EventKind_EVENT_KIND_STREAM_CREATED}}, []int64{1, 2}},
			{&pb.ListEventsRequest{Rule: "KEY_TYPE_CHANGED", Stream: "s"}, []int64{2}},
			{&pb.ListEventsRequest{Rule: "TYPE_CHANGED"}, nil},
			{&pb.ListEventsRequest{Rule: "REQUIRED_FIELD_ADDED"}, []int64{3}},
			{&pb.ListEventsRequest{Rule: "REQUIRED_FIELD_ADDED", Until: second}, nil},
		} {
			var got []int64
			c.req.PageSize = 1
			for more := true; more; more = c.req.GetPageToken() != "" {
				reply := must.Get(f.ListEvents(ctx, c.req))(t)
				for _, e := range reply.GetEvents() {
					got = append(got, e.GetRevision())
				}
				c.req.PageToken = reply.GetNextPageToken()
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("%v found %v, want %v", c.req, got, c.want)
			}
		}
		token := must.Get(f.ListEvents(ctx, &pb.ListEventsRequest{PageSize: 1}))(t).GetNextPageToken()
		fails(t, errOf(f.ListEvents(ctx, &pb.ListEventsRequest{PageToken: token, Author: "*"})), codes.InvalidArgument, "page_token")
		fails(t, errOf(f.ListEvents(ctx, &pb.ListEventsRequest{Kinds: []pb.EventKind{999}})), codes.InvalidArgument, "kinds")
		fails(t, errOf(f.ListEvents(ctx, &pb.ListEventsRequest{Rule: "%"})), codes.InvalidArgument, "rule")
		fails(t, errOf(f.ListEvents(ctx, &pb.ListEventsRequest{Since: &timestamppb.Timestamp{Nanos: -1}})), codes.InvalidArgument, "since")
	})
}

func TestTheHeadAtATime(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		f.create("s", "a:long")
		must.Get(f.branch("s@dev"))(t)
		must.Get(f.register("s@dev", "a:long b:long?"))(t)
		must.Get(f.DeleteBranch(ctx, &pb.DeleteBranchRequest{Stream: "s", Branch: "dev"}))(t)
		must.Get(f.branch("s@dev"))(t)
		must.Get(f.DeleteStream(ctx, &pb.DeleteStreamRequest{Stream: "s"}))(t)
		must.Get(f.UndeleteStream(ctx, &pb.UndeleteStreamRequest{Stream: "s"}))(t)
		events := f.events()
		for i, want := range []struct {
			number int32
			err    string
		}{{err: "did not exist"}, {number: 1}, {number: 2}, {err: ": s@dev was deleted"}, {number: 3}, {err: ": s was deleted"}, {number: 3}} {
			reply, err := f.GetVersion(ctx, &pb.GetVersionRequest{Stream: "s", Branch: "dev", AtTime: events[i].GetCreateTime()})
			equal(t, reply.GetVersion().GetNumber(), want.number)
			if want.err != "" {
				fails(t, err, codes.NotFound, want.err)
			}
		}
		fails(t, errOf(f.GetVersion(ctx, &pb.GetVersionRequest{Stream: "s", Number: 1, AtTime: timestamppb.Now()})), codes.InvalidArgument, "at_time")
	})
}

func TestAStreamUpdateRecordsOldAndNewValues(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("s", "a:long")
		must.Get(f.UpdateStream(t.Context(), &pb.UpdateStreamRequest{Stream: "s", Labels: map[string]string{"a": "1", "b": "2", "same": "x"}}))(t)
		must.Get(f.UpdateStream(t.Context(), &pb.UpdateStreamRequest{Stream: "s", Description: "new", Labels: map[string]string{"b": "3", "c": "", "same": "x"}}))(t)
		equal(t, f.events()[2].GetMessage(),
			`changed the description and labels: description from "" to "new", "a" from "1" to none, "b" from "2" to "3", "c" from none to ""`)
	})
}

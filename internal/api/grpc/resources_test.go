package grpcapi_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	pb "github.com/streamschema/registry/gen/streamschema/v1"

	"github.com/streamschema/registry/internal/testkit/must"
)

func TestBranches(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		first := f.create("orders", orders)
		must.Get(f.register("orders", orders+" email:string?"))(t)
		f.setMode("orders", pb.CompatibilityMode_COMPATIBILITY_MODE_FULL)
		create := func(name string, options *pb.CreateBranchRequest) (*pb.CreateBranchResponse, error) {
			return f.CreateBranch(t.Context(), with(&pb.CreateBranchRequest{Stream: "orders", Branch: name}, options))
		}
		body := func(notation string, acknowledge ...string) *pb.CreateBranchRequest {
			return &pb.CreateBranchRequest{Body: &pb.CreateBranchRequest_Schema{Schema: message(notation)}, Acknowledge: acknowledge, Reason: "x"}
		}

		old := must.Get(create("feature/old", &pb.CreateBranchRequest{ParentVersion: 1}))(t)
		equal(t, old.GetVersion().GetSchema(), first.GetSchema())
		equal(t, old.GetBranch(), &pb.Branch{
			Stream: "orders", Name: "feature/old", Mode: pb.CompatibilityMode_COMPATIBILITY_MODE_FULL,
			Parent: "master", ParentVersion: 1, HeadVersion: 1, Epoch: 1, RequiredApprovals: 1, CreateTime: old.GetBranch().GetCreateTime(),
		})
		fails(t, errOf(create("feature/old", nil)), codes.AlreadyExists)
		fails(t, errOf(create("x", &pb.CreateBranchRequest{ParentVersion: 3})), codes.NotFound, "its head is version 2")
		must.Get(create("breaking", body(orders+" required:long")))(t)
		fails(t, errOf(create("dev", body(longKey))), codes.FailedPrecondition, "KEY_TYPE_CHANGED")
		rekeyed := must.Get(create("dev", body(longKey, "KEY_TYPE_CHANGED")))(t).GetVersion()
		equal(t, place(rekeyed), [4]int32{1, 1, 5, 6})

		fails(t, errOf(f.DeleteBranch(t.Context(), &pb.DeleteBranchRequest{Stream: "orders"})), codes.FailedPrecondition, "default branch")
		must.Get(f.DeleteBranch(t.Context(), &pb.DeleteBranchRequest{Stream: "orders", Branch: "dev"}))(t)
		f = f.restart()
		fails(t, errOf(f.get("orders@dev", 0)), codes.NotFound, "deleted")
		fails(t, errOf(f.register("orders@dev", longKey)), codes.NotFound)
		equal(t, must.Get(f.get("orders@dev", 1))(t).GetVersion(), rekeyed)

		// Deleting is no way round the gate.
		fails(t, errOf(create("dev", nil)), codes.FailedPrecondition, "KEY_TYPE_CHANGED", "deleted branch")
		again := must.Get(create("dev", &pb.CreateBranchRequest{Acknowledge: []string{"KEY_TYPE_CHANGED"}, Reason: "x"}))(t)
		equal(t, place(again.GetVersion()), [4]int32{2, 2, 3, 2})
		equal(t, f.events()[len(f.events())-1].GetReplayRequired(), true)
	})
}

func TestStreamSettingsAndDeletion(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		create := &pb.CreateStreamRequest{
			Stream: "s", Branch: "main", Description: "d", Labels: map[string]string{"team": "a'\"b"}, Body: &pb.CreateStreamRequest_SchemaJson{SchemaJson: "{}"},
		}
		made := must.Get(f.CreateStream(t.Context(), create))(t)
		equal(t, f.head("s").GetBranch(), "main")
		fails(t, errOf(f.CreateStream(t.Context(), create)), codes.AlreadyExists)

		update := func(req *pb.UpdateStreamRequest, mask ...string) (*pb.UpdateStreamResponse, error) {
			req.Stream, req.UpdateMask = "s", &fieldmaskpb.FieldMask{Paths: mask}
			return f.UpdateStream(t.Context(), req)
		}
		equal(t, must.Get(update(&pb.UpdateStreamRequest{Description: "d"}))(t).GetStream(), made.GetStream())
		updated := must.Get(update(&pb.UpdateStreamRequest{Labels: map[string]string{"x": "y"}}, "description"))(t).GetStream()
		equal(t, updated.GetDescription(), "")
		equal(t, updated.GetLabels(), create.GetLabels())
		fails(t, errOf(update(&pb.UpdateStreamRequest{}, "default_branch")), codes.InvalidArgument, "update_mask")
		fails(t, errOf(update(&pb.UpdateStreamRequest{})), codes.InvalidArgument, "update_mask")

		deleted := must.Get(f.DeleteStream(t.Context(), &pb.DeleteStreamRequest{Stream: "s"}))(t).GetStream()
		f = f.restart()
		equal(t, must.Get(f.GetStream(t.Context(), &pb.GetStreamRequest{Stream: "s", ShowDeleted: true}))(t).GetStream(), deleted)
		fails(t, errOf(f.get("s", 1)), codes.NotFound, "undelete")
		fails(t, errOf(f.RegisterSchema(t.Context(), with(registration("s", "a:long"), &pb.RegisterSchemaRequest{AllowMissing: true}))), codes.NotFound)
		fails(t, errOf(f.CreateStream(t.Context(), create)), codes.AlreadyExists, "undelete")
		equal(t, len(must.Get(f.ListStreams(t.Context(), &pb.ListStreamsRequest{}))(t).GetStreams()), 0)
		equal(t, must.Get(f.GetSchema(t.Context(), &pb.GetSchemaRequest{SchemaId: 1, AsJson: true}))(t).GetSchemaJson(), `{"fields":[]}`)

		must.Get(f.UndeleteStream(t.Context(), &pb.UndeleteStreamRequest{Stream: "s"}))(t)
		equal(t, f.head("s"), made.GetVersion())
		fails(t, errOf(f.UndeleteStream(t.Context(), &pb.UndeleteStreamRequest{Stream: "s"})), codes.AlreadyExists)
		equal(t, len(f.events()), 4)
	})
}

// pages follows a list to its end, and returns each page's keys.
func pages[Item any](key func(Item) string, list func(token string) ([]Item, string)) (all [][]string) {
	for token := ""; ; {
		var items []Item
		items, token = list(token)
		keys := []string{}
		for _, item := range items {
			keys = append(keys, key(item))
		}
		if all = append(all, keys); token == "" {
			return all
		}
	}
}

func TestPaging(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		for _, name := range []string{"b", "a_1", "B", "a-1", "a.1"} {
			f.create(name, "")
			must.Get(f.branch("b@" + name))(t)
		}
		must.Get(f.UpdateStream(t.Context(), &pb.UpdateStreamRequest{Stream: "b", Labels: map[string]string{"k": "v"}}))(t)
		must.Get(f.register("b", "a:long?"))(t)
		must.Get(f.reset("b", "b:long"))(t)

		streams := func(filter *pb.ListStreamsRequest) [][]string {
			return pages((*pb.Stream).GetName, func(token string) ([]*pb.Stream, string) {
				reply := must.Get(f.ListStreams(t.Context(), with(&pb.ListStreamsRequest{PageSize: 2, PageToken: token}, filter)))(t)
				return reply.GetStreams(), reply.GetNextPageToken()
			})
		}
		equal(t, streams(nil), [][]string{{"B", "a-1"}, {"a.1", "a_1"}, {"b"}})
		equal(t, streams(&pb.ListStreamsRequest{Prefix: "a"}), [][]string{{"a-1", "a.1"}, {"a_1"}})
		equal(t, streams(&pb.ListStreamsRequest{Labels: map[string]string{"k": "v"}}), [][]string{{"b"}})

		equal(t, pages((*pb.Branch).GetName, func(token string) ([]*pb.Branch, string) {
			reply := must.Get(f.ListBranches(t.Context(), &pb.ListBranchesRequest{Stream: "b", PageSize: 3, PageToken: token}))(t)
			return reply.GetBranches(), reply.GetNextPageToken()
		}), [][]string{{"B", "a-1", "a.1"}, {"a_1", "b", "master"}})

		versions := func(filter *pb.ListVersionsRequest) [][]string {
			return pages(func(v *pb.Version) string { return fmt.Sprint(v.GetNumber()) }, func(token string) ([]*pb.Version, string) {
				reply := must.Get(f.ListVersions(t.Context(), with(&pb.ListVersionsRequest{Stream: "b", PageSize: 2, PageToken: token}, filter)))(t)
				equal(t, slices.ContainsFunc(reply.GetVersions(), func(v *pb.Version) bool { return v.GetBody() != nil }), false)
				return reply.GetVersions(), reply.GetNextPageToken()
			})
		}
		equal(t, versions(nil), [][]string{{"1", "2"}, {"3"}})
		equal(t, versions(&pb.ListVersionsRequest{NewestFirst: true}), [][]string{{"3", "2"}, {"1"}})
		equal(t, versions(&pb.ListVersionsRequest{Epoch: 2}), [][]string{{"3"}})

		events := func(filter *pb.ListEventsRequest) [][]string {
			return pages(func(e *pb.Event) string { return fmt.Sprint(e.GetRevision()) }, func(token string) ([]*pb.Event, string) {
				reply := must.Get(f.ListEvents(t.Context(), with(&pb.ListEventsRequest{Stream: "b", Branch: "master", PageSize: 2, PageToken: token}, filter)))(t)
				return reply.GetEvents(), reply.GetNextPageToken()
			})
		}
		equal(t, events(nil), [][]string{{"1", "11"}, {"12", "13"}})
		equal(t, events(&pb.ListEventsRequest{NewestFirst: true}), [][]string{{"13", "12"}, {"11", "1"}})

		token := must.Get(f.ListStreams(t.Context(), &pb.ListStreamsRequest{PageSize: 1}))(t).GetNextPageToken()
		fails(t, errOf(f.ListStreams(t.Context(), &pb.ListStreamsRequest{PageToken: token, Prefix: "a"})), codes.InvalidArgument, "page_token")
		fails(t, errOf(f.ListEvents(t.Context(), &pb.ListEventsRequest{PageToken: token})), codes.InvalidArgument, "page_token")
	})
}

func TestDiffVersions(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("a", "x:integer")
		f.create("b", "x:long")
		must.Get(f.register("a", "x:long"))(t)
		reply := must.Get(f.DiffVersions(t.Context(), &pb.DiffVersionsRequest{Before: &pb.VersionRef{Stream: "a", Number: 1}, After: &pb.VersionRef{Stream: "b"}}))(t)
		equal(t, reply.GetChanges(), []*pb.Change{{Kind: pb.ChangeKind_CHANGE_KIND_TYPE_CHANGED, Path: "x", Before: "integer", After: "long"}})
		equal(t, f.head("a").GetSchemaId(), f.head("b").GetSchemaId())
	})
}

func TestValidateRecords(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("s", "a:long")
		must.Get(f.register("s", "a:long b:date?"))(t)
		req := &pb.ValidateRecordsRequest{Stream: "s", Records: []string{`{"a": 1}`, `{"a": 1, "b": "2026-01-31"}`}}
		equal(t, must.Get(f.ValidateRecords(t.Context(), req))(t).GetValid(), true)
		req.Number = 1
		reply := must.Get(f.ValidateRecords(t.Context(), req))(t)
		equal(t, []bool{reply.GetValid(), reply.GetResults()[0].GetValid(), reply.GetResults()[1].GetValid()}, []bool{false, true, false})
		equal(t, reply.GetResults()[1].GetFindings()[0].GetPath(), "b")

		// The most faults that there can be still fit a reply, and the last record has its share.
		req.Records = slices.Repeat([]string{"{" + strings.Repeat(`"unknown":1,`, 200) + `"a":1}`}, 1000)
		last := must.Get(f.ValidateRecords(t.Context(), req))(t).GetResults()[999]
		equal(t, len(last.GetFindings()) > 0 && len(last.GetFindings())+int(last.GetOmittedFindings()) == 100, true)
	})
}

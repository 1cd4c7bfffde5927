package grpcapi_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

// search follows a search through its pages, and returns each field as stream@branch/path.
func (f *fixture) search(ctx context.Context, req *pb.SearchFieldsRequest) (found string, pages int) {
	var fields []string
	for more := true; more; pages++ {
		reply := must.Get(f.SearchFields(ctx, req))(f.t)
		for _, field := range reply.GetFields() {
			fields = append(fields, field.GetStream()+"@"+field.GetBranch()+"/"+field.GetPath())
		}
		req.PageToken = reply.GetNextPageToken()
		more = req.GetPageToken() != ""
	}
	return strings.ReplaceAll(strings.Join(fields, " "), "@master", ""), pages
}

func TestSearchFields(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		f.create("a", `id:long key(id) email:string'{"pii":true,"tags":["x","y"],"doc":"a=b"}' lines:array<struct<sku:string price:decimal(10,2)>>`)
		f.create("b", `sku:long total:decimal(10) phones:map<string,string'{"pii":"true"}'> to:struct<id:long'{"o":{"pii":true}}'>`)
		f.create("gone", "sku:long")
		must.Get(f.DeleteStream(ctx, &pb.DeleteStreamRequest{Stream: "gone"}))(t)
		must.Get(f.branch("b@dev"))(t)
		must.Get(f.branch("b@old"))(t)
		must.Get(f.DeleteBranch(ctx, &pb.DeleteBranchRequest{Stream: "b", Branch: "old"}))(t)
		must.Get(f.UpdateStream(ctx, &pb.UpdateStreamRequest{Stream: "a", Labels: map[string]string{"team": "sales"}}))(t)
		must.Get(f.UpdateStream(ctx, &pb.UpdateStreamRequest{Stream: "b", Labels: map[string]string{"team": "sales-ops", "former_team": "sales"}}))(t)
		for _, c := range []struct {
			req  *pb.SearchFieldsRequest
			want string
		}{
			{&pb.SearchFieldsRequest{Field: "sku"}, "a/lines[].sku b/sku"},
			{&pb.SearchFieldsRequest{Field: "sk"}, ""},
			{&pb.SearchFieldsRequest{Field: "lin*"}, "a/lines"},
			{&pb.SearchFieldsRequest{Field: "lines.sku"}, "a/lines[].sku"},
			{&pb.SearchFieldsRequest{Field: "lines[].*"}, "a/lines[].sku a/lines[].price"},
			{&pb.SearchFieldsRequest{Field: "sku", Type: "long"}, "b/sku"},
			{&pb.SearchFieldsRequest{Field: "sku", Stream: "b*", Branch: "*"}, "b@dev/sku b/sku"},
			{&pb.SearchFieldsRequest{Field: "sku", Labels: []string{"team=sales"}}, "a/lines[].sku"},
			{&pb.SearchFieldsRequest{Field: "sku", Labels: []string{"team=sales*", "former_team=*"}}, "b/sku"},
			{&pb.SearchFieldsRequest{Type: "decimal"}, "a/lines[].price b/total"},
			{&pb.SearchFieldsRequest{Type: "DECIMAL(10, 2)"}, "a/lines[].price"},
			{&pb.SearchFieldsRequest{Type: "decimal(10,0)"}, "b/total"},
			{&pb.SearchFieldsRequest{Metadata: []string{"pii=true"}}, "a/email b/phones"},
			{&pb.SearchFieldsRequest{Metadata: []string{"pii", "tags=y", "doc=a=b"}}, "a/email"},
			{&pb.SearchFieldsRequest{Metadata: []string{"pii", "tags=z"}}, ""},
			{&pb.SearchFieldsRequest{Metadata: []string{"o"}}, "b/to.id"},
		} {
			c.req.PageSize = 1
			if got, _ := f.search(ctx, c.req); got != c.want {
				t.Errorf("%v found %q, want %q", c.req, got, c.want)
			}
		}
		equal(t, must.Get(f.SearchFields(ctx, &pb.SearchFieldsRequest{Field: "id", Labels: []string{"team=sales"}}))(t).GetFields(), []*pb.FoundField{
			{Stream: "a", Branch: "master", Version: 1, Path: "id", Type: "long", KeyPosition: 1, MatchedLabels: []string{"team=sales"}},
		})
		fails(t, errOf(f.SearchFields(ctx, &pb.SearchFieldsRequest{Stream: "gone", Field: "*"})), codes.NotFound, "deleted")
		fails(t, errOf(f.SearchFields(ctx, &pb.SearchFieldsRequest{Stream: "a"})), codes.InvalidArgument, "is required")
		fails(t, errOf(f.SearchFields(ctx, &pb.SearchFieldsRequest{Labels: []string{"team"}})), codes.InvalidArgument, "KEY=VALUE")
		fails(t, errOf(f.SearchFields(ctx, &pb.SearchFieldsRequest{Metadata: []string{"=x"}})), codes.InvalidArgument, "empty key")
	})
}

func TestASearchRefusesWhatIsNoType(t *testing.T) {
	f := start(t, dbtest.SQLite(t))
	for _, good := range []string{"timestamp", "map", "Long?", "*?", "dec*", "decimal(*,2)", "array<*>", "map<string, array<decimal(10,2)>>?", "array<struct>"} {
		must.Get(f.SearchFields(t.Context(), &pb.SearchFieldsRequest{Type: good}))(t)
	}
	for _, bad := range []string{"int", " ", "?", "long??", "bog*", "7", "long(3)", "array<string", "array<string?>", "array<array>", "map<long>", "struct<long>"} {
		fails(t, errOf(f.SearchFields(t.Context(), &pb.SearchFieldsRequest{Type: bad})), codes.InvalidArgument, "matches no type")
	}
}

func TestASearchFinishesTheVersionThatItBegan(t *testing.T) {
	f := start(t, dbtest.SQLite(t))
	f.create("s", "a:long b:long")
	token := must.Get(f.SearchFields(t.Context(), &pb.SearchFieldsRequest{Field: "*", PageSize: 1}))(t).GetNextPageToken()
	must.Get(f.register("s", "first:long? a:long b:long"))(t)
	rest, _ := f.search(t.Context(), &pb.SearchFieldsRequest{Field: "*", PageToken: token})
	equal(t, rest, "s/b")
	fails(t, errOf(f.SearchFields(t.Context(), &pb.SearchFieldsRequest{Field: "b", PageToken: token})), codes.InvalidArgument, "page_token")
}

func TestASearchThatFindsLittleEndsItsPage(t *testing.T) {
	f := start(t, dbtest.SQLite(t))
	for i := range 10 {
		f.create(fmt.Sprint("s", i), `a:long'{"doc":"`+strings.Repeat("x", 500<<10)+`"}'`)
	}
	f.create("z", "rare:string")
	found, pages := f.search(t.Context(), &pb.SearchFieldsRequest{Type: "string"}) // for which the index rules nothing out
	equal(t, found, "z/rare")
	equal(t, pages, 2)
}

func TestASearchStaysWithinGrants(t *testing.T) {
	g := startGuarded(t, dbtest.SQLite(t))
	ann := g.as("reader:s@dev")
	found, _ := g.search(ann, &pb.SearchFieldsRequest{Field: "*", Branch: "*"})
	equal(t, found, "s@dev/a s@dev/b")
	found, _ = g.search(ann, &pb.SearchFieldsRequest{Field: "*"})
	equal(t, found, "")
}

package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

func TestAGroupIsApprovedAndLandedWithAClickEach(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		server := servertest.Start(t, database)
		c := must.Get(client.New(server.GRPCAddr))(t)
		defer c.Close()
		streams := []string{"orders", "lines"}
		var path string
		for _, stream := range streams {
			must.Get(c.Register(t.Context(), client.Ref{Stream: stream}, schematest.Of("id:integer key(id)"), client.RegisterOptions{AllowMissing: true}))(t)
			wider := &pb.RegisterSchemaRequest{Stream: stream, Body: &pb.RegisterSchemaRequest_SchemaJson{SchemaJson: schematest.JSON("id:long key(id)")}}
			opened := must.Get(c.API().CreateProposal(t.Context(), &pb.CreateProposalRequest{
				Reason: "x", WithoutApproval: true, Group: "g", GroupSize: 2, Change: &pb.CreateProposalRequest_RegisterSchema{RegisterSchema: wider},
			}))(t)
			path = fmt.Sprint("/ui/proposals/", opened.GetProposal().GetId())
		}
		page := fetch(t, server, path, nil).body
		if strings.Count(page, "KEY_TYPE_CHANGED") != 2 || !strings.Contains(page, "orders@master") {
			t.Fatalf("the page does not show both changes:\n%s", page)
		}
		form := url.Values{}
		for _, input := range regexp.MustCompile(`type="hidden" name="(shown[^"]*)" value="(\w+)"`).FindAllStringSubmatch(page, -1) {
			form.Set(input[1], input[2])
		}
		for _, action := range []string{"approve", "land"} {
			form.Set("action", action)
			if got := fetch(t, server, path, form); got.status != http.StatusSeeOther {
				t.Fatalf("%s: %d\n%s", action, got.status, got.body)
			}
		}
		for _, stream := range streams {
			if head := must.Get(c.Version(t.Context(), client.Ref{Stream: stream}))(t); head.Ref.Number != 2 {
				t.Errorf("the head is %s", head.Ref)
			}
		}
	})
}

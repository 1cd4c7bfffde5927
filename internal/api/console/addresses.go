package console

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/streamschema/registry/internal/model"
)

// Root is the path that the console is served under.
const Root = "/ui/"

// addresses builds every address in the console, so that no other code has to escape a name. An empty
// argument is left out, which also gives a form its action.
type addresses struct{}

// to is the name that templates know it by, too.
var to addresses

func (addresses) Static(file string) string  { return link("static/" + file) }
func (addresses) SignIn() string             { return link("sign-in") }
func (addresses) SignOut() string            { return link("sign-out") }
func (addresses) Home() string               { return Root }
func (addresses) Search(query string) string { return link("", "q", query) }

func (addresses) Stream(stream, branch string) string {
	return streamLink(stream, "", "branch", branch)
}

// Section leads to one of a stream's pages.
func (addresses) Section(stream, branch, section string) string {
	return streamLink(stream, section, "branch", branch)
}

// Readers leads to the consumers that read a field.
func (addresses) Readers(stream, branch, path string) string {
	return streamLink(stream, "consumers", "branch", branch, "field", path)
}

// Troubled leads to the consumers that are behind, or cannot read the head.
func (addresses) Troubled(stream, branch string) string {
	return streamLink(stream, "consumers", "branch", branch, "only", "troubled")
}

// Version takes the version itself, so that a link stays with it when the head moves.
func (addresses) Version(v *model.Version) string { return to.Ref(v.Ref().String()) }
func (addresses) Ref(ref string) string           { return link("version", "ref", ref) }
func (addresses) Field(ref, path string) string   { return to.Folded(ref, path, "") }

func (addresses) Folded(ref, path, fold string) string {
	return link("version", "ref", ref, "q", path, "fold", fold) + "#fields"
}

func (addresses) Download(ref, format string) string {
	return link("download", "ref", ref, "format", format)
}

func (addresses) Warnings(ref, format string) string {
	return link("warnings", "ref", ref, "format", format)
}

func (addresses) Compare(a, b string) string { return link("compare", "a", a, "b", b) }
func (addresses) Editor(ref string) string   { return link("try", "ref", ref) }

// Draft leads to the editor, with a draft whose text is packed.
func (addresses) Draft(ref string, d draft, packed string) string {
	removal := ""
	if d.AllowRemoval {
		removal = "1"
	}
	return link("try", "ref", ref, "from", fmt.Sprint(d.From), "removal", removal, "reason", d.Reason, "draft", packed)
}

func (addresses) OpenProposals(stream string) string { return link("proposals", "stream", stream) }
func (addresses) AllProposals(stream string) string {
	return link("proposals", "stream", stream, "closed", "1")
}

func (addresses) Proposal(id int64) string { return link(fmt.Sprint("proposals/", id)) }

func (addresses) ProposedSchema(id int64) string { return to.Proposal(id) + "/schema" }
func (addresses) EditProposed(id int64) string   { return to.Proposal(id) + "/edit" }

// Unsaved leads back to a proposal whose form was sent by someone who was signed out.
func (addresses) Unsaved(id int64, reason string) string {
	return link(fmt.Sprint("proposals/", id), "unsaved", "1", "reason", reason)
}

// EventPath returns the path and query of the page that shows what an event concerns.
func EventPath(e model.Event) string {
	switch {
	case e.Proposal != 0:
		return to.Proposal(e.Proposal)
	case e.Kind == model.BranchDeleted:
		return to.Section(e.Stream, "", "settings")
	}
	return to.Stream(e.Stream, e.Branch)
}

func streamLink(stream, section string, pairs ...string) string {
	return link(strings.TrimSuffix("streams/"+url.PathEscape(stream)+"/"+section, "/"), pairs...)
}

// link returns the address of a view, with the parameters, given in pairs, that are not empty.
func link(view string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return address(Root+view, query)
}

// address joins a path and a query, in which refs stay readable.
func address(path string, query url.Values) string {
	readable := strings.NewReplacer("%40", "@", "%3A", ":", "%2F", "/").Replace(query.Encode())
	return strings.TrimSuffix(path+"?"+readable, "?")
}

package console

import "github.com/streamschema/registry/internal/model"

// EventPath returns the path and query of the page that shows what an event concerns.
func EventPath(e model.Event) string {
	switch {
	case e.Proposal != 0:
		return proposalLink(e.Proposal)
	case e.Kind == model.BranchDeleted:
		return link("streams/" + e.Stream)
	}
	return link("streams/"+e.Stream, "branch", e.Branch)
}

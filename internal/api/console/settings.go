package console

import (
	"net/http"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
)

// settingsPage lists a stream's deletions and changes of settings, which make no version.
type settingsPage struct {
	streamHeader
	Events []settingsEvent
	Pages  pager
}

type settingsEvent struct {
	model.Event
	Summary string
	// ProposalReadable is set if the caller may open the proposal that the event landed.
	ProposalReadable bool
}

// settingsKinds are the kinds of event on a [settingsPage].
var settingsKinds = []model.EventKind{model.StreamUpdated, model.StreamDeleted, model.StreamUndeleted, model.BranchUpdated, model.BranchDeleted, model.PlaceSet}

func (c *site) settings(w http.ResponseWriter, r request, header streamHeader) error {
	events, err := c.Registry.Events(r.Context(), r.caller, registry.EventFilter{Stream: header.Name}, registry.AuditFilter{Kinds: settingsKinds}, true, r.page("page", shortPageSize))
	if err != nil {
		return err
	}
	page := settingsPage{streamHeader: header, Pages: r.pager("page", events.Next, "")}
	for _, e := range events.Items {
		readable := e.Branch != "" || r.caller.Can(auth.Reader, header.Name, auth.AllBranches)
		page.Events = append(page.Events, settingsEvent{Event: e, Summary: describeEvent(e), ProposalReadable: readable})
	}
	c.show(w, r, http.StatusOK, "settings", "Settings of "+header.Name, page)
	return nil
}

// describeEvent says what one of the [settingsKinds] did.
func describeEvent(e model.Event) string {
	switch e.Kind {
	case model.StreamDeleted:
		return "deleted the stream"
	case model.StreamUndeleted:
		return "undeleted the stream"
	case model.BranchDeleted:
		return "deleted the branch"
	default:
		return e.Message
	}
}

package console

import (
	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
)

// A settingsLog is one page of a stream's deletions and changes of settings, which make no version.
type settingsLog struct {
	Events []settingsEvent
	Pages  pager
}

type settingsEvent struct {
	model.Event
	Summary string
	// ProposalReadable is set if the caller may open the proposal that the event landed.
	ProposalReadable bool
}

// settingsKinds are the kinds of event in a [settingsLog].
var settingsKinds = []model.EventKind{model.StreamUpdated, model.StreamDeleted, model.StreamUndeleted, model.BranchUpdated, model.BranchDeleted, model.PlaceSet}

func (c *site) settingsOf(r request, stream string) (settingsLog, error) {
	events, err := c.Registry.Events(r.Context(), r.caller, registry.EventFilter{Stream: stream}, registry.AuditFilter{Kinds: settingsKinds}, true, r.page("settings", shortPageSize))
	log := settingsLog{Pages: r.pager("settings", events.Next, "#settings")}
	for _, e := range events.Items {
		readable := e.Branch != "" || r.caller.Can(auth.Reader, stream, auth.AllBranches)
		log.Events = append(log.Events, settingsEvent{Event: e, Summary: describeEvent(e), ProposalReadable: readable})
	}
	return log, err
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

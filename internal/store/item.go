package store

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/text"
)

// Item is one row of a database, in a form that fits either engine. Its JSON is part of the backup
// format. A type named saved… stands in for a value of the model that holds more than its row does.
type Item struct {
	// Kind is "schema", "stream", "event" and so on.
	Kind string
	// saved has the type that the kind's section gives it.
	saved   any
	restore func(*restoration) []statement
}

// JSON returns the item's value.
func (i Item) JSON() (jsontext.Value, error) {
	return json.Marshal(i.saved, savedForms, json.Deterministic(true))
}

// ParseItem undoes [Item.JSON]. It refuses a kind or a member that it does not know.
func ParseItem(kind string, value jsontext.Value) (Item, error) {
	for _, s := range sections {
		if s.kind() == kind {
			return s.parse(value)
		}
	}
	return Item{}, fmt.Errorf("there is no kind of item called %s", text.Quote(kind))
}

// Summary says what some items hold.
type Summary struct {
	Streams      int64 `json:"streams"`
	Schemas      int64 `json:"schemas"`
	Events       int64 `json:"events"`
	LastSchemaID int32 `json:"lastSchemaId"`
}

// Count adds an item to the summary.
func (s *Summary) Count(item Item) {
	switch saved := item.saved.(type) {
	case savedCounters:
		s.LastSchemaID = saved.LastSchemaID
	case savedSchema:
		s.Schemas++
	case model.Stream:
		s.Streams++
	case model.Event:
		s.Events++
	}
}

// sections are the parts of a backup, in an order in which they can be restored.
var sections = func() []section {
	all := []section{countersSection, schemasSection, unnumberedSection, streamsSection}
	for _, r := range resources {
		all = append(all, r.backup())
	}
	return append(all, eventsSection)
}()

// A section is all the items of one kind. It is a [savedRows], whatever the type of its rows.
type section interface {
	kind() string
	// dump returns the statement that visits every item.
	dump(visit func(Item) error) statement
	parse(jsontext.Value) (Item, error)
}

// savedRows describes how one table's rows get into a backup, where they have the form Saved, and back.
type savedRows[Saved any] struct {
	name      string
	selectAll string
	scan      func(row) (Saved, error)
	restore   func(Saved, *restoration) []statement
}

func (s savedRows[Saved]) kind() string { return s.name }

func (s savedRows[Saved]) item(saved Saved) Item {
	return Item{Kind: s.name, saved: saved, restore: func(r *restoration) []statement { return s.restore(saved, r) }}
}

func (s savedRows[Saved]) dump(visit func(Item) error) statement {
	return query(func(r row) error {
		saved, err := s.scan(r)
		if err != nil {
			return err
		}
		return visit(s.item(saved))
	}, s.selectAll)
}

func (s savedRows[Saved]) parse(value jsontext.Value) (Item, error) {
	var saved Saved
	err := json.Unmarshal(value, &saved, savedForms, json.RejectUnknownMembers(true))
	return s.item(saved), err
}

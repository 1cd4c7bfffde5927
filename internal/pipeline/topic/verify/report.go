package verify

import (
	"time"

	"github.com/streamschema/registry/internal/pipeline/topic/changelog"
	"github.com/streamschema/registry/internal/pipeline/topic/codec"
)

// The rules.
const (
	KeySplit      = "TOPIC_KEY_SPLIT"
	KeyRespelled  = "TOPIC_KEY_RESPELLED"
	OrderBroken   = "TOPIC_ORDER_BROKEN"
	PartialRow    = "TOPIC_PARTIAL_ROW"
	RecordInvalid = "TOPIC_RECORD_INVALID"
	HistoryLost   = "TOPIC_HISTORY_LOST"
	PlaceDiffers  = "TOPIC_PLACE_DIFFERS"
	RowsDiffer    = "TOPIC_ROWS_DIFFER"
)

// A Status sums a report up.
type Status string

// The statuses. A topic with a finding is faulty even if it was not read whole.
const (
	Clean      Status = "clean"
	Faulty     Status = "faulty"
	Unverified Status = "unverified"
)

// A Report is what was found in one topic. Its JSON is the command's.
type Report struct {
	Topic   string `json:"topic"`
	Status  Status `json:"status"`
	Records int64  `json:"records"`
	Keys    int64  `json:"keys"`
	// Rows counts the keys that are not deleted.
	Rows       int64       `json:"rows"`
	Partitions []Partition `json:"partitions"`
	// NewestKey is the form of the latest record's key, or nil.
	NewestKey *codec.Form `json:"-"`
	// Ordering names the field that arrival was compared with, if there was one.
	Ordering string      `json:"orderingField,omitzero"`
	Source   *Comparison `json:"source,omitzero"`
	Findings []Finding   `json:"findings"`
	// Gaps say what could not be verified, and Notes what else is worth knowing.
	Gaps  []string `json:"gaps"`
	Notes []string `json:"notes"`
}

func (r *Report) withStatus() *Report {
	switch {
	case len(r.Findings) > 0:
		r.Status = Faulty
	case len(r.Gaps) > 0:
		r.Status = Unverified
	default:
		r.Status = Clean
	}
	return r
}

// A Partition was read from the offset Start, up to but not including End.
type Partition struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`
	Keys  int64 `json:"keys"`
	// Split counts those of its keys that another partition has too.
	Split int64 `json:"split"`
}

// A Comparison says what the topic's rows were compared with.
type Comparison struct {
	Table string `json:"table"`
	Rows  int64  `json:"rows"`
	// IsEqual is set if no row differs.
	IsEqual bool `json:"equal"`
	// Missing counts the table's rows that the topic lacks, and Extra the reverse. Those that have not settled count too.
	Missing int64 `json:"missing"`
	Extra   int64 `json:"extra"`
	// CaughtUp counts the rows that differed at first, and agreed in records that came after the topic was counted.
	CaughtUp int64    `json:"caughtUp"`
	Columns  []string `json:"columns"`
	// LeftOut has the columns that the topic lacks, and those with values that cannot be compared.
	LeftOut []string `json:"leftOut"`
}

// A Finding is one way in which a topic is wrong.
type Finding struct {
	Rule string `json:"rule"`
	// Count is of what the message counts.
	Count   int64  `json:"count"`
	Message string `json:"message"`
	// Began is the time of the first record that shows it, if one does.
	Began    time.Time `json:"began,omitzero"`
	Causes   []string  `json:"causes"`
	Advice   string    `json:"advice"`
	Examples []Example `json:"examples"`
}

// An Example is a key and some of its records. It has no other value of the row.
type Example struct {
	Key     string   `json:"key,omitzero"`
	Records []Record `json:"records"`
}

// A Record is where one is.
type Record struct {
	Partition int32 `json:"partition"`
	Offset    int64 `json:"offset"`
}

// find reports a finding, with a tally's count and examples.
func (l *look) find(tally *changelog.Tally, f Finding) {
	f.Count = tally.Count
	for _, e := range tally.Examples {
		example := Example{Key: e.Key}
		for _, position := range e.Records {
			example.Records = append(example.Records, Record{position.Partition, position.Offset})
		}
		f.Examples = append(f.Examples, example)
	}
	if len(tally.Examples) > 0 && tally.Examples[0].Since.Time > 0 {
		f.Began = tally.Examples[0].Since.When()
	}
	l.report.Findings = append(l.report.Findings, f)
}

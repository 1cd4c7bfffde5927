package verify

import (
	"cmp"
	"context"
	"slices"

	"github.com/streamschema/registry/internal/pipeline/topic/changelog"
	"github.com/streamschema/registry/internal/pipeline/topic/codec"
)

// A survey is what a pass over the keys has counted. Each core makes one, and they are then merged.
type survey struct {
	*look
	keys, rows int64
	partitions []Partition
	tallies    changelog.Tallies[topicCase]
	// byKeyForm has the keys' forms, by their indexes. Any other form's has no parts.
	byKeyForm []formUse
	// isLiveForm is set for the form of each live row's value.
	isLiveForm []bool
	// splitParts has some parts of the keys that are split, by their form's index.
	splitParts map[int32][]placedKey
	stranded   []strandedBy
	// newestRow is the latest that is live.
	newestRow changelog.Specimen
}

// A topicCase is a kind of thing that is counted. It is about the column, if that has a name.
type topicCase struct {
	kind   caseKind
	column string
}

type caseKind uint8

const (
	isSplit caseKind = iota
	isRespelled
	// A ghost is a deleted row that some part still has. A twin is an old state of a live row.
	isSplitGhost
	isRespelledGhost
	isRespelledTwin
	isOutOfOrder
	hasNullOrder
	endsBare
	isPartial
	hasOtherKeyID
	hasOtherPartition
)

// A formUse says how one form of key was used.
type formUse struct {
	parts, respelled int64
	// first is the time of its first record.
	first int64
	// alone has the live rows whose keys have no other form.
	alone changelog.Tally
}

func (l *look) survey(ctx context.Context) (*survey, error) {
	bar := l.Progress("checking keys", 0)
	defer bar.Clear()
	var surveys []*survey
	err := l.log.Resolve(ctx, func() changelog.Visitor {
		s := &survey{
			look: l, partitions: make([]Partition, len(l.topic.Partitions)), tallies: changelog.Tallies[topicCase]{},
			byKeyForm: make([]formUse, len(l.log.Forms)), isLiveForm: make([]bool, len(l.log.Forms)), splitParts: map[int32][]placedKey{}, stranded: l.mayBeInUse(),
		}
		surveys = append(surveys, s)
		return func(_ int, keys []changelog.Key) error {
			for i := range keys {
				s.add(&keys[i])
			}
			bar.Add(int64(len(keys)))
			return nil
		}
	})
	for _, other := range surveys[1:] {
		surveys[0].merge(other)
	}
	return surveys[0], err
}

func (s *survey) add(key *changelog.Key) {
	winner, _ := key.Winner()
	s.keys++
	s.noteIfStranded(key, winner)
	for i := range key.Parts {
		s.addPart(key, &key.Parts[i])
	}
	if len(key.Parts) > 1 {
		s.addScattered(key, winner)
	} else {
		s.partitions[winner.End.Partition].Keys++
	}
	if !winner.IsLive() {
		return
	}
	last := &winner.Last
	s.rows++
	s.isLiveForm[last.Form] = true
	s.newestRow.Offer(last.Value, last.Form, last.Position)
	if len(key.Parts) == 1 {
		s.byKeyForm[winner.Form].alone.Add(last.Position, s.example(key, last.Position))
	}
	if last.Partial >= 0 {
		s.count(topicCase{isPartial, s.log.Forms[last.Form].Columns[last.Partial].Name}, key, last.Position)
	}
}

func (s *survey) addPart(key *changelog.Key, p *changelog.Part) {
	use := &s.byKeyForm[p.Form]
	if use.parts++; use.parts == 1 || p.First.Time < use.first {
		use.first = p.First.Time
	}

	isOrderNamed := s.CDC.OrderingFieldName != ""
	// A value that was not read may be the delete that its tombstone follows.
	switch hasValue := p.Last.Effect != changelog.Tombstone && s.log.Forms[p.Last.Form].Format != codec.Opaque; {
	case hasValue && len(p.Last.Order) == 0 && s.shouldHaveOrder(s.log.Forms[p.Last.Form]):
		s.count(topicCase{kind: hasNullOrder}, key, p.Last.Position)
	case hasValue && p.EndsBare() && isOrderNamed:
		s.count(topicCase{kind: endsBare}, key, p.Last.Position, p.End)
	case p.IsOutOfOrder():
		s.count(topicCase{kind: isOutOfOrder}, key, p.Best, p.Last.Position)
	}

	if form := s.log.Forms[p.Form]; s.Place.KeyID != 0 && form.SchemaID != s.Place.KeyID && (form.IsFramed || form.Format != codec.Avro) && !s.HasRawKeys {
		s.count(topicCase{kind: hasOtherKeyID}, key, p.First)
	}
	if s.Place.Partitioner != "" && !s.isWherePlaceSays(p) {
		s.count(topicCase{kind: hasOtherPartition}, key, p.First)
	}
}

func (s *survey) shouldHaveOrder(form *codec.Form) bool {
	if form.Format == codec.Opaque {
		return false
	}
	column, _ := changelog.OrderingIn(form, "")
	return s.CDC.OrderingFieldName != "" || column >= 0
}

// count counts a case that began with the last of some records.
func (s *survey) count(c topicCase, key *changelog.Key, records ...changelog.Position) {
	s.tallies.Of(c).Add(records[len(records)-1], s.example(key, records...))
}

func (l *look) example(key *changelog.Key, records ...changelog.Position) func() (string, []changelog.Position) {
	return func() (string, []changelog.Position) {
		return key.ID.Describe(l.log.Forms[key.Parts[0].Form]), slices.Clone(records)
	}
}

func (s *survey) merge(other *survey) {
	s.keys += other.keys
	s.rows += other.rows
	s.tallies.Merge(other.tallies)
	for i, p := range other.partitions {
		s.partitions[i].Keys += p.Keys
		s.partitions[i].Split += p.Split
	}
	for i, theirs := range other.byKeyForm {
		use := &s.byKeyForm[i]
		if theirs.parts > 0 && (use.parts == 0 || theirs.first < use.first) {
			use.first = theirs.first
		}
		s.isLiveForm[i] = s.isLiveForm[i] || other.isLiveForm[i]
		use.parts += theirs.parts
		use.respelled += theirs.respelled
		use.alone.Merge(theirs.alone)
	}
	for form, parts := range other.splitParts {
		s.splitParts[form] = append(s.splitParts[form], parts...)
	}
	for i, theirs := range other.stranded {
		s.stranded[i].merge(theirs)
	}
	s.newestRow.Merge(other.newestRow)
}

// of returns the tally of a kind of case that is about no column. It may be empty.
func (s *survey) of(kind caseKind) *changelog.Tally { return s.tallies.Of(topicCase{kind: kind}) }

// keyForms returns the forms of the keys, from the one that came first.
func (s *survey) keyForms() (forms []*codec.Form) {
	for i, use := range s.byKeyForm {
		if use.parts > 0 {
			forms = append(forms, s.log.Forms[i])
		}
	}
	slices.SortStableFunc(forms, func(a, b *codec.Form) int { return cmp.Compare(s.byKeyForm[a.Index].first, s.byKeyForm[b.Index].first) })
	return forms
}

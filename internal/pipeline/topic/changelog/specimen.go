package changelog

// A Specimen is the latest of some keys or values.
type Specimen struct {
	// Bytes is nil until one has been offered.
	Bytes []byte
	// Form is the index of its form.
	Form int32
	Position
}

// Offer keeps a copy of some bytes, if they are the latest so far. Within one millisecond, a partition's offsets
// decide, and otherwise the forms, which are numbered as they are met.
func (s *Specimen) Offer(b []byte, form int32, at Position) {
	isLater := at.Time > s.Time
	if at.Time == s.Time {
		isLater = at.Partition == s.Partition && at.Offset > s.Offset || at.Partition != s.Partition && form > s.Form
	}
	if s.Bytes == nil {
		s.Bytes, isLater = []byte{}, true
	}
	if isLater {
		s.Bytes, s.Form, s.Position = append(s.Bytes[:0], b...), form, at
	}
}

// Merge offers another's bytes, if it has any.
func (s *Specimen) Merge(other Specimen) {
	if other.Bytes != nil {
		s.Offer(other.Bytes, other.Form, other.Position)
	}
}

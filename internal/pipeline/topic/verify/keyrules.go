package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/pipeline/topic/changelog"
	"github.com/streamschema/registry/internal/pipeline/topic/codec"
	"github.com/streamschema/registry/internal/text"
)

const (
	// mendKeys is the advice for a topic whose keys are scattered.
	mendKeys = "Nothing mends this in place: 'registry topic rekey' moves the rows to a new topic"
	// mostCauses bounds those of one finding.
	mostCauses = 6
)

func (l *look) describe(s *survey) {
	r := l.report
	r.Records, r.Keys, r.Rows, r.Partitions = l.log.Records, s.keys, s.rows, s.partitions
	for i, p := range l.topic.Partitions {
		r.Partitions[i].Start, r.Partitions[i].End = p.Start, p.End
	}
	if l.log.NewestKey.Bytes != nil {
		r.NewestKey = l.log.Forms[l.log.NewestKey.Form]
	}
	r.Ordering = l.CDC.OrderingFieldName
	if s.newestRow.Bytes != nil {
		form := l.log.Forms[s.newestRow.Form]
		if column, _ := changelog.OrderingIn(form, r.Ordering); column >= 0 {
			r.Ordering = form.Columns[column].Name
		}
	}
	hasDeletionField := func(f *codec.Form) bool { return f.IsEnvelope || f.Find(l.CDC.DeletionFieldName) >= 0 }
	if l.CDC.DeletionFieldName != "" && l.log.Decoded > 0 && !slices.ContainsFunc(l.log.Forms, hasDeletionField) {
		r.Gaps = append(r.Gaps, "no record has the deletion field "+l.CDC.DeletionFieldName)
	}
	if i := slices.IndexFunc(s.keyForms(), func(f *codec.Form) bool { return f.Format == codec.Opaque && !f.IsUnknown }); i >= 0 && !l.HasRawKeys {
		r.Notes = append(r.Notes, "keys were compared as bytes, since "+s.keyForms()[i].WhyOpaque)
	}
}

func (l *look) findSplits(s *survey) {
	split := s.of(isSplit)
	if split.Count == 0 {
		return
	}
	var causes []string
	for _, form := range s.keyForms() {
		if parts := s.splitParts[form.Index]; len(parts) > 0 && len(causes) < mostCauses {
			placements := explain(parts, int32(len(l.topic.Partitions)))
			causes = append(causes, fmt.Sprintf("keys in %s are placed by %s", form.Describe(), strings.Join(placements, ", and then by ")))
		}
	}
	message := fmt.Sprintf("%d of %s on several partitions, so their records are read in no fixed order", split.Count, areOrIs(s.keys, "key"))
	if ghosts := s.of(isSplitGhost).Count; ghosts > 0 {
		message += fmt.Sprintf("; %s can come back", text.Count(ghosts, "deleted row"))
	}
	l.find(split, Finding{Rule: KeySplit, Message: message, Causes: causes, Advice: mendKeys})
}

// areOrIs counts some things, as the start of a sentence about them.
func areOrIs(count int64, noun string) string {
	if count == 1 {
		return text.Count(count, noun) + " is"
	}
	return text.Count(count, noun) + " are"
}

func (l *look) findRespellings(s *survey) {
	l.findOutdatedKeys(s)
	respelled := s.of(isRespelled)
	if respelled.Count == 0 {
		return
	}
	forms := slices.DeleteFunc(s.keyForms(), func(f *codec.Form) bool { return s.byKeyForm[f.Index].respelled == 0 })
	causes := []string{"the key went from " + describeAll(forms, " to ")}
	if len(forms) == 1 {
		causes = []string{"producers write " + forms[0].Describe() + " in more than one way"}
	}
	if forms[0].Format == codec.Opaque {
		causes = append(causes, "or the keys have no schema's id, and only start with a zero; if so, add --raw-keys")
	}
	l.find(respelled, Finding{
		Rule: KeyRespelled, Causes: causes, Advice: mendKeys,
		Message: fmt.Sprintf("%d of %s spelled in several ways, so compaction keeps their old rows: %d deleted, and %d outdated",
			respelled.Count, areOrIs(s.keys, "key"), s.of(isRespelledGhost).Count, s.of(isRespelledTwin).Count),
	})
}

// findOutdatedKeys is for live rows whose keys producers no longer write. Each is respelled with its next change, and if
// the key has other fields by now, no record will ever show that.
func (l *look) findOutdatedKeys(s *survey) {
	if l.log.NewestKey.Bytes == nil {
		return
	}
	newest := l.log.Forms[l.log.NewestKey.Form]
	var outdated changelog.Tally
	var forms []*codec.Form
	for _, form := range s.keyForms() {
		if use := s.byKeyForm[form.Index]; use.alone.Count > 0 && spellsOtherwise(form, newest) {
			outdated.Merge(use.alone)
			forms = append(forms, form)
		}
	}
	if outdated.Count == 0 {
		return
	}
	for i := range outdated.Examples {
		outdated.Examples[i].Since.Time = max(s.byKeyForm[newest.Index].first, s.byKeyForm[forms[0].Index].first)
	}
	l.find(&outdated, Finding{
		Rule: KeyRespelled, Advice: mendKeys,
		Message: areOrIs(outdated.Count, "live row") + " only under a form of key that the latest record does not have, so a later change will not replace them",
		Causes:  []string{"they have " + describeAll(forms, " or ") + ", and the latest record has " + newest.Describe()},
	})
}

// spellsOtherwise reports whether two forms give a row's key other bytes. One that is not known is a fault of its own.
func spellsOtherwise(a, b *codec.Form) bool {
	hasColumnsOf := slices.EqualFunc(a.Columns, b.Columns, func(x, y codec.Column) bool { return x.Name == y.Name && x.Type == y.Type })
	isPlainAlike := !a.IsFramed && !b.IsFramed && a.Format == b.Format && a.Format != codec.JSONWithSchema && hasColumnsOf
	return a != b && !isPlainAlike && !a.IsUnknown && !b.IsUnknown
}

func describeAll(forms []*codec.Form, separator string) string {
	var described []string
	for _, form := range forms[:min(len(forms), mostCauses)] {
		described = append(described, form.Describe())
	}
	return strings.Join(described, separator)
}

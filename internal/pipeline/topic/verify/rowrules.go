package verify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/convert/connect"
	"github.com/streamschema/registry/internal/pipeline/topic/changelog"
	"github.com/streamschema/registry/internal/pipeline/topic/codec"
	"github.com/streamschema/registry/internal/text"
)

// sendAgain is the advice for rows that a new record would mend.
const sendAgain = "send the rows again with an incremental snapshot"

func (l *look) findDisorder(s *survey) {
	field := cmp.Or(l.report.Ordering, "the ordering field")
	crossed, null, advice := "two producers write one key, or a clock was set back", "the producer does not fill the field", "Mend the producers, and "+sendAgain
	if connect.IsLogPosition(field) {
		crossed, null = "a snapshot's rows outrank the changes of a transaction that was open when it began", "an incremental snapshot's rows have no position in the log"
		advice = "Have flattening add ts_ns, order by __ts_ns, and " + sendAgain
	}
	if tally := s.of(isOutOfOrder); tally.Count > 0 {
		l.find(tally, Finding{
			Rule: OrderBroken, Causes: []string{crossed}, Advice: advice,
			Message: fmt.Sprintf("for %s, an earlier record wins by %s, and has another row than the last", text.Count(tally.Count, "key"), field),
		})
	}
	if tally := s.of(hasNullOrder); tally.Count > 0 {
		l.find(tally, Finding{
			Rule: OrderBroken, Causes: []string{null}, Advice: advice,
			Message: fmt.Sprintf("for %s, the last record has no %s, and so loses to any that has", text.Count(tally.Count, "key"), field),
		})
	}
	if tally := s.of(endsBare); tally.Count > 0 {
		l.find(tally, Finding{
			Rule: OrderBroken, Causes: []string{"flattening drops deletes"}, Advice: "Set its delete.tombstone.handling.mode to rewrite-with-tombstone, and give the table a new topic",
			Message: fmt.Sprintf("%s deleted by only a tombstone, which has no %s", areOrIs(tally.Count, "row"), field),
		})
	}
}

func (l *look) findPartialRows(s *survey) {
	var all changelog.Tally
	var columns []string
	for c, tally := range s.tallies {
		if c.kind == isPartial {
			all.Merge(*tally)
			columns = append(columns, c.column)
		}
	}
	if all.Count == 0 {
		return
	}
	slices.Sort(columns)
	l.find(&all, Finding{
		Rule: PartialRow, Message: fmt.Sprintf("%s left with Debezium's placeholder, in %s", areOrIs(all.Count, "live row"), strings.Join(columns, ", ")),
		Causes: []string{"Postgres does not log a large value that an update leaves alone"},
		Advice: "Give the table REPLICA IDENTITY FULL, and " + sendAgain,
	})
}

func (l *look) findInvalidRecords() {
	const (
		strayProducer = "Find the producer by the records' times"
		mostFindings  = 20
	)
	flaws := slices.SortedFunc(maps.Keys(l.log.Flaws), func(a, b changelog.Flaw) int {
		return cmp.Or(cmp.Compare(l.log.Flaws[b].Count, l.log.Flaws[a].Count), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Detail, b.Detail))
	})
	if len(flaws) > mostFindings {
		l.report.Notes = append(l.report.Notes, fmt.Sprintf("%d rarer kinds of invalid record are not shown", len(flaws)-mostFindings))
	}
	for _, flaw := range flaws[:min(len(flaws), mostFindings)] {
		tally := l.log.Flaws[flaw]
		invalid := func(problem, cause, advice string) {
			message := fmt.Sprintf("in %s, %s", text.Count(tally.Count, "record"), problem)
			l.find(tally, Finding{Rule: RecordInvalid, Message: message, Causes: []string{cause}, Advice: advice})
		}
		switch flaw.Kind {
		case changelog.NoKey:
			invalid("there is no key", "the table has no primary key, or these are the events of a TRUNCATE", "Give the table a key and a new topic, and refuse TRUNCATE")
		case changelog.UnknownSchema:
			invalid("the "+flaw.Detail+", which the registry does not have", "the schema was deleted for good, or the producer uses another registry",
				"Check --upstream, or import the schema again. For keys that only start with a zero, add --raw-keys")
		case changelog.Malformed:
			invalid("the "+flaw.Detail+" does not fit the schema that it names", "the producer uses another registry, where that id is another schema's", strayProducer)
		case changelog.KeyDiffers:
			invalid("the key and the row differ in "+flaw.Detail, "a transform or a mask changes only one of them", "Mend the producer, and "+sendAgain)
		case changelog.Misfit:
			invalid("the row does not fit the stream: "+flaw.Detail, "the table was changed without the gate, or after a waiver or a reset in place", "Have consumers allow for these records, or give the table a new topic")
		case changelog.Undecoded:
			if l.log.Decoded > 0 && flaw.Detail != codec.NoRegistry {
				invalid("the value cannot be read: "+flaw.Detail, "a producer has another format than the rest", strayProducer)
			} else {
				l.report.Gaps = append(l.report.Gaps, fmt.Sprintf("the values of %s were not read, since %s", text.Count(tally.Count, "record"), flaw.Detail))
			}
		}
	}
}

func (l *look) findLostHistory(s *survey) {
	var lost Finding
	for number, p := range l.topic.Partitions {
		lost.Count += p.Start
		if p.Start > 0 && len(lost.Examples) < 3 {
			lost.Examples = append(lost.Examples, Example{Records: []Record{{int32(number), p.Start}}})
		}
	}
	if lost.Count == 0 {
		return
	}
	lost.Message = "the first " + areOrIs(lost.Count, "offset") + " gone"
	if source := l.report.Source; source != nil && source.IsEqual {
		l.report.Notes = append(l.report.Notes, lost.Message+", but what is left has every row")
		return
	}
	lost.Rule, lost.Message = HistoryLost, lost.Message+", so a replay lacks the rows that have not changed since"
	if forms := s.keyForms(); len(forms) > 0 { // the time of the oldest record that is left
		lost.Began = changelog.Position{Time: s.byKeyForm[forms[0].Index].first}.When()
	}
	lost.Causes = []string{"the topic's cleanup.policy has or had 'delete', or someone deleted records"}
	lost.Advice = "Set cleanup.policy to compact, and " + sendAgain + "; --source then shows that none is missing"
	l.report.Findings = append(l.report.Findings, lost)
}

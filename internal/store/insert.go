package store

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// An insert writes rows to one table, one or many at a time.
type insert struct {
	// rank is higher than that of any table which this one refers to.
	rank int
	// into names the table and its columns, and onConflict follows the values.
	into, onConflict string
}

// The ranks of the tables.
const (
	schemasRank = iota
	unnumberedRank
	streamsRank
	branchesRank
	consumersRank
	proposalsRank
	eventsRank
	versionsRank
)

// A newRow is a row that waits to be written.
type newRow struct {
	insert *insert
	// key, unless empty, names a row that a later one with the same key replaces.
	key    string
	values []any
}

func (i *insert) row(key string, values ...any) newRow { return newRow{i, key, values} }

// statement returns what writes the row alone.
func (r newRow) statement() statement { return writeRows([]newRow{r}) }

// pack returns statements that have the effect of writing some rows in turn, with up to most rows in each.
// Starting a statement costs Postgres more than a row does.
func pack(rows []newRow, most int) (statements []statement) {
	rows = withoutReplaced(rows)
	slices.SortStableFunc(rows, func(a, b newRow) int { return cmp.Compare(a.insert.rank, b.insert.rank) })
	for len(rows) > 0 {
		n := 1
		for n < min(most, len(rows)) && rows[n].insert == rows[0].insert {
			n++
		}
		statements = append(statements, writeRows(rows[:n]))
		rows = rows[n:]
	}
	return statements
}

// withoutReplaced leaves only the last row with each key, since one statement may not change a row twice.
func withoutReplaced(rows []newRow) []newRow {
	type identity struct {
		insert *insert
		key    string
	}
	kept, places := make([]newRow, 0, len(rows)), map[identity]int{}
	for _, r := range rows {
		if place, seen := places[identity{r.insert, r.key}]; seen {
			kept[place] = r
			continue
		}
		if r.key != "" {
			places[identity{r.insert, r.key}] = len(kept)
		}
		kept = append(kept, r)
	}
	return kept
}

// writeRows returns the statement that writes some rows of one table.
func writeRows(rows []newRow) statement {
	tuples, values := make([]string, len(rows)), make([]any, 0, len(rows)*len(rows[0].values))
	for i, r := range rows {
		tuples[i] = parameters(len(values)+1, len(r.values))
		values = append(values, r.values...)
	}
	return exec("INSERT INTO "+rows[0].insert.into+" VALUES "+strings.Join(tuples, ", ")+" "+rows[0].insert.onConflict, values...)
}

// parameters returns a list such as ($3, $4, $5).
func parameters(first, count int) string {
	list := make([]byte, 0, 6*count)
	for n := first; n < first+count; n++ {
		list = strconv.AppendInt(append(list, ", $"...), int64(n), 10)
	}
	return "(" + string(list[len(", "):]) + ")"
}

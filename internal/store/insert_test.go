package store

import (
	"fmt"
	"slices"
	"testing"
)

func TestRowsArePackedInAnOrderThatForeignKeysAllow(t *testing.T) {
	parents := &insert{rank: 1, into: "parents (name, n)", onConflict: "ON CONFLICT"}
	children := &insert{rank: 2, into: "children (n)"}
	rows := []newRow{
		children.row("", 1), parents.row("a", "a", 1),
		children.row("", 2), parents.row("b", "b", 2),
		children.row("", 3), parents.row("a", "a", 3),
	}
	var got []string
	for _, s := range pack(rows, 2) {
		got = append(got, fmt.Sprint(s.sql, s.args))
	}
	want := []string{
		"INSERT INTO parents (name, n) VALUES ($1, $2), ($3, $4) ON CONFLICT[a 3 b 2]",
		"INSERT INTO children (n) VALUES ($1), ($2) [1 2]",
		"INSERT INTO children (n) VALUES ($1) [3]",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

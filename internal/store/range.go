package store

// Range selects numbered rows.
type Range struct {
	// First and Last are both included.
	First, Last int64
	NewestFirst bool
	Limit       int
}

func (r Range) order(column string) string {
	if r.NewestFirst {
		return ` ORDER BY ` + column + ` DESC`
	}
	return ` ORDER BY ` + column
}

package console

import (
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/registry/state"
)

// Each row that is marked costs a look-up for each consumer, and each name makes the page longer.
const (
	mostMarkedRows   = 2000
	mostNamedReaders = 3
)

// readers are the consumers that read one row of a schema's tree.
type readers struct {
	// Path is the row's, and Address is that of the page that lists them all.
	Path, Address string
	// Names are the first few, and More counts the rest.
	Names []string
	More  int
}

// markReaders fills in who reads each of the first rows of a head's tree. It returns how many those are
// if it has left some out, and otherwise 0.
func (c *site) markReaders(r request, head state.Version, tree []node) (marked int, _ error) {
	rows := appendRows(nil, tree, "")
	if len(rows) > mostMarkedRows {
		rows, marked = rows[:mostMarkedRows], mostMarkedRows
	}
	err := c.Registry.Readers(r.Context(), r.caller, head.Stream, head.Branch, func(consumer state.Consumer, paths compat.Paths) {
		for _, row := range rows {
			if paths.Has(row.Path) {
				row.add(consumer.Name)
			}
		}
	})
	for _, row := range rows {
		if len(row.Names) > 0 {
			row.Address = to.Readers(head.Stream, head.Branch, row.Path)
		}
	}
	return marked, err
}

// appendRows gives nodes their paths, from the top of the page down, and appends their readers to
// rows. It stops once there are more rows than can be marked.
func appendRows(rows []*readers, nodes []node, parent string) []*readers {
	for i := range nodes {
		if len(rows) > mostMarkedRows {
			break
		}
		n := &nodes[i]
		n.Readers.Path = n.pathUnder(parent)
		rows = appendRows(append(rows, &n.Readers), n.Children, n.Readers.Path)
	}
	return rows
}

func (r *readers) add(name string) {
	if len(r.Names) < mostNamedReaders {
		r.Names = append(r.Names, name)
	} else {
		r.More++
	}
}

package convert

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/streamschema/registry/internal/text/document"
)

// This file reads logs: a Delta table's, whose entries are actions, or a dump of Kafka Connect messages.

// lastInLog returns the last entry that has a schema, or nil after a finding. If the values are not a
// log's entries, the finding is notALog.
func (r *reader) lastInLog(values iter.Seq2[*document.Node, *document.Error], notALog *document.Error) *document.Node {
	var (
		first, last *document.Node
		changes     schemaChanges
		// bare is a message without a schema that comes after the last one with a schema.
		bare *document.Node
	)
	for value, err := range values {
		if err != nil && first != nil {
			r.unreadable(err)
			return nil
		}
		switch {
		case err == nil && value.Kind == document.Null: // a tombstone
			continue
		case err != nil, !isEntry(value) && first == nil:
			r.unreadable(notALog)
			return nil
		case !isEntry(value), first != nil && isDeltaAction(value) != isDeltaAction(first):
			r.unreadable(errNotAnEntry(value))
			return nil
		}
		first = cmp.Or(first, value)
		switch {
		case isMessageWithSchema(value):
			changes.add(value.Member("schema"))
			last, bare = value, nil
		case deltaMetadataIn(value) != nil:
			last = value
		case !isDeltaAction(value) && !isTombstone(value):
			bare = value
		}
	}
	switch {
	case first == nil:
		r.unreadable(notALog)
	case last == nil && isDeltaAction(first):
		r.report(unsupported, first, "this Delta log has no metaData with a schemaString", "give the commit that last changed the schema, or all commits joined in order")
	case last == nil:
		r.refuseBareMessage(first)
	case changes.line > 0:
		r.report(loss, last, fmt.Sprintf("the messages' schemas differ, first on line %d, and only the last is converted", changes.line), "to convert another, give its message alone")
	}
	if last != nil && bare != nil {
		r.report(loss, bare, "the last message has no schema, so an earlier one's is converted", enableSchemas)
	}
	return last
}

func isTombstone(n *document.Node) bool { return hasMember(n, "payload") && n.Member("payload") == nil }

func isEntry(n *document.Node) bool {
	return isDeltaAction(n) || isMessageWithSchema(n) || isBareMessage(n) || isRow(n)
}

func errNotAnEntry(n *document.Node) *document.Error {
	return &document.Error{At: n.At, Message: "this value is not like the messages or Delta actions before it", Hint: "keep one log in a file"}
}

// isListOfEntries reports whether a file is a log that has been gathered into one list.
func isListOfEntries(file *document.Node) bool {
	return file.Kind == document.Array && slices.ContainsFunc(file.Children, func(n document.Node) bool {
		return isMessageWithSchema(&n) || isBareMessage(&n) || isDeltaAction(&n)
	})
}

func itemsOf(list *document.Node) iter.Seq2[*document.Node, *document.Error] {
	return func(yield func(*document.Node, *document.Error) bool) {
		for i := range list.Children {
			if !yield(&list.Children[i], nil) {
				return
			}
		}
	}
}

// schemaChanges finds the first message whose schema differs from the first message's.
type schemaChanges struct {
	first []byte
	// line is that message's line, or 0 while there is none.
	line int32
}

func (c *schemaChanges) add(schema *document.Node) {
	if c.first == nil {
		c.first = schema.AppendJSON(nil)
	} else if c.line == 0 && !bytes.Equal(c.first, schema.AppendJSON(nil)) {
		c.line = schema.At.Line
	}
}

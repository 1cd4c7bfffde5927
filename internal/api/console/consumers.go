package console

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/paging"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/fieldpath"
)

// A census has all of a branch's consumers, which are at most a thousand.
type census struct {
	All []state.Consumer
	// Each is either Current or Behind. Unreadable are the current ones that cannot read the head.
	Current, Behind, Unreadable []state.Consumer
}

func (c *site) censusOf(r request, stream, branch string) (found census, err error) {
	found.All, err = allPages(func(page paging.Page) (paging.List[state.Consumer], error) {
		return c.Registry.Consumers(r.Context(), r.caller, registry.ConsumerFilter{Stream: stream, Branch: branch}, page)
	})
	if fault.HasCode(err, fault.NotFound) { // the branch or the stream is deleted
		return census{}, nil
	}
	for _, consumer := range found.All {
		if consumer.Behind {
			found.Behind = append(found.Behind, consumer)
		} else {
			found.Current = append(found.Current, consumer)
		}
		if consumer.Unreadable != "" {
			found.Unreadable = append(found.Unreadable, consumer)
		}
	}
	return found, err
}

// Troubled returns those that need someone's attention.
func (c census) Troubled() []state.Consumer { return slices.Concat(c.Unreadable, c.Behind) }

type consumersPage struct {
	streamHeader
	Items []state.Consumer
	Pages pager
	// Field, unless empty, is a path that all of them read. IsFieldUnknown is set if the head lacks it.
	Field          string
	IsFieldUnknown bool
	OnlyTroubled   bool
}

func (c *site) consumers(w http.ResponseWriter, r request, header streamHeader) error {
	page := consumersPage{streamHeader: header, Field: r.query("field"), OnlyTroubled: r.query("only") != ""}
	if page.Field != "" && !fieldpath.LooksLike(page.Field) {
		page.Field = fieldpath.Name(page.Field) // since people do not type the backticks
	}
	page.IsFieldUnknown = page.Field != "" && !compat.PathsOf(header.Head.Schema.Parsed).Has(page.Field)
	if page.OnlyTroubled {
		page.Items = header.Census.Troubled()
	} else if !header.Chosen.Deleted() {
		filter := registry.ConsumerFilter{Stream: header.Name, Branch: header.Chosen.Name, Field: page.Field}
		list, err := c.Registry.Consumers(r.Context(), r.caller, filter, r.page("page", pageSize))
		if err != nil {
			return err
		}
		page.Items, page.Pages = list.Items, r.pager("page", list.Next, "")
	}
	c.show(w, r, http.StatusOK, "consumers", "Consumers of "+header.Name, page)
	return nil
}

// describeReads says in a few words what a consumer was declared to read.
func describeReads(c state.Consumer) string {
	const longestPath = 80
	if c.OwnSchema {
		return "a schema of its own"
	}
	if len(c.Fields) == 0 {
		return fmt.Sprint("all fields of version ", c.Version)
	}
	return listSome(c.Fields, func(path string) string { return text.Shorten(path, longestPath) })
}

func listConsumers(consumers []state.Consumer) string {
	return listSome(consumers, func(c state.Consumer) string { return c.Name })
}

// listSome names the first few items, and counts the rest.
func listSome[T any](items []T, name func(T) string) string {
	const most = 8
	var names []string
	for _, item := range items[:min(len(items), most)] {
		names = append(names, name(item))
	}
	listed := strings.Join(names, ", ")
	if more := len(items) - len(names); more > 0 {
		return fmt.Sprintf("%s and %d more", listed, more)
	}
	return listed
}

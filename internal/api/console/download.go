package console

import (
	"fmt"
	"mime"
	"net/http"
	"strings"

	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

// A download is a format that a version can be saved in.
type download struct {
	Format   string
	Warnings int
}

func downloadsOf(v state.Version) (downloads []download, err error) {
	for _, format := range convert.Targets() {
		_, warnings, err := convert.Export(v.Schema.Parsed, format)
		if err != nil {
			return nil, err
		}
		downloads = append(downloads, download{string(format), len(warnings)})
	}
	return downloads, nil
}

// fileName returns the name that a version is saved under, such as orders-master-v3.avsc.
func fileName(v state.Version, format document.Format) string {
	name := fmt.Sprintf("%s-%s-v%d", v.Stream, strings.ReplaceAll(v.Branch, "/", "_"), v.Number)
	switch format {
	case document.Foundry:
		return name + ".json"
	case document.Avro:
		return name + ".avsc"
	default:
		return name + "." + string(format) + ".json"
	}
}

// An export is a version in another format.
type export struct {
	Version  state.Version
	Format   document.Format
	Text     []byte
	Warnings schema.Findings
}

// export returns the version that the address names, in the format that it names.
func (c *site) export(r request) (e export, err error) {
	if e.Version, err = c.find(r, "ref"); err != nil {
		return e, err
	}
	e.Format = document.Format(r.query("format"))
	e.Text, e.Warnings, err = c.Registry.Export(r.Context(), r.caller, e.Version.SchemaID, e.Format)
	return e, err
}

func (c *site) download(w http.ResponseWriter, r request) error {
	e, err := c.export(r)
	if err != nil {
		return err
	}
	sendFile(w, fileName(e.Version, e.Format), e.Text)
	return nil
}

var errNoSchema = &fault.Error{Code: fault.NotFound, Message: "the proposal has no such schema"}

func (c *site) downloadProposed(w http.ResponseWriter, r request) error {
	p, err := c.findProposal(r)
	if err != nil {
		return err
	}
	if p.Schema == nil {
		return errNoSchema
	}
	text, _, err := convert.Export(p.Schema, document.Foundry)
	if err != nil {
		return err
	}
	sendFile(w, fmt.Sprintf("%s-proposal-%d.json", p.Stream, p.ID), text)
	return nil
}

func sendFile(w http.ResponseWriter, name string, json []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	_, _ = w.Write(append(document.Indent(json), '\n')) // it fails only if the browser has gone
}

type warningsPage struct {
	Ref, Format string
	Warnings    outcome
}

// warnings shows what a download loses.
func (c *site) warnings(w http.ResponseWriter, r request) error {
	e, err := c.export(r)
	if err != nil {
		return err
	}
	page := warningsPage{Ref: e.Version.Ref().String(), Format: string(e.Format), Warnings: outcomeOf(e.Warnings, nil)}
	c.show(w, r, http.StatusOK, "warnings", page.Ref+" as "+page.Format, page)
	return nil
}

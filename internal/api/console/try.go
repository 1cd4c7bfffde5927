package console

import (
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

// longestShown bounds the draft that a page repeats, where escaping can make it five times longer.
// The largest schema, as the editor shows it, is shorter.
const longestShown = 5 << 20

type tryPage struct {
	Stream, Branch, Ref string
	Head                int32
	Text                string
	AllowRemoval        bool
	// Checked is set once there is a draft, and Shareable if that is in the URL.
	Checked, Shareable bool
	Outcome            outcome
	// Withheld is set if the draft is too large to be shown again.
	Withheld bool
	// Command would apply or propose the draft. It is empty if none would.
	Command string
}

func (c *site) try(w http.ResponseWriter, r request) error {
	head, err := c.find(r, "ref")
	if err != nil {
		return err
	}
	page := tryPage{
		Stream: head.Stream, Branch: head.Branch, Ref: text.Ref(head.Stream, head.Branch, 0),
		Head: head.On.Head.Number, AllowRemoval: r.query("removal") != "",
	}
	switch draft := r.query("draft"); {
	case r.Method == http.MethodPost:
		form, err := readForm(w, r.Request, 3*document.MaxBytes) // a form writes most of JSON as %XX
		if err != nil {
			return err
		}
		page.Text, page.AllowRemoval, page.Checked = form.Get("schema"), form.Get("removal") != "", true
		if packed, fits := pack(page.Text); fits {
			http.Redirect(w, r.Request, link("try", "ref", page.Ref, "removal", form.Get("removal"), "draft", packed), http.StatusSeeOther)
			return nil
		}
	case draft != "":
		if page.Text, err = unpack(r.Context(), draft); err != nil {
			return err
		}
		page.Checked, page.Shareable = true, true
	default:
		// An older version's text would undo the changes since, and no expected version would notice.
		if head, err = c.Registry.Version(r.Context(), r.caller, registry.Ref{Stream: page.Stream, Branch: page.Branch}, false); err != nil {
			return err
		}
		page.Head, page.Text = head.Number, editable(head.Schema.Parsed)
	}
	if page.Checked {
		verdict, err := c.Registry.Check(r.Context(), r.caller, registry.Registration{
			Stream: page.Stream, Branch: page.Branch, Schema: schema.Inspect([]byte(page.Text), schema.JSON), AllowRemoval: page.AllowRemoval,
		})
		if err != nil {
			return err
		}
		page.Outcome = answerOf(verdict, verdict.Changes)
		page.Command = registerCommand(verdict, page.AllowRemoval)
		if len(page.Text) > longestShown {
			page.Text, page.Withheld = "", true
		}
	}
	show(c, w, r, http.StatusOK, "try", "Try a change to "+page.Ref, page)
	return nil
}

// editable returns a schema as JSON with one top-level field on each line.
func editable(s *schema.Schema) string {
	spaced := func(s *schema.Schema) string {
		value := jsontext.Value(s.Canonical())
		_ = value.Format(jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true)) // it is valid
		return strings.TrimPrefix(string(value), `{"fields": [`)
	}
	lines := make([]string, len(s.Fields))
	for i := range s.Fields {
		lines[i] = "\n    " + strings.TrimSuffix(spaced(&schema.Schema{Fields: s.Fields[i : i+1]}), "]}")
	}
	rest := strings.TrimSuffix(spaced(&schema.Schema{KeyFieldNames: s.KeyFieldNames, CDC: s.CDC}), "}")
	// Within a string, these quote marks would have been escaped.
	rest = strings.NewReplacer(`], "keyFieldNames": [`, "],\n  \"keyFieldNames\": [", `], "changeDataCapture": {`, "],\n  \"changeDataCapture\": {").Replace(rest)
	return "{\n  \"fields\": [" + strings.Join(lines, ",") + "\n  " + rest + "\n}\n"
}

package pull

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/streamschema/registry/internal/convert/connect"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

// A Cause is one way for a source to do harm. Findings that share one are printed together.
type Cause struct {
	Rule, Harm string
	// Advice says what to do. A finding's SQL follows it.
	Advice string
	// IsAdvisory is set unless the source is known to be at fault. A strict pull passes such a finding.
	IsAdvisory bool
	// IsAboutChange is set if the finding comes from a comparison with the file, and so ends once that is written.
	IsAboutChange bool
	// NeedsAdmins is set if no entry of the folder's may accept the finding.
	NeedsAdmins bool
}

// Advisory returns the cause for a source that is not known to be at fault.
func (c Cause) Advisory() Cause {
	c.IsAdvisory = true
	return c
}

// ValuesChangedRule is that of a column whose values a migration has changed in place.
const ValuesChangedRule = "SOURCE_VALUES_CHANGED"

// ValuesPath names one change to a field's values by the field and what it has become. So an entry that
// accepts it, and is left in the file, accepts no later change.
func ValuesPath(f schema.Field) string {
	digest := sha256.Sum256(fmt.Append(nil, f.Nullable, f.Type.String(), string(fieldmeta.Get(f.Metadata, fieldmeta.SourceColumn))))
	return fmt.Sprintf("%s@%x", fieldpath.Name(f.Name), digest[:3])
}

// FieldIn returns the field's path in a [ValuesPath].
func FieldIn(valuesPath string) string {
	return valuesPath[:max(strings.LastIndexByte(valuesPath, '@'), 0)]
}

// UnsafeOrder is the cause for CDC that orders records by their place in Postgres's log.
var UnsafeOrder = Cause{Rule: "SOURCE_ORDER_UNSAFE", Harm: connect.LogPositionHarm, Advice: connect.LogPositionAdvice}

// A Finding is a cause at one place.
type Finding struct {
	Cause
	// Path is a table, a topic or a subject. It is empty for a connector's setting.
	Path string
	// Detail says what is particular to the place, such as its columns. It may be empty.
	Detail string
	// SQL has the statements that mend it, if there are any.
	SQL []string
	// columns, unless empty, are all that the finding is about.
	columns string
}

// At returns the finding at a place.
func (c Cause) At(path, detail string, sql ...string) Finding {
	return Finding{Cause: c, Path: path, Detail: detail, SQL: sql}
}

// About returns the finding as one about some columns alone, so that to accept it accepts no other's.
func (f Finding) About(columns string) Finding {
	f.columns = columns
	return f
}

// AcceptPath returns the path by which an entry accepts the finding.
func (f Finding) AcceptPath() string { return cmp.Or(f.columns, f.Path, f.Detail) }

// Warning returns an advisory finding with a cause of its own.
func Warning(rule, path, message, hint string) Finding {
	return Cause{Rule: rule, Harm: message, Advice: hint, IsAdvisory: true}.At(path, "")
}

// Place returns the finding's path with its detail.
func (f Finding) Place() string {
	if f.Path == "" || f.Detail == "" {
		return cmp.Or(f.Path, f.Detail)
	}
	return f.Path + ": " + f.Detail
}

// Whole returns the finding as one that stands alone.
func (f Finding) Whole() schema.Finding {
	whole := schema.Finding{Rule: f.Rule, Severity: schema.Warning, Path: f.Path, Message: f.Harm, Hint: f.Advice}
	if f.Detail != "" {
		whole.Message = f.Detail + ": " + f.Harm
	}
	if len(f.SQL) > 0 {
		whole.Hint += ": " + strings.Join(f.SQL, " ")
	}
	return whole
}

// Faults counts the findings that fail a strict pull.
func Faults(findings []Finding) (count int) {
	for _, f := range findings {
		if !f.IsAdvisory {
			count++
		}
	}
	return count
}

package schema

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/streamschema/registry/internal/text"
)

// Validate returns all that is wrong or unwise in s. The schema is valid if the findings are
// [Findings.Allowed].
func (s *Schema) Validate() Findings {
	_, findings := new(checker).finish(s)
	return findings
}

// These give a lower bound on the size of the canonical form, by which a schema is refused before more is spent on it.
const (
	shortestFieldSchema = len(`{"nullable":true,"dataType":{"type":"map"}}`)
	shortestMember      = len(`"":0,`)
	shortestItem        = len(`0,`)
)

func (c *checker) validate(s *Schema) {
	c.fields = 0
	byName := c.checkFields("fields", s.Fields)
	if c.stopped {
		return
	}
	find := func(name string, unknown rule) (Field, bool) {
		if i, ok := byName[name]; ok {
			return s.Fields[i], s.Fields[i].Type != nil
		}
		if !c.holes["/fields"] {
			hint := c.didYouMean(name, fieldNames(s.Fields), "name a top-level field, exactly as it is spelled")
			c.report(unknown, "there is no top-level field "+text.Quote(name), hint)
		}
		return Field{}, false
	}
	c.checkKey(s, find)
	c.checkCDC(s, find)
	if c.faults == 0 && !c.stopped && len(s.Canonical()) > maxCanonicalBytes {
		c.stopForSize()
	}
}

func (c *checker) stopForSize() {
	c.stop(fmt.Sprintf("the schema is larger than %d MiB in canonical form", maxCanonicalBytes>>20), "move bulky metadata elsewhere, or split the stream")
}

func fieldNames(fields []Field) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		for _, field := range fields {
			if !yield(field.Name) {
				return
			}
		}
	}
}

// checkFields returns each name's first place among the fields.
func (c *checker) checkFields(member string, fields []Field) map[string]int {
	if !c.countFields(len(fields)) {
		return nil
	}
	c.enter(member)
	defer c.leave()
	byName := make(map[string]int, len(fields))
	var byLowerCase map[string]int // only the names that are not in lower case already
	for i, field := range fields {
		c.enterItem(i)
		first, taken := byName[field.Name]
		switch {
		case field.Name == "":
			c.reportOn("name", fieldNameEmpty, "the field's name is empty", "give it a name")
		case !utf8.ValidString(field.Name):
			c.reportOn("name", malformed, "the name "+text.Quote(field.Name)+" is not UTF-8", "re-encode it")
		case taken:
			c.reportOn("name", fieldNameDuplicate,
				fmt.Sprintf("the name %s is taken by the field at index %d", text.Quote(field.Name), first), "rename or remove one of them")
		default:
			lower := strings.ToLower(field.Name)
			twin, clash := byLowerCase[lower]
			if lower != field.Name {
				if !clash {
					twin, clash = byName[lower]
				}
				if byLowerCase == nil {
					byLowerCase = map[string]int{}
				}
				byLowerCase[lower] = i
			}
			if clash {
				c.reportOn("name", fieldNameCaseClash,
					fmt.Sprintf("%s and %s differ only in case, which Spark and most SQL engines ignore", text.Quote(fields[twin].Name), text.Quote(field.Name)),
					"rename one of them")
			}
			byName[field.Name] = i
		}
		c.checkFieldSchema("schema", field.FieldSchema)
		c.leave()
	}
	return byName
}

func (c *checker) checkFieldSchema(member string, f FieldSchema) {
	c.fieldSchemas++
	if c.fieldSchemas*shortestFieldSchema > maxCanonicalBytes {
		c.stopForSize()
		return
	}
	c.enter(member)
	defer c.leave()
	if f.Type == nil {
		c.missing("dataType")
		return
	}
	c.enter("dataType")
	defer c.leave()
	switch t := f.Type.(type) {
	case Primitive:
		if !t.known() {
			c.reportOn("type", unknownType, t.String()+" is not a type", "use one of the constants")
		}
	case Decimal:
		c.checkDecimal(t)
	case Struct:
		if c.descend() {
			c.checkFields("subFields", t.Fields)
			c.ascend()
		}
	case Array:
		if c.descend() {
			c.checkFieldSchema("itemsSchema", t.Items)
			c.ascend()
		}
	case Map:
		if c.descend() {
			c.checkFieldSchema("keySchema", t.Key)
			c.checkFieldSchema("valueSchema", t.Value)
			c.ascend()
		}
	default:
		c.reportOn("type", unknownType, fmt.Sprintf("%T is not a type", t), "use the value, not a pointer to it")
	}
}

func (c *checker) checkDecimal(d Decimal) {
	precision, scale := d.Digits()
	precisionOK := 1 <= precision && precision <= maxPrecision
	if !precisionOK {
		c.reportOn("precision", decimalRange, fmt.Sprintf("precision %d is outside 1 to %d", precision, maxPrecision),
			"precision counts all digits; keep longer numbers in a string")
	}
	switch {
	case scale < 0 || scale > maxPrecision:
		c.reportOn("scale", decimalRange, fmt.Sprintf("scale %d is outside 0 to %d", scale, maxPrecision),
			"scale counts the digits right of the point")
	case precisionOK && scale > precision:
		c.reportOn("scale", decimalRange, fmt.Sprintf("scale %d is above precision %d", scale, precision),
			"precision counts all digits, those right of the point too")
	case precisionOK && (d.Precision == nil || d.Scale == nil):
		c.report(decimalUnspecified,
			fmt.Sprintf("%v counts as decimal(%d,%d) here, and other systems may assume otherwise", d, precision, scale),
			"give both precision and scale")
	}
}

// A fieldFinder returns the top-level field that the current part names, if there is one to check.
// If there is none, it reports that under the given rule.
type fieldFinder func(name string, unknown rule) (Field, bool)

func (c *checker) checkKey(s *Schema, find fieldFinder) {
	if !c.keyFits(len(s.KeyFieldNames)) {
		return
	}
	c.enter("keyFieldNames")
	defer c.leave()
	seen := map[string]bool{}
	for i, name := range s.KeyFieldNames {
		if c.stopped {
			return
		}
		c.enterItem(i)
		if seen[name] {
			c.report(keyFieldDuplicate, "the key lists "+text.Quote(name)+" twice", "list it once")
		} else if field, ok := find(name, keyFieldUnknown); ok {
			switch {
			case !canKey(field.Type):
				c.report(keyFieldType, fmt.Sprintf("%s has type %s, which cannot be part of a key", text.Quote(name), field.Type.name()),
					"use boolean, byte, short, integer, long, decimal, string, date or timestamp")
			case field.Nullable:
				c.report(keyNullable, "the key field "+text.Quote(name)+" is nullable, and records that lack it share one key",
					"make it non-nullable")
			}
		}
		seen[name] = true
		c.leave()
	}
}

func (c *checker) checkCDC(s *Schema, find fieldFinder) {
	if s.CDC == nil {
		return
	}
	c.enter("changeDataCapture")
	defer c.leave()
	if len(s.KeyFieldNames) == 0 && !c.holes["/keyFieldNames"] {
		c.report(cdcWithoutKey, "CDC resolves rows by key, and there is no key", "list the fields that identify a row in keyFieldNames")
	}

	c.enter("deletionFieldName")
	if field, ok := find(s.CDC.DeletionFieldName, cdcFieldUnknown); ok {
		if field.Type != Boolean {
			c.report(cdcDeletionType, fmt.Sprintf("the deletion field %s has type %s", text.Quote(field.Name), field.Type.name()), "use a boolean field")
		}
		c.checkCDCField(s, field, "a null counts as not deleted", "a delete has another key than the row that it deletes")
	}
	c.leave()

	c.enter("orderingFieldName")
	if field, ok := find(s.CDC.OrderingFieldName, cdcFieldUnknown); ok {
		const stronger = "order by a long or a timestamp"
		subject := fmt.Sprintf("the ordering field %s has type %s", text.Quote(field.Name), field.Type.name())
		switch {
		case !canOrder(field.Type):
			c.report(cdcOrderingType, subject+", which cannot order records", "use byte, short, integer, long, decimal, string, date or timestamp")
		case field.Type == String:
			c.report(cdcOrderingWeak, subject+`, so "10" sorts before "9"`, stronger)
		case field.Type == Date:
			c.report(cdcOrderingWeak, subject+", so all changes within a day tie", stronger)
		}
		c.checkCDCField(s, field, "a null loses to every other value", "every change makes a new row")
	}
	c.leave()
}

func (c *checker) checkCDCField(s *Schema, field Field, ifNull, ifKey string) {
	if field.Nullable {
		c.report(cdcFieldNullable, text.Quote(field.Name)+" is nullable, and "+ifNull, "make it non-nullable")
	}
	if slices.Contains(s.KeyFieldNames, field.Name) {
		c.report(cdcFieldIsKey, text.Quote(field.Name)+" is part of the key, so "+ifKey, "take it out of keyFieldNames")
	}
}

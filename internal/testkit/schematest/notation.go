package schematest

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/streamschema/registry/schema"
)

// Orders is the notation for a small schema with a key and CDC. More fields may be appended.
const Orders = "key(id) cdc(deleted,revision) id:string value:string? deleted:boolean revision:long"

var token = regexp.MustCompile(`'[^']*'|[\pL\pN_.]+|\S`)

// Of returns the valid schema that a short notation describes, and panics if there is none:
//
//	id:long note:string?'{"doc":"x"}' to:struct<zip:decimal(5,0)> tags:array<string?>
//	qty:map<string,long> key(id) cdc(deleted,revision)
//
// A "?" makes a type nullable, and a quoted object after it is its metadata.
func Of(notation string) *schema.Schema {
	p := parser{tokens: token.FindAllString(notation, -1)}
	p.schema.Fields = p.fields("")
	if findings := p.schema.Validate(); !findings.Allowed() {
		panic(fmt.Sprintf("%s: %v", notation, findings))
	}
	return &p.schema
}

// JSON returns [Of] the notation as JSON.
func JSON(notation string) string { return string(Of(notation).Canonical()) }

type parser struct {
	tokens []string
	schema schema.Schema
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0]
}

func (p *parser) next() string {
	next := p.tokens[0]
	p.tokens = p.tokens[1:]
	return strings.Trim(next, "'")
}

func (p *parser) accept(token string) bool {
	if p.peek() != token {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		panic(fmt.Sprintf("expected %q at %q", token, p.tokens))
	}
}

func (p *parser) arguments() (arguments []string) {
	for more := p.accept("("); more; more = !p.accept(")") {
		arguments = append(arguments, p.next())
		p.accept(",")
	}
	return arguments
}

func (p *parser) fields(end string) (fields []schema.Field) {
	for p.peek() != end {
		name := p.next()
		switch arguments := p.arguments(); {
		case arguments == nil:
			p.expect(":")
			fields = append(fields, schema.Field{Name: name, FieldSchema: p.fieldSchema()})
		case name == "key":
			p.schema.KeyFieldNames = arguments
		default:
			p.schema.CDC = &schema.CDC{DeletionFieldName: arguments[0], OrderingFieldName: arguments[1]}
		}
	}
	return fields
}

func (p *parser) fieldSchema() schema.FieldSchema {
	f := schema.FieldSchema{Type: p.dataType(), Nullable: p.accept("?")}
	if strings.HasPrefix(p.peek(), "'{") {
		metadata, err := schema.ParseMetadata(p.next())
		if err != nil {
			panic(err)
		}
		f.Metadata = metadata
	}
	return f
}

func (p *parser) dataType() schema.Type {
	name := p.next()
	if p.accept("<") {
		defer p.expect(">")
	}
	switch name {
	case "decimal":
		var digits [2]*int
		for i, argument := range p.arguments() {
			number, err := strconv.Atoi(argument)
			if err != nil {
				panic(err)
			}
			digits[i] = &number
		}
		return schema.Decimal{Precision: digits[0], Scale: digits[1]}
	case "struct":
		return schema.Struct{Fields: p.fields(">")}
	case "array":
		return schema.Array{Items: p.fieldSchema()}
	case "map":
		key := p.fieldSchema()
		p.expect(",")
		return schema.Map{Key: key, Value: p.fieldSchema()}
	}
	for primitive := schema.Boolean; primitive <= schema.Timestamp; primitive++ {
		if primitive.String() == name {
			return primitive
		}
	}
	panic("no type " + name)
}

package convert

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/streamschema/registry/schema"
)

// A record needs an alias for each combination of the names along its path, and those multiply with
// every level. Like the rest of the text, these limits are frozen.
const (
	maxAliasesOfRecord = 100
	maxAliasesOfSchema = 20_000
)

var looksEscaped = regexp.MustCompile(`^_x[0-9A-F]{4}`)

// avroName writes each character that Avro does not allow as _xHHHH_. To keep names distinct, an
// underscore that seems to start such an escape is escaped too.
func avroName(name string) string {
	if name == "__proto__" { // which JavaScript libraries would take for the record's prototype
		return "_x005F__proto__"
	}
	var b strings.Builder
	for i, r := range name {
		letter := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		laterDigit := '0' <= r && r <= '9' && i > 0
		plainUnderscore := r == '_' && !looksEscaped.MatchString(name[i:])
		if letter || laterDigit || plainUnderscore {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "_x%04X_", r)
		}
	}
	return b.String()
}

// An avroPath names a nested record by its path alone. Avro resolves records by name, so the name
// must not change when anything else in the schema does.
type avroPath struct {
	// field is the nearest field's name, for people.
	field string
	hash  [sha256.Size]byte
}

func (p avroPath) enter(step string) avroPath {
	p.hash = sha256.Sum256(append(p.hash[:], step...))
	return p
}

func (p avroPath) enterField(name string) avroPath {
	p.field = avroName(name)
	return p.enter("." + name)
}

func (p avroPath) recordName() string {
	const longest = 40
	return fmt.Sprintf("%.*s_%x", longest, p.field, p.hash[:8])
}

// An avroPlace is a place in a schema, with the paths that it may have had before fields were renamed.
type avroPlace struct {
	present avroPath
	former  []avroPath
	// incomplete is set if there are more former paths than a record may have aliases.
	incomplete bool
}

func (p avroPlace) enter(step string) avroPlace {
	inner := avroPlace{present: p.present.enter(step), incomplete: p.incomplete}
	for _, path := range p.former {
		inner.former = append(inner.former, path.enter(step))
	}
	return inner
}

// enterField combines each of p's paths with each of a field's names, since a schema does not say
// which of them were in use together.
func (p avroPlace) enterField(field schema.Field, formerNames []string) avroPlace {
	if !holdsRecord(field.Type) {
		return avroPlace{} // there is nothing to name
	}
	var paths []avroPath
	names := slices.Concat([]string{field.Name}, formerNames)
	for _, outer := range slices.Concat([]avroPath{p.present}, p.former) {
		for _, name := range names {
			if len(paths) > maxAliasesOfRecord {
				return avroPlace{present: paths[0], former: paths[1:], incomplete: true}
			}
			paths = append(paths, outer.enterField(name))
		}
	}
	return avroPlace{present: paths[0], former: paths[1:], incomplete: p.incomplete}
}

// holdsRecord reports whether a type's Avro is a record, or has one inside.
func holdsRecord(t schema.Type) bool {
	switch t := t.(type) {
	case schema.Struct:
		return true
	case schema.Array:
		return holdsRecord(t.Items.Type)
	case schema.Map:
		return !isAvroMap(t) || holdsRecord(t.Value.Type)
	}
	return false
}

// recordAliases returns the names that the record at p may have had, and reports a loss if the limits
// leave some out.
func (w *avroWriter) recordAliases(p avroPlace) []string {
	aliases := make([]string, min(len(p.former), maxAliasesOfSchema-w.aliases))
	for i := range aliases {
		aliases[i] = p.former[i].recordName()
	}
	w.aliases += len(aliases)
	if p.incomplete || len(aliases) < len(p.former) {
		message := fmt.Sprintf("some of the record's aliases are dropped, as a record gets at most %d and a schema %d; an Avro reader may refuse records from before a rename",
			maxAliasesOfRecord, maxAliasesOfSchema)
		w.report(loss, nil, message, "drop the former names that no live version uses")
	}
	return aliases
}

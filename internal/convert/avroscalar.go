package convert

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/record"
	"github.com/streamschema/registry/schema"
)

// avroScalars turns a record's valid scalars into Avro defaults.
type avroScalars struct {
	// encoders holds, by a type's name, a validator whose key is one field of that type.
	encoders map[string]*record.Validator
}

// translate takes a value, or the name that spells a map's key.
func (a *avroScalars) translate(t schema.Type, n document.Node) (document.Node, error) {
	switch t {
	case schema.String:
		return str(n.Text), nil
	case schema.Boolean:
		return boolean(n.Text == "true"), nil
	case schema.Binary:
		decoded, err := base64.StdEncoding.DecodeString(n.Text)
		return avroBytes(decoded), err
	case schema.Float:
		return avroFloat(n.Text, 32)
	case schema.Double:
		return avroFloat(n.Text, 64)
	}
	if document.IsNumber(n.Text) {
		n.Kind = document.Number
	} else if t == schema.Timestamp {
		instant, err := time.Parse(time.RFC3339, strings.ToUpper(n.Text))
		return avroLong(instant.UnixMilli()), err
	}
	encoded, err := a.encode(t, n)
	if err != nil {
		return document.Node{}, err
	}
	// A decimal is a length and then its bytes. The other types are one whole number.
	whole, size := binary.Varint(encoded)
	if _, ok := t.(schema.Decimal); ok {
		return avroBytes(encoded[size:]), nil
	}
	return avroLong(whole), nil
}

// encode returns a value in Avro's binary encoding. That is what a record's key bytes are, so package
// record does the exact arithmetic for whole numbers, decimals and dates.
func (a *avroScalars) encode(t schema.Type, n document.Node) ([]byte, error) {
	const name = "value"
	encoder := a.encoders[t.String()]
	if encoder == nil {
		var err error
		encoder, err = record.NewValidator(&schema.Schema{
			Fields:        []schema.Field{{Name: name, FieldSchema: schema.FieldSchema{Type: t}}},
			KeyFieldNames: []string{name},
		})
		if err != nil {
			return nil, err
		}
		if a.encoders == nil {
			a.encoders = map[string]*record.Validator{}
		}
		a.encoders[t.String()] = encoder
	}
	holder := object(member(name, n))
	return encoder.Key(holder.AppendJSON(nil))
}

func avroLong(n int64) document.Node {
	return document.Node{Kind: document.Number, Text: strconv.FormatInt(n, 10)}
}

// avroBytes writes each byte as the character with that number.
func avroBytes(bytes []byte) document.Node {
	characters := make([]rune, len(bytes))
	for i, b := range bytes {
		characters[i] = rune(b)
	}
	return str(string(characters))
}

func avroFloat(text string, bits int) (document.Node, error) {
	f, err := strconv.ParseFloat(text, bits)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return document.Node{}, errNotFinite
	}
	// Libraries read a float's default as a double first, and rounding twice can give its neighbour.
	if double, _ := strconv.ParseFloat(text, 64); bits == 32 && float64(float32(double)) != f {
		text = strconv.FormatFloat(f, 'g', -1, 64)
	}
	return document.Node{Kind: document.Number, Text: text}, nil
}

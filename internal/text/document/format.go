package document

import "slices"

// Format is a schema language.
type Format string

// The formats that [Identify] tells apart.
const (
	Foundry        Format = "foundry"
	FoundryDataset Format = "foundry-dataset"
	Avro           Format = "avro"
	Spark          Format = "spark"
	Debezium       Format = "debezium"
)

// Describe names a document of this format, for a message.
func (f Format) Describe() string {
	return map[Format]string{
		Foundry:        "a Foundry stream schema",
		FoundryDataset: "a Foundry dataset schema",
		Avro:           "an Avro schema",
		Spark:          "a Spark schema",
		Debezium:       "a Debezium (Kafka Connect) schema",
	}[f]
}

// Identify returns the format of a schema, given without any envelope. Whatever bears no other
// format's mark is taken for [Foundry].
func Identify(schema *Node) Format {
	if schema.Kind == Array && len(schema.Children) > 0 && slices.ContainsFunc(schema.Children, isAvro) || isAvro(*schema) {
		return Avro
	}
	if schema.Member("fieldSchemaList") != nil {
		return FoundryDataset
	}
	if kind, _ := schema.Member("type").AsString(); kind != "struct" {
		return Foundry
	}
	fields := schema.Member("fields")
	if schema.Member("optional") != nil || fields != nil && len(fields.Children) > 0 && fields.Children[0].Member("field") != nil {
		return Debezium
	}
	return Spark
}

func isAvro(n Node) bool {
	kind, _ := n.Member("type").AsString()
	return kind == "record" || kind == "enum" || kind == "fixed"
}

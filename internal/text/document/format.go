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

// Identify returns the format of a schema, given without any envelope. A schema that looks like no
// other format is taken to be [Foundry].
func Identify(schema *Node) Format {
	isAvroList := schema.Kind == Array && slices.ContainsFunc(schema.Children, isAvro)
	if isAvroList || isAvro(*schema) {
		return Avro
	}
	if schema.Member("fieldSchemaList") != nil {
		return FoundryDataset
	}
	if kind, _ := schema.Member("type").AsString(); kind != "struct" {
		return Foundry
	}
	fields := schema.Member("fields")
	hasConnectFields := fields != nil && len(fields.Children) > 0 && fields.Children[0].Member("field") != nil
	if schema.Member("optional") != nil || hasConnectFields {
		return Debezium
	}
	return Spark
}

func isAvro(n Node) bool {
	kind, _ := n.Member("type").AsString()
	return kind == "record" || kind == "enum" || kind == "fixed"
}

package debezium

import (
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/pipeline/pull"
)

func (c *Connector) cannotTell(detail string) {
	c.Findings = append(c.Findings, pull.Cause{
		Rule:   "CONNECTOR_UNKNOWN",
		Harm:   "there is no telling what these settings do to the records, so the files may be wrong",
		Advice: "set what is missing in the connector's file; for the rest, convert the schemas that the connector registers",
	}.At("", detail))
}

func (c *Connector) dropsRecords(detail string) {
	c.Findings = append(c.Findings, pull.Cause{
		Rule:   "CONNECTOR_DROPS_RECORDS",
		Harm:   "with these settings some changes never reach their topics, and the connector goes on running",
		Advice: "set errors.tolerance to none and the failure handling modes to fail, and take the others out",
	}.At("", detail))
}

// checkSettings looks for the settings that lose records, and those that bring in code of someone's own.
func (c *Connector) checkSettings(s *settings) {
	if s.choice("errors.tolerance", "none", "all") == "all" {
		c.dropsRecords("errors.tolerance drops each record whose schema is refused")
	}
	if s.choice("event.processing.failure.handling.mode", "fail", "warn", "skip", "ignore") != "fail" {
		c.dropsRecords("event.processing.failure.handling.mode drops each record that cannot be read")
	}

	if s.choice("event.converting.failure.handling.mode", "warn", "skip", "fail") != "fail" {
		c.dropsRecords("event.converting.failure.handling.mode is not fail, so a value that cannot be converted becomes null")
	}

	if s.flag("slot.drop.on.stop", false) {
		c.dropsRecords("slot.drop.on.stop drops the changes that are made while the connector is stopped")
	}

	skipped := s.list("skipped.operations")
	c.SendsTruncates = len(skipped) > 0 && !slices.Contains(skipped, "t") && c.Flattening == nil
	if slices.ContainsFunc(skipped, func(operation string) bool { return operation != "t" && operation != "none" }) {
		c.dropsRecords("skipped.operations drops inserts, updates or deletes")
	}

	switch s.choice("snapshot.mode", "initial", "always", "when_needed", "no_data", "never", "initial_only", "configuration_based", "custom") {
	case "no_data", "never":
		c.dropsRecords("snapshot.mode leaves out the rows that are there when the connector starts")
	case "initial_only":
		c.dropsRecords("snapshot.mode leaves out all changes after the snapshot")
	case "configuration_based", "custom":
		c.cannotTell("snapshot.mode is not one of the plain ones")
	}

	if s.choice("plugin.name", "decoderbufs", "pgoutput") != "pgoutput" {
		c.cannotTell("plugin.name is not pgoutput")
	}
	if slices.ContainsFunc(s.list("replica.identity.autoset.values"), func(entry string) bool { return !strings.HasSuffix(strings.ToUpper(entry), ":FULL") }) {
		c.cannotTell("replica.identity.autoset.values may take REPLICA IDENTITY FULL away")
	}
	if strategy := s.class("topic.naming.strategy"); strategy != "" && !strings.HasSuffix(strategy, ".SchemaTopicNamingStrategy") {
		c.cannotTell("topic.naming.strategy is " + strategy)
	}
	for _, name := range []string{
		"converters", "post.processors", "sourceinfo.struct.maker", "snapshot.select.statement.overrides", "snapshot.include.collection.list",
		"producer.override.partitioner.class", "producer.override.partitioner.ignore.keys",
		"key.converter.connect.meta.data", "value.converter.connect.meta.data", "key.converter.enhanced.avro.schema.support",
		"key.converter.use.latest.version", "value.converter.use.latest.version",
	} {
		if s.text(name) != "" {
			c.cannotTell(name + " is set")
		}
	}
}

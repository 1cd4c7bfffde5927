package debezium_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/streamschema/registry/internal/pipeline/pull/debezium"
	"github.com/streamschema/registry/internal/testkit/must"
)

// What the settings do to records is tested on a real connector, in package pipelinetest.

const known = `connector.class=io.debezium.connector.postgresql.PostgresConnector
plugin.name=pgoutput
topic.prefix=shop
database.password=hunter2
key.converter=org.apache.kafka.connect.json.JsonConverter
value.converter=org.apache.kafka.connect.json.JsonConverter
`

func TestEachFormOfTheFileReadsAlike(t *testing.T) {
	const members = `"connector.class": "io.debezium.connector.postgresql.PostgresConnector", "topic.prefix": "shop", "slot.name": null,
		"table.include.list": "public\\.a, public\\.b", "money.fraction.digits": 4, "include.unknown.datatypes": true`
	for name, file := range map[string]string{
		"a request":    "// A comment\n" + `{"name": "shop", "config": {` + members + `}}`,
		"its settings": "\uFEFF{" + members + "}",
		"properties":   known + "# A comment\r\ntable.include.list = public\\\\.a,\\\r\n    public\\\\.b\r\nmoney.fraction.digits: 4 \r\ninclude.unknown.datatypes TRUE\r\n",
	} {
		c := must.Get(debezium.Read([]byte(file)))(t)
		captures := func(table string) bool { return c.Captures(debezium.Table{Schema: "public", Name: table}) }
		if c.Prefix != "shop" || c.Modes.MoneyDigits != 4 || !c.Modes.SendsUnknownTypes || !captures("b") || captures("ab") {
			t.Errorf("%s: got %+v", name, c)
		}
	}
}

func TestWhatIsNotKnownIsAFinding(t *testing.T) {
	for settings, want := range map[string]string{
		"":                           "",
		"value.converter=":           "value.converter is not set, so it is the worker's",
		"key.converter=com.shop.Own": "key.converter is com.shop.Own",
		"plugin.name=":               "plugin.name is not pgoutput",
		"replica.identity.autoset.values=a.*:FULL":             "",
		"replica.identity.autoset.values=a.*:FULL,b.*:DEFAULT": "replica.identity.autoset.values may take REPLICA IDENTITY FULL away",
		"converters=own":              "converters is set",
		"topic.naming.strategy=a.Own": "topic.naming.strategy is a.Own",
		"transforms=a\ntransforms.a.type=org.apache.kafka.connect.transforms.Cast$Key":                           "transforms.a.type is org.apache.kafka.connect.transforms.Cast$Key",
		"transforms=a\ntransforms.a.type=io.debezium.transforms.ExtractNewRecordState\ntransforms.a.predicate=p": "transforms.a.predicate is set, and the transform is taken to apply to all records",
	} {
		got := ""
		for _, f := range must.Get(debezium.Read([]byte(known + settings)))(t).Findings {
			if f.Rule == "CONNECTOR_UNKNOWN" && !f.IsAdvisory {
				got += f.Detail
			}
		}
		if got != want {
			t.Errorf("%s: got %q", settings, got)
		}
	}
}

func TestAnErrorNamesItsCauseAndNoSecret(t *testing.T) {
	for file, want := range map[string]string{
		"":                                                     "empty",
		"name=shop":                                            "connector.class",
		`{"database.password": hunter2}`:                       "not valid at line 1",
		`{"a": ["hunter2"]}`:                                   "a setting is a list",
		known + `a=hunter2\uZ`:                                 "not JSON, and it cannot be read",
		known + "topic.prefix=":                                "topic.prefix is required",
		known + "topic.prefix=${env:hunter2}":                  "config provider",
		known + "topic.prefix=a\\\nb=hunter2":                  "topic.prefix must be",
		known + "key.converter=a\\\nb=hunter2":                 "key.converter must be",
		known + "decimal.handling.mode=hunter2":                "one of precise, double, string",
		known + "table.include.list=(?!hunter2).*":             "regular expression",
		known + "table.include.list=a\ntable.exclude.list=b":   "cannot go with",
		known + "message.key.columns=hunter2":                  "message.key.columns must be",
		known + "column.mask.hash.SHA-256.with.salt.hunter2=(": "regular expression",
		known + "transforms=a\ntransforms.a.type=org.apache.kafka.connect.transforms.RegexRouter\ntransforms.a.regex=(.*)\ntransforms.a.replacement=$2": "names a group",
		known + "transforms=a": "transforms.a.type is required",
	} {
		_, err := debezium.Read([]byte(file))
		if message := fmt.Sprint(err); !strings.Contains(message, want) || strings.Contains(message, "hunter2") {
			t.Errorf("%s: got %v", strings.TrimPrefix(file, known), err)
		}
	}
}

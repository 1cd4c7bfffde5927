package topic_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/streamschema/registry/internal/pipeline/topic"
	"github.com/streamschema/registry/internal/testkit/must"
)

func TestSettingsAreReadUnderEitherClientsNames(t *testing.T) {
	for file, want := range map[string]topic.Settings{
		"\uFEFFbootstrap.servers = a:1, PLAINTEXT://b:2\r\nssl.truststore.location=unused.jks\r\n": {Brokers: []string{"a:1", "b:2"}},
		`security.protocol=sasl_ssl
			sasl.mechanism=SCRAM-SHA-512
			sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \
				password="a \\"b\\" username=c" username='app';
			ssl.truststore.location=ca.pem
			ssl.keystore.location=both.pem`: {
			Brokers: []string{}, UsesTLS: true, CAFile: "ca.pem", CertFile: "both.pem", KeyFile: "both.pem", Mechanism: "SCRAM-SHA-512", User: "app", Password: `a "b" username=c`,
		},
		"security.protocol=SASL_PLAINTEXT\nsasl.mechanisms=PLAIN\nsasl.username=app\nsasl.password=p=q": {Brokers: []string{}, Mechanism: "PLAIN", User: "app", Password: "p=q"},
	} {
		if diff := cmp.Diff(want, must.Get(topic.ReadSettings([]byte(file)))(t)); diff != "" {
			t.Errorf("%s\n%s", file, diff)
		}
	}
}

func TestAnErrorInSettingsQuotesNoValue(t *testing.T) {
	for file, want := range map[string]string{
		"security.protocol=hunter2":                  "must be PLAINTEXT",
		"security.protocol=SSL\nssl.key.pem=hunter2": "put them into PEM files",
		`sasl.password=hunter2\uZ`:                   "cannot be read",
		`{"bootstrap.servers":"hunter2"}`:            "no Kafka client's file",
	} {
		if _, err := topic.ReadSettings([]byte(file)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", file, err)
		}
	}
}

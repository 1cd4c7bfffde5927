package topic

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/properties"
)

// Settings say how to reach a cluster.
type Settings struct {
	Brokers []string
	// The files are PEM, and may be empty.
	UsesTLS                   bool
	CAFile, CertFile, KeyFile string
	// Mechanism is one of [Mechanisms], or empty for no SASL.
	Mechanism, User, Password string
}

// Mechanisms returns those of SASL that can be used.
func Mechanisms() []string { return []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} }

func (s Settings) sasl() (sasl.Mechanism, error) {
	var mechanism sasl.Mechanism
	switch s.Mechanism {
	case "PLAIN":
		mechanism = plain.Auth{User: s.User, Pass: s.Password}.AsMechanism()
	case "SCRAM-SHA-256":
		mechanism = scram.Auth{User: s.User, Pass: s.Password}.AsSha256Mechanism()
	case "SCRAM-SHA-512":
		mechanism = scram.Auth{User: s.User, Pass: s.Password}.AsSha512Mechanism()
	default:
		return nil, fmt.Errorf("SASL's mechanism must be one of %s", strings.Join(Mechanisms(), ", "))
	}
	if s.User == "" || s.Password == "" {
		return nil, errors.New("SASL needs a user and a password")
	}
	return mechanism, nil
}

// ReadSettings reads a client's properties, under Java's names or librdkafka's. No error quotes a value.
func ReadSettings(content []byte) (Settings, error) {
	source, fault := document.Text(content)
	if fault != nil {
		return Settings{}, fault
	}
	values, err := properties.Parse(source)
	if err != nil {
		return Settings{}, err
	}
	get := func(name string) string { return strings.TrimSpace(values[name]) }
	brokers := cmp.Or(get("bootstrap.servers"), get("metadata.broker.list"))
	if brokers == "" && get("security.protocol") == "" {
		return Settings{}, errors.New("it sets neither bootstrap.servers nor security.protocol, and so is no Kafka client's file of properties")
	}
	s := Settings{
		Brokers:  strings.Fields(betweenBrokers.ReplaceAllString(brokers, " ")),
		CAFile:   cmp.Or(get("ssl.ca.location"), get("ssl.truststore.location")),
		CertFile: cmp.Or(get("ssl.certificate.location"), get("ssl.keystore.location")),
		KeyFile:  cmp.Or(get("ssl.key.location"), get("ssl.keystore.location")),
	}
	protocol, usesSASL := strings.CutPrefix(strings.ToUpper(cmp.Or(get("security.protocol"), "PLAINTEXT")), "SASL_")
	if protocol != "PLAINTEXT" && protocol != "SSL" {
		return Settings{}, errors.New("security.protocol must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL")
	}
	if s.UsesTLS = protocol == "SSL"; !s.UsesTLS {
		s.CAFile, s.CertFile, s.KeyFile = "", "", ""
	}
	if s.UsesTLS && get("ssl.truststore.certificates")+get("ssl.keystore.key")+get("ssl.ca.pem")+get("ssl.key.pem") != "" {
		return Settings{}, errors.New("it has certificates within it, which are not read; put them into PEM files")
	}
	if usesSASL {
		s.Mechanism = strings.ToUpper(cmp.Or(get("sasl.mechanism"), get("sasl.mechanisms"), "GSSAPI"))
		s.User = cmp.Or(get("sasl.username"), jaasOption(get("sasl.jaas.config"), "username"))
		s.Password = cmp.Or(get("sasl.password"), jaasOption(get("sasl.jaas.config"), "password"))
	}
	return s, nil
}

var (
	// betweenBrokers matches a comma, or a listener's name before an address.
	betweenBrokers = regexp.MustCompile(`,|\w+://`)
	// jaasOptions matches a name and its value, which is in either kind of quotes or in none.
	jaasOptions = regexp.MustCompile(`(\w+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|([^\s;]+))`)
	jaasEscape  = regexp.MustCompile(`\\(.)`)
)

func jaasOption(config, name string) string {
	for _, option := range jaasOptions.FindAllStringSubmatch(config, -1) {
		if option[1] == name {
			return jaasEscape.ReplaceAllString(option[2]+option[3]+option[4], "$1")
		}
	}
	return ""
}

package cli_test

import (
	"context"
	"encoding/base64"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
)

// startUpstream is the command "upstream USER PASSWORD". It sets $UPSTREAM to the address of an empty
// Confluent-compatible registry, which asks for those credentials.
func startUpstream(ts *testscript.TestScript, _ bool, args []string) {
	credentials := args[0] + ":" + args[1]
	fake := srfake.New(srfake.WithAuth("Basic " + base64.StdEncoding.EncodeToString([]byte(credentials))))
	ts.Defer(fake.Close)
	ts.Setenv("UPSTREAM", strings.TrimPrefix(fake.URL(), "http://"))
	ts.Setenv("UPSTREAM_CREDENTIALS", credentials)
}

// registerUpstream is the command "subject NAME FILE". It registers a file of Avro or Protobuf with that registry.
func registerUpstream(ts *testscript.TestScript, _ bool, args []string) {
	user, password, _ := strings.Cut(ts.Getenv("UPSTREAM_CREDENTIALS"), ":")
	client, err := sr.NewClient(sr.URLs(ts.Getenv("UPSTREAM")), sr.BasicAuth(user, password))
	ts.Check(err)
	s := sr.Schema{Schema: ts.ReadFile(args[1])}
	if strings.HasSuffix(args[1], ".proto") {
		s.Type = sr.TypeProtobuf
	}
	_, err = client.CreateSchema(context.Background(), args[0], s)
	ts.Check(err)
}

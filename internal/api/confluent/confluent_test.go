package confluent_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/internal/testkit/servertest"
	"github.com/streamschema/registry/internal/text/document"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

type fixture struct {
	*client.Client
	t   *testing.T
	url string
}

func start(t *testing.T, database string) fixture {
	t.Helper()
	server := servertest.Start(t, database)
	c := must.Get(client.New(server.GRPCAddr))(t)
	t.Cleanup(func() { _ = c.Close() })
	return fixture{c, t, "http://" + server.HTTPAddr}
}

func (f fixture) register(ref, notation string) *client.Version {
	return must.Get(f.Register(f.t.Context(), must.Get(client.ParseRef(ref))(f.t), schematest.Of(notation), client.RegisterOptions{AllowMissing: true}))(f.t).Version
}

// expect makes a request, "METHOD PATH BODY", whose status and reply must start as want does.
func (f fixture) expect(request, want string, header ...string) {
	f.t.Helper()
	parts := append(strings.SplitN(request, " ", 3), "")
	req := must.Get(http.NewRequestWithContext(f.t.Context(), parts[0], f.url+parts[1], strings.NewReader(parts[2])))(f.t)
	req.Header["Authorization"] = header
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		f.t.Fatal(err)
	}
	defer response.Body.Close()
	got := fmt.Sprintf("%d %s", response.StatusCode, must.Get(io.ReadAll(response.Body))(f.t))
	if !strings.HasPrefix(got, want) || response.Header.Get("Content-Type") != "application/vnd.schemaregistry.v1+json" {
		f.t.Errorf("%.80s\ngot  %s\nwant %s", request, got, want)
	}
}

func avroOf(t must.T, notation string) string {
	text, _, err := convert.Export(schematest.Of(notation), document.Avro)
	return string(must.Get(text, err)(t))
}

func body(t must.T, avro string) string {
	return string(must.Get(json.Marshal(map[string]string{"schema": avro}))(t))
}

func TestRoutes(t *testing.T) {
	const old, first, second = "k:integer key(k)", "k:long key(k)", `k:long'{"doc":"the key"}' v:string? key(k)`
	f := start(t, dbtest.SQLite(t))
	head := f.register("a-key", old)
	must.Get(f.Reset(t.Context(), head.Ref, client.ResetOptions{Schema: schematest.Of(first), Acknowledge: []string{"KEY_TYPE_CHANGED"}, Reason: "x"}))(t)
	must.Get(f.CreateBranch(t.Context(), f.register("a-key", second).Ref, "f/x"))(t)
	f.register("plain", "")

	var reordered map[string]json.RawMessage
	must.Do(t, json.Unmarshal([]byte(avroOf(t, first)), &reordered))
	for request, want := range map[string]string{
		"GET /subjects":                                    `200 ["a-key-key","a-key-value","a-key@f~x-key","a-key@f~x-value","plain-value"]`,
		"GET /subjects?subjectPrefix=none":                 `200 []`,
		"GET /subjects/a-key-value/versions":               `200 [1,2,3]`,
		"GET /subjects/a-key-key/versions":                 `200 [1,2]`,
		"GET /subjects/a-key-value/versions/latest":        `200 {"subject":"a-key-value","id":5,"version":3,"schema":"{`,
		"GET /subjects/a-key@f%2Fx-value/versions/-1":      `200 {"subject":"a-key@f~x-value","id":5,"version":1,`,
		"GET /subjects/a-key-value/versions/2/schema":      "200 " + avroOf(t, first),
		"GET /subjects/a-key-key/versions/latest":          `200 {"subject":"a-key-key","id":4,"version":2,`,
		"GET /subjects/a-key-key/versions/1/schema":        "200 " + avroOf(t, "k:integer"),
		"GET /schemas/ids/3":                               "200 " + strings.TrimSuffix(body(t, avroOf(t, first)), "}"),
		"GET /schemas/ids/4/versions":                      `200 [{"subject":"a-key-key","version":2},{"subject":"a-key@f~x-key","version":1}]`,
		"GET /schemas/ids/5/subjects":                      `200 ["a-key-value","a-key@f~x-value"]`,
		"GET /config/plain-value":                          `200 {"compatibilityLevel":"BACKWARD_TRANSITIVE"}`,
		"GET /subjects/plain-key/versions/latest":          `404 {"error_code":40401,`,
		"GET /subjects/plain/versions":                     `404 {"error_code":40401,`,
		"GET /subjects/a%00-value/versions":                `404 {"error_code":40401,`,
		"GET /subjects/plain-value/versions/2":             `404 {"error_code":40402,`,
		"GET /subjects/a-key-key/versions/3":               `404 {"error_code":40402,`,
		"GET /subjects/plain-value/versions/0":             `422 {"error_code":42202,`,
		"GET /schemas/ids/99":                              `404 {"error_code":40403,`,
		"GET /schemas/ids/x":                               `404 {"error_code":40403,`,
		"GET /associations/resources/-/x":                  `404 {"error_code":404,`,
		"DELETE /subjects/plain-value":                     `409 {"error_code":409,`,
		"GET /mode":                                        `200 {"mode":"READONLY"}`,
		"GET /mode/plain-value":                            `200 {"mode":"READONLY"}`,
		"GET /mode/plain-key":                              `404 {"error_code":40401,`,
		"PUT /mode {}":                                     `409 {"error_code":409,`,
		"PUT /config {}":                                   `409 {"error_code":409,`,
		"POST /subjects/plain-value " + body(t, "{"):       `422 {"error_code":42201,`,
		"POST /subjects/new-value/versions " + body(t, ""): `409 {"error_code":409,`,

		"POST /subjects/a-key-value/versions " + body(t, string(must.Get(json.MarshalIndent(reordered, "", " "))(t))): `200 {"subject":"a-key-value","id":3,"version":2,`,
		"POST /subjects/a-key-value " + body(t, strings.Replace(avroOf(t, first), "Record", "Order", 1)):              `404 {"error_code":40403,`,
		"POST /subjects/a-key-value " + body(t, avroOf(t, old)):                                                       `404 {"error_code":40403,`,
		"POST /subjects/a-key-value/versions " + body(t, avroOf(t, old)):                                              `409 {"error_code":409,`,
		"POST /subjects/a-key-key/versions " + body(t, avroOf(t, "k:long")):                                           `200 {"subject":"a-key-key","id":4,`,
		"POST /subjects/a-key-key/versions " + body(t, avroOf(t, "k:integer")):                                        `409 {"error_code":409,`,
	} {
		f.expect(request, want)
	}
}

func TestTokens(t *testing.T) {
	file := filepath.Join(t.TempDir(), "tokens")
	admin, reader := must.Get(auth.CreateToken(file, "admin", []string{"admin:*"}))(t), must.Get(auth.CreateToken(file, "reader", []string{"reader:open"}))(t)
	branchReader := must.Get(auth.CreateToken(file, "branch", []string{"reader:secret@dev"}))(t)
	server := servertest.Start(t, dbtest.SQLite(t), func(c *daemon.Config) { c.Tokens = must.Get(auth.OpenTokens(file))(t) })
	f := fixture{must.Get(client.New(server.GRPCAddr, client.WithToken(admin)))(t), t, "http://" + server.HTTPAddr}
	defer f.Close()
	f.register("open", "a:long")
	f.register("secret", "b:long")
	f.register("twin", "a:long")

	basic := &http.Request{Header: http.Header{}}
	basic.SetBasicAuth("anyone", reader)
	f.expect("GET /subjects", `401 {"error_code":401,`)
	// A grant on another branch does not reach the default one, which a subject does not name.
	onBranch := "Bearer " + branchReader
	f.expect("GET /subjects?deleted=true", `200 []`, onBranch)
	f.expect("GET /schemas?deleted=true", `200 []`, onBranch)
	f.expect("GET /subjects/secret-value/versions?deleted=true", `403 {"error_code":40301,`, onBranch)
	for _, header := range []string{"Bearer " + reader, basic.Header.Get("Authorization")} {
		f.expect("GET /subjects", `200 ["open-value"]`, header)
		f.expect("GET /schemas/ids/1/subjects", `200 ["open-value"]`, header)
		f.expect("GET /schemas/ids/2", `404 {"error_code":40403,`, header)
		f.expect("GET /subjects/secret-value/versions/1", `403 {"error_code":40301,`, header)
		f.expect("GET /schemas/guids/"+guidOf("a:long"), `200 {"schema":`, header)
		f.expect("GET /schemas/guids/"+guidOf("b:long")+"/ids", `404 {"error_code":40403,"message":"Schema not found: no schema's fingerprint`, header)
		f.expect("GET /schemas?offset=1", `200 []`, header)
		f.expect("POST /compatibility/subjects/open-value/versions "+body(t, avroOf(t, "a:long")), `200 {"is_compatible":true}`, header)
		f.expect("POST /compatibility/subjects/secret-value/versions "+body(t, avroOf(t, "b:long")), `403 {"error_code":40301,`, header)
		f.expect("POST /compatibility/subjects/unknown-value/versions "+body(t, avroOf(t, "b:long")), `403 {"error_code":40301,`, header)
		f.expect("GET /mode/secret-value", `403 {"error_code":40301,`, header)
		f.expect("GET /subjects?deleted=true&subjectPrefix=:*:", `200 ["open-value"]`, header)
		f.expect("GET /schemas/ids/1/subjects?deleted=true", `200 ["open-value"]`, header)
		f.expect("POST /subjects/secret-value?deleted=true "+body(t, avroOf(t, "b:long")), `403 {"error_code":40301,`, header)
	}
}

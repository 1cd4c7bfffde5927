package cli_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
)

// provideFoundry gives the shell Foundry's Python SDK, and a stand-in for Foundry that keeps each branch's schema as it was sent.
func (s *manualShell) provideFoundry() {
	sdk := must.Get(filepath.Abs(repositoryRoot + "/examples/foundry/.venv/bin"))(s.t)
	if _, err := os.Stat(sdk); err != nil {
		dbtest.Need(s.t, fmt.Errorf("the SDK of Foundry (make python-client) %w", dbtest.ErrNotInstalled))
	}
	type stream struct {
		BranchName string          `json:"branchName"`
		Schema     json.RawMessage `json:"schema"`
	}
	var schemas sync.Map
	answer := func(w http.ResponseWriter, r *http.Request) {
		sent := stream{BranchName: r.PathValue("branch")}
		if r.Method == http.MethodPost && json.NewDecoder(r.Body).Decode(&sent) == nil {
			schemas.Store(sent.BranchName, sent.Schema)
		}
		stored, _ := schemas.Load(sent.BranchName)
		_ = json.NewEncoder(w).Encode(map[string]any{
			"branchName": sent.BranchName, "schema": stored, "viewRid": "ri.foundry-streaming.main.view.1",
			"partitionsCount": 1, "streamType": "LOW_LATENCY", "compressed": false,
		})
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /api/v2/streams/datasets/{dataset}/streams", answer)
	routes.HandleFunc("GET /api/v2/streams/datasets/{dataset}/streams/{branch}", answer)
	routes.HandleFunc("POST /api/v2/streams/datasets/{dataset}/streams/{branch}/reset", answer)
	foundry := httptest.NewTLSServer(routes)
	s.t.Cleanup(foundry.Close)

	authority := filepath.Join(s.t.TempDir(), "foundry.pem")
	must.Do(s.t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: foundry.Certificate().Raw}), 0o600))
	s.export("REQUESTS_CA_BUNDLE", authority)
	s.export("FOUNDRY_HOSTNAME", foundry.Listener.Addr().String())
	s.export("FOUNDRY_TOKEN", "unused")
	s.export("DATASET", "ri.foundry.main.dataset.1")
	s.export("PATH", sdk+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func TestEveryTypeComesBackThroughFoundrysSDK(t *testing.T) {
	notation := `key(a,id) cdc(gone,at) id:long a:string gone:boolean at:timestamp b:byte s:short? i:integer f:float d:double day:date bytes:binary
		money:decimal(38,0) bare:decimal 'é & 語':struct<inner:array<map<string,struct<x:long?>>>> empty:struct<>
		tagged:long'{"null":null,"big":9007199254740993,"part":0.1,"list":[1,{"a":null}],"streamschema.default":0}'`
	file := filepath.Join(t.TempDir(), "all.json")
	must.Do(t, os.WriteFile(file, []byte(schematest.JSON(strings.Join(strings.Fields(notation), " "))), 0o600))
	shell := newManualShell(t)
	shell.export("FILE", file)
	shell.startServer(`registry serve --database "$FILE.db"`)
	for _, action := range []string{"create", "reset"} {
		shell.export("ACTION", action)
		const command = `registry register all "$FILE" --create &&
			registry get all | registry convert - | python examples/foundry/stream_schema.py $ACTION "$DATASET" $ACTION &&
			python examples/foundry/stream_schema.py get "$DATASET" $ACTION | registry convert - | diff - <(registry convert "$FILE")`
		if output, status := shell.run(command); status != 0 {
			t.Errorf("%s: %s", action, output)
		}
	}
}

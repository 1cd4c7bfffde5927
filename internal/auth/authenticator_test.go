package auth_test

import (
	"path/filepath"
	"testing"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/testkit/must"
)

func TestTokensWithOneNameAreOneCaller(t *testing.T) {
	file := filepath.Join(t.TempDir(), "tokens")
	idOf := func(name string) string {
		token := must.Get(auth.CreateToken(file, name, []string{"reader:*"}))(t)
		authenticator := auth.Authenticator{Tokens: must.Get(auth.OpenTokens(file))(t)}
		return must.Get(authenticator.Authenticate(t.Context(), token))(t).ID
	}
	if ann := idOf("ann"); ann != idOf("ann") || ann == idOf("bob") || idOf("anonymous") == auth.Anonymous().ID {
		t.Error("the ids do not tell callers apart by name and kind")
	}
}

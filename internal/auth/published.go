package auth

import (
	"context"
	"crypto"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"golang.org/x/oauth2"

	"github.com/streamschema/registry/internal/text"
)

const (
	issuerTimeout       = 5 * time.Second
	maxIssuerReplyBytes = 1 << 20
)

// published is what an issuer says of itself. It never changes once it is fetched.
type published struct {
	endpoint oauth2.Endpoint
	// keys has each key under its id, and all of them under the empty id.
	keys map[string][]crypto.PublicKey
}

func (p *published) keysWithID(id string) []crypto.PublicKey { return p.keys[id] }

func fetchPublished(ctx context.Context, issuerURL string) (*published, error) {
	ctx, cancel := issuerContext(ctx)
	defer cancel()
	provider, err := oidc.NewProvider(ctx, issuerURL)
	if err != nil {
		return nil, err
	}
	var addresses oidc.ProviderConfig
	if err := provider.Claims(&addresses); err != nil {
		return nil, err
	}
	keys, err := fetchKeys(ctx, addresses.JWKSURL)
	if err != nil {
		return nil, fmt.Errorf("its keys: %w", err)
	}
	return &published{endpoint: provider.Endpoint(), keys: keys}, nil
}

func fetchKeys(ctx context.Context, address string) (map[string][]crypto.PublicKey, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Cache-Control", "no-cache")
	response, err := issuerClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	var set struct {
		Keys []json.RawMessage `json:"keys"`
	}
	if err := json.NewDecoder(response.Body).Decode(&set); err != nil {
		return nil, err
	}
	if set.Keys == nil {
		return nil, errors.New("the reply is not a set of keys")
	}
	keys := map[string][]crypto.PublicKey{}
	for _, raw := range set.Keys {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(raw) != nil || !key.IsPublic() || key.Use == "enc" {
			continue // a key of another kind must not spoil the set
		}
		keys[""] = append(keys[""], key.Key)
		if key.KeyID != "" {
			keys[key.KeyID] = append(keys[key.KeyID], key.Key)
		}
	}
	return keys, nil
}

// issuerContext makes go-oidc and oauth2 use issuerClient, for a limited time.
func issuerContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(oidc.ClientContext(ctx, issuerClient), issuerTimeout)
}

// issuerClient follows no redirect, so it goes only where the file or an issuer's own document says.
var issuerClient = &http.Client{
	Transport:     issuerTransport{},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// issuerTransport sends nothing in the clear, and bounds replies.
type issuerTransport struct{}

func (issuerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if !text.IsSecure(request.URL) {
		return nil, errors.New("the address is not https")
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxIssuerReplyBytes)
	return response, nil
}

package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
)

// Registration is a producer's request to register a schema, as it was sent.
type Registration struct {
	Subject, Query string
	Body           []byte
}

// Register sends a registration, and returns the answer with its id.
func (c Caller) Register(ctx context.Context, r Registration) (*Reply, error) {
	return c.send(ctx, http.MethodPost, pathOf(r.Subject)+"/versions", r.Query, r.Body)
}

// ID returns the id in the answer to a registration.
func (r *Reply) ID() (int32, error) {
	var answer struct {
		ID int32 `json:"id"`
	}
	if json.Unmarshal(r.Body, &answer) != nil || answer.ID <= 0 {
		return 0, fmt.Errorf("%w: it gave a schema no id", ErrUnreachable)
	}
	return answer.ID, nil
}

// CheckMayWrite fails unless the caller may write to a subject. It registers a schema of a type that does not
// exist, which no registry can store, and which each refuses only once it has checked the caller's right.
func (c Caller) CheckMayWrite(ctx context.Context, subject string) error {
	_, err := c.Register(ctx, Registration{Subject: subject, Body: []byte(`{"schema":"?","schemaType":"ACCESS_CHECK"}`)})
	if HasStatus(err, http.StatusUnprocessableEntity, http.StatusBadRequest) {
		return nil
	}
	return err
}

// Mode returns a subject's mode, such as READONLY. It is empty if the registry does not say.
func (c Caller) Mode(ctx context.Context, subject string) (string, error) {
	answer, err := c.setting(ctx, "/mode", subject)
	return answer.Mode, err
}

// Level returns the compatibility level of a subject, or with none the registry's. It is empty if the registry does not say.
func (c Caller) Level(ctx context.Context, subject string) (string, error) {
	answer, err := c.setting(ctx, "/config", subject)
	return answer.Level, err
}

type settings struct {
	Mode  string `json:"mode"`
	Level string `json:"compatibilityLevel"`
}

// setting asks for a subject's own, and then for the registry's. A producer may have no right to either.
func (c Caller) setting(ctx context.Context, area, subject string) (settings, error) {
	answer, err := ask[settings](ctx, c, http.MethodGet, strings.TrimSuffix(area+"/"+url.PathEscape(subject), "/"), "defaultToGlobal=true", nil)
	if _, isRefused := errors.AsType[RefusedError](err); isRefused {
		return settings{}, nil
	}
	if answer == nil && err == nil && subject != "" {
		return c.setting(ctx, area, "")
	}
	return *cmp.Or(answer, new(settings)), err
}

// Compatibility is a registry's judgement of a schema.
type Compatibility struct {
	Compatible bool     `json:"is_compatible"`
	Messages   []string `json:"messages"`
}

// Judge asks whether the registry's own rules would let a registration through. The subject must have a version.
func (c Caller) Judge(ctx context.Context, r Registration) (*Compatibility, error) {
	level, err := c.Level(ctx, r.Subject)
	if err != nil {
		return nil, err
	}
	// Some registries compare with every version under the first route, whatever the level, and some lack it.
	routes := []string{"/versions", "/versions/latest"}
	if !strings.HasSuffix(level, "TRANSITIVE") {
		routes = routes[1:]
	}
	for _, route := range routes {
		answer, err := ask[Compatibility](ctx, c, http.MethodPost, "/compatibility"+pathOf(r.Subject)+route, strings.TrimSuffix("verbose=true&"+r.Query, "&"), r.Body)
		if !HasStatus(err, http.StatusMethodNotAllowed) && (answer != nil || err != nil) {
			return answer, err
		}
	}
	return nil, fmt.Errorf("%w: it does not answer under /compatibility", ErrUnreachable)
}

// ProxyHeader is in each answer of our proxy's.
const ProxyHeader = "Streamschema-Proxy"

// IsProxy reports whether the registry is our proxy, and not the one behind it.
func (c Caller) IsProxy(ctx context.Context) (bool, error) {
	reply, err := c.send(ctx, http.MethodGet, "/config", "", nil)
	if refused, ok := errors.AsType[RefusedError](err); ok {
		reply, err = refused.Reply, nil
	}
	return err == nil && reply.Header.Get(ProxyHeader) != "", err
}

// Add registers a schema under a subject, and returns its id.
func (c Caller) Add(ctx context.Context, subject string, s Schema) (int32, error) {
	body, err := json.Marshal(s)
	if err != nil {
		return 0, err
	}
	reply, err := c.Register(ctx, Registration{Subject: subject, Body: body})
	if err != nil {
		return 0, fmt.Errorf("register under %s: %w", subject, err)
	}
	return reply.ID()
}

package auth

import (
	"context"
	"errors"
	"strings"
)

// ErrUnknownToken is returned for a token that is missing, or that stands for nobody.
var ErrUnknownToken = errors.New("the token is missing or not known")

// Authenticator says who a token stands for. Every transport asks the same one. The zero value has
// no access control, and takes everyone for [Anonymous].
type Authenticator struct {
	// Tokens is the file of static tokens, if there is one.
	Tokens *Tokens
}

// Required reports whether callers need a token.
func (a Authenticator) Required() bool { return a.Tokens != nil }

// Authenticate returns the caller who has a token.
func (a Authenticator) Authenticate(_ context.Context, token string) (*Caller, error) {
	if !a.Required() {
		return Anonymous(), nil
	}
	return a.Tokens.Authenticate(token)
}

// Bearer returns the token in an Authorization header's value, or nothing.
func Bearer(header string) string {
	if scheme, token, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

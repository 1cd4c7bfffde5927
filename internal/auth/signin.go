package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/streamschema/registry/internal/text"
)

// CallbackPath is where the console takes people back from their issuer.
const CallbackPath = "/ui/sign-in/callback"

// SignIn gets people their ID tokens, by authorization code with PKCE.
type SignIn struct {
	// Label names the issuer to people.
	Label string
	// Redirect is the address of [CallbackPath], as browsers know it.
	Redirect *url.URL

	oidc   *OIDC
	issuer *issuer
	client oauth2.Config // without its endpoint, which is discovered
}

// An Attempt is the secrets of one sign-in. The browser keeps them, so any replica can finish it.
type Attempt struct{ State, Nonce, Verifier string }

// Start returns a new attempt, and the issuer's page to send the browser to.
func (s *SignIn) Start(ctx context.Context) (Attempt, string, error) {
	client, err := s.discoverClient(ctx)
	if err != nil {
		return Attempt{}, "", err
	}
	attempt := Attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	return attempt, client.AuthCodeURL(attempt.State, oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier)), nil
}

// Finish takes the query that the browser came back with, and returns a token that [Authenticator] accepts.
func (s *SignIn) Finish(ctx context.Context, attempt Attempt, answer url.Values) (string, error) {
	if attempt.State == "" || attempt.Nonce == "" || answer.Get("state") != attempt.State {
		return "", &RejectedError{"this sign-in took too long, or was not started in this browser; try again"}
	}
	if answer.Has("error") {
		return "", refusedByIssuer(answer.Get("error"))
	}
	token, err := s.exchange(ctx, answer.Get("code"), attempt.Verifier)
	if err != nil {
		return "", err
	}
	verified, said, err := s.oidc.verify(ctx, token)
	if err != nil {
		return "", err
	}
	if verified.issuer != s.issuer || !said.hasAudience(s.client.ClientID) || said.single("nonce") != attempt.Nonce {
		return "", &RejectedError{"the issuer's token belongs to another sign-in; try again"}
	}
	return token, nil
}

// exchange trades a code for an ID token. Of an issuer's refusal it keeps only the error's code, since
// the rest may repeat the client's secret.
func (s *SignIn) exchange(ctx context.Context, code, verifier string) (string, error) {
	client, err := s.discoverClient(ctx)
	if err != nil {
		return "", err
	}
	ctx, cancel := issuerContext(ctx)
	defer cancel()
	tokens, err := client.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		if refusal.Response.StatusCode < http.StatusInternalServerError {
			return "", refusedByIssuer(refusal.ErrorCode)
		}
		return "", fmt.Errorf("%w: it answered with status %d", ErrIssuerUnavailable, refusal.Response.StatusCode)
	}
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrIssuerUnavailable, err)
	}
	token, _ := tokens.Extra("id_token").(string)
	if token == "" {
		return "", &RejectedError{"the issuer gave no ID token"}
	}
	return token, nil
}

func refusedByIssuer(code string) error {
	return &RejectedError{fmt.Sprintf("the issuer refused the sign-in with %s", text.Quote(code))}
}

func (s *SignIn) discoverClient(ctx context.Context) (*oauth2.Config, error) {
	current, err := s.issuer.discovery.withKey(ctx, s.oidc.Now(), "")
	if err != nil {
		return nil, err
	}
	if page, err := url.Parse(current.endpoint.AuthURL); err != nil || !text.IsSecure(page) {
		return nil, &RejectedError{"the issuer has no https page to sign in on"}
	}
	client := s.client
	client.Endpoint = current.endpoint
	if client.ClientSecret == "" {
		client.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	return &client, nil
}

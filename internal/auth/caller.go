// Package auth says who is calling, and what they may do.
package auth

import (
	"errors"
	"regexp"
	"slices"

	"github.com/streamschema/registry/internal/text"
)

// Role is a level of access. Each includes those before it.
type Role uint8

// The roles.
const (
	NoRole   Role = iota
	Reader        // read, check, watch
	Consumer      // declare and retire its own consumers
	Proposer      // open proposals, and withdraw or reopen its own
	Writer        // create, register, merge, land
	Admin         // approve, acknowledge, waive, revert, reset, choose or change a mode, delete, undelete
)

func (r Role) String() string {
	return [...]string{"none", "reader", "consumer", "proposer", "writer", "admin"}[r]
}

// Grant gives a role on the streams and branches that match two patterns, in which * stands for
// any run of characters.
type Grant struct {
	Role              Role
	Streams, Branches string
}

var grantSyntax = regexp.MustCompile(`^(reader|consumer|proposer|writer|admin):([A-Za-z0-9._*-]+)(?:@([A-Za-z0-9._/*-]+))?$`)

// ParseGrant reads ROLE:STREAMS or ROLE:STREAMS@BRANCHES. The first covers all branches.
func ParseGrant(s string) (Grant, error) {
	parts := grantSyntax.FindStringSubmatch(s)
	if parts == nil {
		return Grant{}, errors.New("a grant is ROLE:STREAMS[@BRANCHES], as in reader:* or writer:orders*@feature/*; the roles are reader, consumer, proposer, writer and admin")
	}
	g := Grant{Role: Reader, Streams: parts[2], Branches: parts[3]}
	for g.Role.String() != parts[1] {
		g.Role++
	}
	if g.Branches == "" {
		g.Branches = "*"
	}
	return g, nil
}

// Caller is whoever makes a call.
type Caller struct {
	// ID tells callers apart, and stays the same when a caller gets a new token. Two static tokens
	// with one name are one caller.
	ID string
	// SubjectID is a JWT's issuer and subject, by which earlier releases stored owners and proposers.
	SubjectID string
	// Credential tells a static token from others of the same name. It is no secret.
	Credential string
	// Name is for people to read, and is recorded as the author of the caller's changes.
	Name   string
	Grants []Grant
}

// Anonymous returns the caller of a server that has no access control.
func Anonymous() *Caller {
	return &Caller{ID: AnonymousID, Name: "anonymous", Grants: []Grant{{Admin, "*", "*"}}}
}

// AnonymousID is the ID of [Anonymous], who could be anyone.
const AnonymousID = "anonymous"

// Is reports whether a stored id is the caller's.
func (c *Caller) Is(id string) bool { return id == c.ID || id != "" && id == c.SubjectID }

// AllBranches asks about a whole stream, when given as a branch to [Caller.Can]. No branch has this
// name, and only a pattern that matches every name matches it.
const AllBranches = "*"

// Can reports whether the caller has a role on a branch.
func (c *Caller) Can(role Role, stream, branch string) bool {
	return slices.ContainsFunc(c.Grants, func(g Grant) bool {
		return g.Role >= role && text.Matches(g.Streams, stream) && text.Matches(g.Branches, branch)
	})
}

// CanSomewhereIn reports whether the caller has a role on any branch that a stream could have.
func (c *Caller) CanSomewhereIn(role Role, stream string) bool {
	return slices.ContainsFunc(c.Grants, func(g Grant) bool { return g.Role >= role && text.Matches(g.Streams, stream) })
}

// CanSomewhere reports whether the caller has a role on anything at all.
func (c *Caller) CanSomewhere(role Role) bool {
	return slices.ContainsFunc(c.Grants, func(g Grant) bool { return g.Role >= role })
}

// CanEverywhere reports whether the caller has a role on every branch of every stream.
func (c *Caller) CanEverywhere(role Role) bool { return c.Can(role, "*", AllBranches) }

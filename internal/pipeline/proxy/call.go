package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/internal/pipeline/upstream"
)

// maxAttempts bounds how often a call is judged.
const maxAttempts = 16

// A call is one producer's request for an id, on its way through.
type call struct {
	*Proxy
	route
	gate    gate
	caller  upstream.Caller
	request upstream.Registration
	posted  upstream.Schema
	// reply is the answer with the id, once there is one.
	reply *upstream.Reply
	// endTurn is nil until the call has its topic's turn to write.
	endTurn func()
	// stream is the topic's as the call last saw it, or nil. isNewToProxies is set if the call found
	// Avro values upstream and no stream, which any proxy before it would have made.
	stream         *stream
	isNewToProxies bool
	// mayWrite is set once the upstream has shown that the caller may write to the subject.
	mayWrite bool
	// hasChangedForm is set once the call has landed a change to or from an envelope.
	hasChangedForm bool
}

// answer returns what the caller is to get. It is nil if the upstream is to answer a read as it likes.
func (c *call) answer(ctx context.Context) (*upstream.Reply, error) {
	defer func() {
		if c.endTurn != nil {
			c.endTurn()
		}
	}()
	res, err := c.admit(ctx)
	if err == nil {
		err = c.forward(ctx)
	}
	why, isRefused := errors.AsType[*refusal](err)
	switch {
	case isRefused:
		res = result{outcome: refused, reason: why.rule, detail: why.Error()}
		c.noteRepeats(ctx, why)
	case err != nil:
		res = result{outcome: failed}
	}
	res.subject = c.subject
	if c.kind == registrationRoute || c.kind == otherKeyRoute || isRefused {
		c.report(res)
	}
	if err != nil && c.Observe {
		return c.answerAnyway(ctx, err)
	}
	return c.reply, err
}

// answerAnyway gives an observed call the upstream's answer. But a key that could not be judged gets no new
// id, since it may be one that has had the epoch's id all along.
func (c *call) answerAnyway(ctx context.Context, cause error) (*upstream.Reply, error) {
	if c.kind != registrationRoute {
		return nil, nil
	}
	if _, isRefused := errors.AsType[*refusal](cause); c.isKey && !isRefused {
		if found, err := c.caller.Find(ctx, c.request); found == nil {
			return nil, cmp.Or(err, cause)
		}
	}
	return c.caller.Register(ctx, c.request)
}

// admit takes the call through the gate. After an error, the caller gets no id.
func (c *call) admit(ctx context.Context) (result, error) {
	judge := c.admitValue
	switch {
	case c.kind == otherKeyRoute:
		return c.admitOtherKey(ctx)
	case c.kind == latestKeyRoute:
		judge = c.answerLatestKey
	// Some registries match members in any case, and so would find a schema where a strict reader finds none.
	case json.Unmarshal(c.request.Body, &c.posted, json.MatchCaseInsensitiveNames(true)) != nil, c.posted.Text == "" && !c.posted.HasRules():
		return result{}, &RequestError{`The body must be JSON, with the schema as a string under "schema"`}
	case c.posted.Text == "" && c.isKey:
		return result{}, c.refuse(ctx, newKeyID, "new metadata or rules would give the key a new id, which moves rows")
	case c.posted.Text == "": // such a request only changes the latest schema's metadata or rules
		return result{outcome: ungated, reason: administration}, nil
	case c.isKey:
		judge = c.admitKey
	}
	res, err := c.untilSettled(ctx, judge)
	if _, isRefused := errors.AsType[*refusal](err); isRefused && c.takesAnySchema() {
		return result{outcome: ungated, reason: filling}, nil
	}
	if invalid, ok := errors.AsType[*client.RefusedError](err); ok {
		return res, refusalOf(invalid.Findings)
	}
	if failure, ok := errors.AsType[*client.Error](err); ok && !isDown(failure) && !hasMoved(failure) {
		return res, c.refuse(ctx, failure.Reason, failure.Error())
	}
	return res, err
}

// untilSettled judges a call again for as long as its stream changes, by its own doing or another's.
func (c *call) untilSettled(ctx context.Context, judge func(context.Context) (result, error)) (res result, err error) {
	for range maxAttempts {
		if c.stream, err = c.gate.find(ctx); err != nil {
			return result{}, err
		}
		res, err = judge(ctx)
		if again := hasMoved(err) || err == nil && res.outcome == unfinished; !again {
			return res, err
		}
	}
	return result{}, cmp.Or(err, errStreamMoved)
}

// takeTurn waits until no other call to this proxy may write for the topic. The call must then be judged again.
func (c *call) takeTurn(ctx context.Context) (_ result, err error) {
	c.endTurn, err = c.turns.take(ctx, c.topic)
	return result{outcome: unfinished}, err
}

func hasMoved(err error) bool {
	return errors.Is(err, client.ErrOutdated) || errors.Is(err, client.ErrExists)
}

// isDown reports whether a call failed because the gate is unavailable to the proxy, and not because of the request.
func isDown(err *client.Error) bool {
	return err.Reason == "" || errors.Is(err, client.ErrDenied) ||
		slices.Contains([]codes.Code{codes.Unavailable, codes.DeadlineExceeded, codes.Internal, codes.ResourceExhausted}, status.Code(err))
}

// forward sends a registration upstream as it came, unless the caller has an id already.
func (c *call) forward(ctx context.Context) (err error) {
	if c.reply != nil || c.kind != registrationRoute {
		return nil
	}
	c.reply, err = c.caller.Register(ctx, c.request)
	if upstream.HasStatus(err, http.StatusConflict) {
		return c.vetoed(err.Error())
	}
	return err
}

// latest returns the last version of a subject upstream, or nil.
func (c *call) latest(ctx context.Context, subject string) (*upstream.Version, error) {
	return c.caller.Version(ctx, subject, upstream.Latest)
}

func (c *call) checkMayWrite(ctx context.Context) (err error) {
	if !c.mayWrite {
		err = c.caller.CheckMayWrite(ctx, c.subject)
		c.mayWrite = err == nil
	}
	return err
}

// checkUpstream fails unless the upstream would take the registration from this caller. It changes nothing
// there. isKnown is set if the subject has the schema, which then gets its id whatever the upstream's rules.
func (c *call) checkUpstream(ctx context.Context, latest *upstream.Version) (isKnown bool, err error) {
	if err := c.checkMayWrite(ctx); err != nil {
		return false, err
	}
	if found, err := c.caller.Find(ctx, c.request); found != nil || err != nil {
		return found != nil, err
	}
	mode, err := c.caller.Mode(ctx, c.subject)
	if mode != "" && mode != "READWRITE" {
		return false, &refusal{
			rule: "UPSTREAM_READ_ONLY", advice: "Set its mode to READWRITE",
			message: fmt.Sprintf("the registry behind this proxy has %s in the mode %s, and so would give the schema no id", c.subject, mode),
		}
	}
	if latest == nil || err != nil {
		return false, err
	}
	judgement, err := c.caller.Judge(ctx, c.request)
	if err != nil || judgement.Compatible {
		return false, err
	}
	return false, c.vetoed(strings.Join(judgement.Messages, "; "))
}

func (c *call) vetoed(why string) *refusal {
	return &refusal{
		rule:    "UPSTREAM_INCOMPATIBLE",
		message: fmt.Sprintf("the registry behind this proxy finds the schema incompatible with those of %s: %s", c.subject, why),
		advice:  "Set that subject's compatibility to NONE, which leaves the decision to the gate, and start the producer again",
	}
}
